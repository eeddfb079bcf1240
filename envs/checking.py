"""The tests that every game must pass, for its author to run too."""

import contextlib
import copy
import importlib.util
import io
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium
import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, RuleError, whole_number
from .adapters.aec import AecEnv
from .adapters.parallel import ParallelEnv
from .adapters.registration import gymnasium_id
from .display.narrator import Story, described
from .display.replay import Replay
from .engine import registry, secrecy
from .engine.batch import BatchEnv
from .engine.branching import can_imagine, imagined_records
from .engine.game import Game
from .engine.playouts import random_playouts
from .engine.secrecy import MOST_NODES, after, other_moves, random_move, sight
from .engine.state import State, observations_of
from .plain_game import PlainGame

_SLACK, _LONGEST_CAUSE = 1e-6, 400
_PLAYOUTS = 1000  # for each of `games`, as they are compiled
_GUESSES = 16  # at what is hidden, from one observation
_MANY_GAMES, _LONGEST_SAMPLED, _OFTEN, _VIEWS = 2000, 64, 10, 64
_MANY_GUESSES, _STRAYS = 64, 6  # a few may be secrets too rare to have come up


def check_game(
    game: registry.GameLike, games: int = 5, seed: int = 0, **settings: Any
) -> list[str]:
    """Play random games through every interface, and check what the rest of spellrace relies on.

    Nodes must be well formed, observations within their bounds and returns within their range.
    Observations must hide just what the rules declare hidden, and so must the story that a seat is
    told. Batches, copies and replays must agree with single states, and PettingZoo's, Gymnasium's
    and OpenSpiel's own checkers must pass. An encoder must keep to its shapes. `imagine` must give
    back what was observed, and draw secrets that are possible. A `PlainGame` may have no misnamed
    rule, and store no number that its field cannot hold.

    Args:
        game: A name, a preset, a board file or a `Game`.
        games: How many games each check plays.
        seed: Fixes those games.
        **settings: Game settings to change.

    Returns:
        The names of the checks that ran. OpenSpiel's runs only if that is installed.

    Raises:
        InputError: At the first check that fails, naming it and what went wrong.

    Examples:
        >>> envs.check_game("alfea_mini")[:3]
        ['nodes', 'secrets', 'batches']
    """
    game, games = registry.load(game, **settings), whole_number("games", games, 1, 10**6)
    checks: list[Callable[[Game, int, int], None]] = [_nodes, _secrets, _batches, _pettingzoo]
    checks += [_encoder] * bool(game.registration.encoder) + [_imagining] * can_imagine(game)
    if registry.find(game.identity()["game"]) is not None:  # the rest go by its name
        checks += [_replays, _gymnasium, *[_openspiel] * bool(importlib.util.find_spec("pyspiel"))]
    checks = [_rules] * isinstance(game, PlainGame) + checks
    for check in checks:
        try:
            with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
                warnings.simplefilter("ignore")  # the checkers' advice on style
                check(game, games, seed)
        except Exception as error:
            told = isinstance(error, InputError)
            cause = str(error) if told else repr(error)[:_LONGEST_CAUSE]
            raise RuleError(f"{game!r} fails the check of {check.__name__[1:]}: {cause}") from (
                None if told else error
            )
    return [check.__name__[1:] for check in checks]


def _require(holds: Any, problem: str, state: State | None = None) -> None:
    if not holds:
        raise InputError(problem if state is None else f"{problem}, at {state.view()}")


def _walk(game: Game, games: int, seed: int) -> Iterator[State]:
    """One state at every node of random games."""
    rng = np.random.default_rng(seed)
    for _ in range(games):
        yield (state := game.new_state())
        while state.kind != "terminal" and len(state.history) < MOST_NODES:
            state.apply(random_move(state, rng))
            yield state


def _choosers_views(game: Game, games: int, seed: int) -> list[Any]:
    every, states = range(game.num_players), _walk(game, games, seed)
    return [one.observation(seat) for one in states for seat in every if one.legal_actions(seat)]


def _encoder(game: Game, games: int, seed: int) -> None:
    for encoder in game.encoders.values():
        encoder.check(np.array(_choosers_views(game, games, seed)))


