"""Playing one line-up over a fixed range of games: the unit of all evaluation."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..agents.player import AgentError, LabelledAgent, Player, Side, Watcher, as_ending, play_out
from ..common import limits
from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game
from ..envs.engine.randomness import derive_seed, seed_key
from ..envs.engine.retrace import Trace
from .results import Results, joined, results_of

# Float32 results and agents' draws vary with the batch, so its size is part of a result.
UNIT_GAMES = 4096


class Played(NamedTuple):
    returns: Array  # (games, seats) float32
    truncated: Array  # (games,) bool
    steps: list[Array]  # the acting seats' actions at each step; whole only with `keep_steps`
    batch: BatchEnv  # as the games ended


def unit_ranges(games: int, size: int = UNIT_GAMES) -> Iterator[range]:
    return (range(first, min(first + size, games)) for first in range(0, games, size))


def play_unit(
    game: Game,
    line_up: Sequence[LabelledAgent],
    seed: int,
    numbers: range,
    line_up_id: object = 0,
    watcher: Watcher | None = None,
    keep_steps: bool = False,
    observe_all: bool = False,
) -> Played:
    """Play games `numbers` of `seed`, with one agent a seat.

    `observe_all` shows the watcher what idle seats see too. An agent gets only its own rows.
    """
    sides = sides_of(game, line_up, seed, numbers, line_up_id)
    return play_sides(game, sides, seed, np.asarray(numbers), watcher, keep_steps, observe_all)


def sides_of(
    game: Game, line_up: Sequence[LabelledAgent], seed: int, numbers: range, line_up_id: object = 0
) -> list[Side]:
    seeds = (derive_seed(int(seed), line_up_id, numbers.start, at) for at in range(len(line_up)))
    return [
        Side(Player(*line_up[seat], game, len(numbers)), np.random.default_rng(own), seat)
        for seat, own in enumerate(seeds)
    ]


def play_series(
    game: Game,
    sides: Sequence[Side],
    seed: int,
    numbers: range,
    length: int,
    afresh: Container[int],
) -> Iterator[Played]:
    """The first games of the series of these `numbers`, then their second games, and so on.

    The sides whose indices are in `afresh` remember nothing from one game to the next.
    """
    for played_so_far in range(length):
        yield (
            played := play_sides(game, sides, seed, np.asarray(numbers) * length + played_so_far)
        )
        if played_so_far == length - 1:
            return
        ending = as_ending(
            played.batch.shown._replace(observations=played.batch.all_observations())
        )
        for at, (player, rng, own) in enumerate(sides):
            if at in afresh:
                player.start_afresh(np.arange(len(numbers)))
            else:
                seated = np.arange(game.num_players) == own if isinstance(own, int) else own
                slots, seats = np.broadcast_to(np.asarray(seated), ending.acting.shape).nonzero()
                player.see_ending(ending, slots, seats, rng)


def play_sides(
    game: Game,
    sides: Sequence[Side],
    seed: int,
    deals: Array,
    watcher: Watcher | None = None,
    keep_steps: bool = False,
    observe_all: bool = False,
) -> Played:
    """As `play_unit`, for players that may sit elsewhere in each game."""
    batch = BatchEnv(game, len(deals), seed, autoreset=False, observe_all=observe_all)
    step = batch.reset(game_ids=deals)
    steps: list[Array] = []
    room = limits.UNIT_ACTIONS.most

    def keep(step: Step, actions: Array) -> None:
        nonlocal room
        if watcher is not None:
            watcher(step, actions)
        if room >= 0:
            steps.append(actions.astype(np.uint8).compress(step.acting.ravel()))
            room -= len(steps[-1])
        if room < 0 and keep_steps:
            raise games_too_long(game, len(deals))

    try:
        return Played(play_out(batch, step, sides, keep), step.truncated, steps, batch)
    except AgentError as error:
        if room >= 0:
            error.replay = _replay_so_far(game, seed, deals, steps, error.slot)
        raise


def one_among(
    game: Game,
    agent: LabelledAgent,
    co_players: LabelledAgent,
    games: int,
    seed: int,
    sides: Sequence[list[int]] = (),
) -> Results:
    """The agent's results in each deal among `co_players`, averaged over the seats that it takes.

    It takes each of `sides` in turn; by default, each single seat.
    """
    seats = range(game.num_players)
    sides = sides or [[seat] for seat in seats]
    deals = -(-games // len(sides))
    totals: Results = defaultdict(lambda: np.zeros(deals))
    for own in sides:
        line_up = [agent if seat in own else co_players for seat in seats]
        for numbers in unit_ranges(deals):
            played = play_unit(game, line_up, seed, numbers)
            for name, by_seat in results_of(game, played.returns, played.truncated).items():
                totals[name][numbers.start : numbers.stop] += by_seat[own].mean(axis=0)
    return {name: total / len(sides) for name, total in totals.items()}


def among_by_turns(
    game: Game,
    agent: LabelledAgent,
    co_players: LabelledAgent,
    games: int,
    seed: int,
    seats: int = 1,
    *,
    series: int = 1,
    forgetting: bool = False,
    alike: bool = False,
) -> Results:
    """The agent's results by game of a series and by series, averaged over its `seats`.

    Series i takes the i-th choice of seats, round and round, and has dice of its own. So one batch
    holds all choices, where `one_among` plays each in a batch of its own, on the same dice. With
    `alike`, a crowd of co-players is of one kind at each table.
    """
    every, parts = range(game.num_players), []
    choices = np.array([np.isin(every, own) for own in itertools.combinations(every, seats)])
    for numbers in unit_ranges(-(-games // series)):
        own = choices[np.asarray(numbers) % len(choices)]
        rngs = [np.random.default_rng(derive_seed(seed, numbers.start, side)) for side in range(2)]
        ours, theirs = (Player(*one, game, len(numbers)) for one in (agent, co_players))
        if alike:
            theirs.seat_alike(np.arange(len(numbers)), rngs[1])
        sides = [Side(ours, rngs[0], own), Side(theirs, rngs[1], ~own)]
        by_game = [
            results_of(game, played.returns, played.truncated)
            for played in play_series(
                game, sides, seed, numbers, series, (0, 1) if forgetting else (1,)
            )
        ]
        by_seat = {name: np.array([one[name] for one in by_game]) for name in by_game[0]}
        parts.append({name: (one * own.T).sum(axis=1) / seats for name, one in by_seat.items()})
    return joined(parts)


def _replay_so_far(game: Game, seed: int, deals: Array, steps: list[Array], slot: int) -> Any:
    batch = BatchEnv(game, len(deals), seed, autoreset=False)
    step, trace = batch.reset(game_ids=deals), Trace(game, seed_key(seed), int(deals[slot]))
    actions = np.zeros(step.acting.shape, np.int64)
    for chosen in steps:
        actions[step.acting] = chosen
        trace.decisions.append(actions[slot].tolist())
        step = batch.step(actions)
    return trace.state().replay()


def games_too_long(game: Game, count: int) -> InputError:
    return InputError(
        f"games of {game.label} are too long to keep: {count:,} of them take more than the limit "
        f"of {limits.UNIT_ACTIONS.most:,} actions. Lower max_turns, or use `match`"
    )
