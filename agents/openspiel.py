"""OpenSpiel's policies and bots as agents.

An agent is given an observation and no history. So they are shown a state that is imagined from the
observation, with whatever is hidden drawn at random. An agent also plays any seat, so for a bot
that was made for one player the seats are renumbered. A policy that needs the history is instead
listed beforehand, for the whole game.
"""

from typing import Any

import numpy as np
import pyspiel

from ..common.arrays import Array
from ..common.errors import InputError, whole_number
from ..envs.adapters.openspiel import SpielGame, SpielState, load_game
from ..envs.engine import rulebook
from ..envs.engine.batch import BatchEnv
from ..envs.engine.branching import can_imagine
from ..envs.engine.game import Game
from ..envs.engine.state import State
from ..envs.jit.compiler import kernel, records
from .interface import Policy
from .search.observation_check import check_imaginable
from .trees.tabular import Table


def as_agent(player: Any, game: Game) -> Any:
    """It is tried once here, so that one which cannot play is refused before any game."""
    name = type(player).__name__
    if isinstance(player, pyspiel.MCTSBot | pyspiel.ISMCTSBot):
        raise InputError(
            f"OpenSpiel's C++ {name} crashes on games that are written in Python, as ours are. "
            "Use the one in open_spiel.python.algorithms"
        )
    is_a_policy, errors = hasattr(player, "action_probabilities"), []
    for agent in _forms(player, game) if can_imagine(game) else ():
        try:
            _try_out(agent, game)
            return agent
        except Exception as error:
            errors.append(error)
    if is_a_policy:
        return _as_table(player, game)
    if not errors:
        raise InputError(f"OpenSpiel's {name} needs states, and {game.name} has no rule `imagine`")
    raise InputError(
        f"OpenSpiel's {name} cannot be an agent in {game.label}: it raised {errors[0]!r} on a "
        "state with no history. Agents are given only their observation, so a bot that reads "
        "information states cannot play. Rate it in OpenSpiel"
    ) from errors[0]


def _as_table(policy: Any, game: Game) -> Table:
    """A C++ policy does not say which game it is for, and its solvers take only turns."""
    spiel = getattr(policy, "game", None)
    if not isinstance(spiel, pyspiel.Game):
        spiel = load_game(game)
        spiel = pyspiel.convert_to_turn_based(spiel) if game.simultaneous else spiel
    try:
        return Table(game, policy, spiel)
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"it raised {error!r}"
        raise InputError(
            f"OpenSpiel's {type(policy).__name__} cannot be an agent in {game.label}. With no "
            f"history to show it, it must be listed for the whole game, but {cause}"
        ) from error


def _forms(player: Any, game: Game) -> list[Any]:
    """It may have been made for a simultaneous game, or for that game's turn-based form."""
    turn_based = [False, True] if game.simultaneous else [False]
    if hasattr(player, "action_probabilities"):
        return [_SpielPolicy(game, player, form) for form in turn_based]
    number = _player_asked_about(player, game)
    if number is None:  # it plays for whoever is to move, which a simultaneous node does not say
        number, turn_based = _stated_player(player), [game.simultaneous]
    if number is not None:
        name = f"in {game.label}, the player of OpenSpiel's {type(player).__name__}"
        number = whole_number(name, number, 0, game.num_players - 1)
    return [_SpielBot(game, player, number, form) for form in turn_based]


def _player_asked_about(bot: Any, game: Game) -> int | None:
    """A C++ bot does not tell its number, but gives it away when it asks for its actions."""
    in_cpp, spiel = type(bot) is pyspiel.Bot, load_game(game)
    try:
        if in_cpp:  # it may follow the game on a copy, which must be a probe too
            probe = _GameFrom(spiel.new_initial_state(), _Probe).new_initial_state()
            bot.restart_at(probe)
        else:
            probe = _PythonProbe(spiel)
        bot.step(probe)
    except _AskedError as asked:
        return int(asked.args[0]) if asked.args[0] >= 0 else None
    except Exception as error:
        if in_cpp:
            raise InputError(
                "this C++ bot of OpenSpiel's cannot be an agent: it does not show which player it "
                "plays, and could crash on another's turn. Rate it in OpenSpiel"
            ) from error
    return None


def _stated_player(bot: Any) -> Any:
    stated = getattr(bot, "player_id", getattr(bot, "_player_id", None))
    return stated() if callable(stated) else stated


def _try_out(agent: Any, game: Game) -> None:
    step = (batch := BatchEnv(game, 1)).reset()
    while step.masks.sum(axis=2).max() < 2:
        step = batch.step(batch.random_actions())
    choosing = step.masks.sum(axis=2) > 1
    agent.act(step.observations[choosing], step.masks[choosing], np.random.default_rng(0))