def _rules(game: Game, games: int, seed: int) -> None:
    strict = game.strictly()
    game.check_returns((played := random_playouts(strict, _PLAYOUTS * games, seed)).returns)
    problem = "no game ended before `max_length`. To end one, set `state.node = envs.Node.TERMINAL`"
    _require(not played.truncated.all(), problem)
    views = np.array(_choosers_views(strict, games, seed))  # playouts neither observe nor imagine
    if can_imagine(strict) and len(views):
        imagined_records(strict, views, _GUESSES, seed)


def _imagining(game: Game, games: int, seed: int) -> None:
    rng, hides, draws = np.random.default_rng(seed), False, False
    for state in _walk(game, games, seed):
        for seat in filter(state.legal_actions, range(game.num_players)):
            guesses = _imagined(state, seat, int(rng.integers(2**32)))
            draws = draws or _differ(guesses)
            if not (draws or hides or game.open_hands):
                hides = _differ([state.resample_from_infostate(seat, rng) for _ in guesses])
    problem = "`imagine` always makes the same game. Draw what is hidden with `envs.draw_below`"
    _require(draws or not hides, problem)
    for seen, possible in _settled_secrets(game, seed) if game.has_secrets else ():
        records, observers = imagined_records(game, seen[None], _MANY_GUESSES, seed)
        drawn = [
            _from_seat(observations_of(game, records[at : at + 1]), seat)
            for at, seat in enumerate(observers.tolist())
        ]
        if len(wrong := [at for at, one in enumerate(drawn) if one not in possible]) > _STRAYS:
            problem = "`imagine` draws a secret that no real game with that observation has"
            _require(False, problem, State(game, records[wrong[0] : wrong[0] + 1]))


def _settled_secrets(game: Game, seed: int) -> list[tuple[Array, set[bytes]]]:
    """Choosers' observations, each with all that the others may then see.

    They are the commonest in random games, of those whose every case has come up many times.
    """
    if random_playouts(game, _MANY_GAMES, seed).decisions.mean() > _LONGEST_SAMPLED:
        return []
    batch = BatchEnv(game, _MANY_GAMES, seed, autoreset=False, observe_all=True)
    step, cases = batch.reset(), defaultdict[bytes, Counter[bytes]](Counter)
    while step.acting.any():
        for slot, seat in zip(*step.acting.nonzero(), strict=True):
            rows = step.observations[slot]
            cases[rows[seat].tobytes()][_from_seat(rows, seat)] += 1
        step = batch.step(batch.random_actions())
    settled = [(seen, found) for seen, found in cases.items() if min(found.values()) >= _OFTEN]
    settled.sort(key=lambda one: -one[1].total())
    return [
        (np.frombuffer(seen, np.float32).copy(), set(found)) for seen, found in settled[:_VIEWS]
    ]


def _from_seat(observations: Array, seat: int) -> bytes:
    rounded = observations.round(4) + np.float32(0)  # -0.0 is 0.0
    return bytes(rounded[seat:].tobytes() + rounded[:seat].tobytes())


def _imagined(state: State, seat: int, seed: int) -> list[State]:
    """Games in which the observer sees what this seat does, and has its choices."""
    game, seen = state.game, state.observation(seat)
    records, observers = imagined_records(game, seen[None], _GUESSES, seed)
    guesses = [State(game, records[at : at + 1]) for at in range(_GUESSES)]
    for guess, observer in zip(guesses, observers.tolist(), strict=True):
        again = guess.observation(observer)
        for name, where in game.layout.items() if not np.allclose(again, seen, atol=1e-4) else ():
            problem = f"`imagine` was shown {name} = {seen[where]}, and made it {again[where]}"
            _require(np.allclose(again[where], seen[where], atol=1e-4), problem, state)
        legal = guess.legal_actions(observer)
        problem = f"`imagine` gives seat {observer} the actions {legal}, not those of seat {seat}"
        _require(legal == state.legal_actions(seat), problem, state)
    return guesses


def _differ(states: list[State]) -> bool:
    return any(one.view() != states[0].view() for one in states)


def _nodes(game: Game, games: int, seed: int) -> None:
    seats = list(range(game.num_players))
    for state in _walk(game, games, seed):
        acting = [seat for seat in seats if state.legal_actions(seat)]
        wanted = {"turn": [state.seat], "simultaneous": seats}.get(state.kind, [])
        _require(acting == wanted, f"seats {acting} can act at a {state.kind} node", state)
        _require(game.simultaneous or state.kind != "simultaneous", "`simultaneous` is not set")
        for seat in seats:
            seen = state.observation(seat)
            fits = (game.layout.low <= seen) & (seen <= game.layout.high)
            for name, where in game.layout.items() if not fits.all() else ():
                problem = f"seat {seat} sees {name} = {seen[where]}, outside its field's bounds"
                _require(fits[where].all(), problem, state)
        if state.kind == "terminal":
            game.check_returns(returns := np.array(state.returns()))
            summed = not game.scoring.zero_sum or abs(returns.sum()) < _SLACK
            problem = (
                f"the returns {returns} do not sum to 0, which needs `zero_sum=False` in scoring"
            )
            _require(summed, problem, state)


def _secrets(game: Game, games: int, seed: int) -> None:
    secrecy.check_secrets(game, games, seed)
    rng = np.random.default_rng(seed)
    for state in _walk(game, games if game.has_secrets else 0, seed):
        if state.kind == "terminal" or not (
            others := other_moves(state, move := random_move(state, rng))
        ):
            continue
        moves, seat = (move, others[rng.integers(len(others))]), int(rng.integers(game.num_players))
        if len({state.as_seen(one, seat) for one in moves}) > 1:
            continue
        one, other = (after(state, one) for one in moves)
        if sight(one, seat) == sight(other, seat) and "terminal" not in (one.kind, other.kind):
            told = {_told(state, one, seat) for one in moves}
            problem = f"seat {seat} is told of a move that is hidden from it: {sorted(told)[0]!r}"
            _require(len(told) == 1, f"{problem}. In `tell`, go by `beat.seen`", state)


def _told(state: State, move: Any, seat: int) -> str:
    story = Story(state.clone(), seat)
    return " ".join([*story.apply(move), described(state.game, story.scene())])


def _batches(game: Game, games: int, seed: int) -> None:
    """With `record`, a batch's `state` plays its game again node by node."""
    batch = BatchEnv(game, games, seed, autoreset=False, observe_all=True, record=True)
    step, paid = batch.reset(), np.zeros((games, game.num_players))
    cloudpickle.dumps(batch)  # as for a worker; to load it here would rewrite the game's class
    twin = copy.deepcopy(batch)
    for _ in range(MOST_NODES):
        for slot in range(games):
            state = batch.live_state(slot)
            for seat in range(game.num_players):
                same = (step.observations[slot, seat] == state.observation(seat)).all()
                legal = state.legal_actions(seat) or [game.idle_action]
                same &= step.masks[slot, seat].nonzero()[0].tolist() == legal
                _require(same, "a batch and a single state differ", state)
            _require(np.allclose(paid[slot], state.returns()), "their returns differ", state)
        if not step.acting.any():
            return
        step = batch.step(actions := batch.random_actions())
        _require((twin.step(actions).observations == step.observations).all(), "a copy differs")
        paid += step.rewards


def _replays(game: Game, games: int, seed: int) -> None:
    *_, state = _walk(game, 1, seed)
    with tempfile.TemporaryDirectory() as folder:
        state.replay().save(Path(folder, "game.json"))
        replay = Replay.load(Path(folder, "game.json"))
    _require(replay.state().view() == state.view(), "a saved replay ends elsewhere", state)
    for seat in (None, 0):
        _require(replay.tell(seat) and state.render("ansi", seat), "it is told in no words")
    _require(np.ndim(state.render("rgb_array")) == 3, "its picture is no RGB image")


def _pettingzoo(game: Game, games: int, seed: int) -> None:
    from pettingzoo.test.api_test import api_test
    from pettingzoo.test.parallel_test import parallel_api_test

    api_test(AecEnv(game), 20 * games)
    parallel_api_test(ParallelEnv(game), 20 * games)


def _gymnasium(game: Game, games: int, seed: int) -> None:
    from gymnasium.utils.env_checker import check_env

    entry = registry.find(game.identity()["game"])
    assert entry is not None
    check_env(gymnasium.make(gymnasium_id(entry), **game.given).unwrapped, skip_render_check=True)


def _openspiel(game: Game, games: int, seed: int) -> None:
    import pyspiel

    from .adapters.openspiel import load_game

    pyspiel.random_sim_test(load_game(game), num_sims=1, serialize=True, verbose=False)