class _SpielPolicy(Policy):
    def __init__(self, game: Game, policy: Any, turn_based: bool) -> None:
        super().__init__(game)
        self.name, self._policy, self._spiel = type(policy).__name__, policy, load_game(game)
        self._turn_based = turn_based

    def distribution(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_imaginable(self.game, observations, masks)
        shares = np.zeros(masks.shape)
        for row, observation in enumerate(observations):
            state = _Forgetful(self._spiel, observation, stream=0)
            shown = _at_its_turn(state, np.random.default_rng(0)) if self._turn_based else state
            for action, share in self._policy.action_probabilities(shown, state.observer).items():
                shares[row, action] = share
        return shares


class _SpielBot:
    """`number` is the player that the bot takes itself for, if it keeps one."""

    def __init__(self, game: Game, bot: Any, number: int | None, turn_based: bool) -> None:
        self.game, self.name, self._spiel = game, type(bot).__name__, load_game(game)
        self._bot, self._number, self._turn_based = bot, number, turn_based

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        observations, masks = check_imaginable(self.game, observations, masks)
        actions = masks.argmax(axis=1)
        for row in np.flatnonzero(masks.sum(axis=1) > 1):
            stream = int(rng.integers(2**63))
            state = _Imagined(self._spiel, observations[row], stream, self._number)
            actions[row] = self._bot.step(_at_its_turn(state, rng) if self._turn_based else state)
        return np.asarray(actions)


class _AskedError(Exception):
    """It ends a bot's step, and holds the player that the bot asked about."""


class _Probe(SpielState):
    """A node at which every player may be asked about."""

    def current_player(self) -> Any:
        return pyspiel.PlayerId.SIMULTANEOUS

    def _legal_actions(self, player: int) -> list[int]:
        if player >= 0:
            raise _AskedError(player)
        return [0]


class _PythonProbe(_Probe):
    """A Python bot may observe first, or search without end, so any question stops it."""

    def _legal_actions(self, player: int) -> Any:
        raise _AskedError(player)

    seat_of = _legal_actions


class _Imagined(SpielState):
    """Its information states begin at the observation, which is enough to key a search's tree.

    `observer` is the player whose observation it was: `number`, or by default its seat.
    """

    node_type = State

    def __init__(
        self, game: Any, observation: Array, stream: int, number: int | None = None
    ) -> None:
        super().__init__(game)
        record = records(game.rules.state_type)
        record["stream"] = stream
        seat = int(_imagine(record, game.rules.board, observation))
        self.observer = seat if number is None else number
        self.shift = (seat - self.observer) % game.rules.num_players
        self.node = self.node_type(game.rules, record)

    def resample_from_infostate(self, player_id: int, sampler: Any = None) -> SpielState:
        if self.node.history or player_id != self.observer:
            return super().resample_from_infostate(player_id, sampler)
        share = np.random.default_rng().random() if sampler is None else sampler()
        observation = self.node.observation(self.seat_of(player_id))
        return _Imagined(self.get_game(), observation, int(share * 2**53), player_id)


def _no_history(*arguments: Any, **keywords: Any) -> Any:
    raise LookupError("it asked for the history")


class _ForgetfulNode(State):
    """OpenSpiel's own wrappers and copies reach the node without passing through `_Forgetful`."""

    information_state = _no_history


class _Forgetful(_Imagined):
    """For a policy, which would otherwise look an unknown past up and fall back on a default."""

    node_type = _ForgetfulNode
    information_state_string = information_state_tensor = _no_history
    history = full_history = history_str = _no_history


class _GameFrom(SpielGame):
    """A game that begins at `first`, as OpenSpiel makes wrapped states and copies from that."""

    def __init__(self, first: SpielState, state_type: type[SpielState] = SpielState) -> None:
        self._first, self._state_type, game = first, state_type, first.get_game()
        self.entry = game.entry
        super().__init__(game.get_parameters())

    def new_initial_state(self) -> SpielState:
        state = self._state_type(self)
        state.node, state.shift = self._first.node.clone(), self._first.shift
        return state


def _at_its_turn(state: _Imagined, rng: np.random.Generator) -> Any:
    """The turn-based form. What the players before the observer chose is hidden, so it is drawn."""
    wrapped = pyspiel.convert_to_turn_based(_GameFrom(state)).new_initial_state()
    while wrapped.current_player() != state.observer:
        wrapped.apply_action(rng.choice(wrapped.legal_actions()))
    return wrapped


@kernel
def _imagine(states: Array, boards: Array, observation: Array) -> int:
    return rulebook.imagine(states[0], boards[0], observation)
