"""Rebuilding a seeded game, chance included, from the actions that were played in it."""

from collections.abc import Iterable, Sequence

from . import rulebook
from .compiler import Array, kernel
from .game import Game
from .randomness import stream_of
from .state import State


def retraced(game: Game, key: int, game_id: int, decisions: Iterable[Sequence[int]]) -> State:
    """The state, with its whole history, after `decisions`: each is one action a seat."""
    state = game.new_state()
    _open_stream(state.record, key, game_id)
    _settle(state)
    for actions in decisions:
        state.apply(actions if state.seat is None else actions[state.seat])
        _settle(state)
    return state


def _settle(state: State) -> None:
    while state.kind == "chance":
        state.apply(_draw(state.record, state.game.board))


@kernel
def _open_stream(states: Array, key: int, game_id: int) -> None:
    states[0].stream = stream_of(key, game_id)


@kernel
def _draw(states: Array, boards: Array) -> int:
    return rulebook.draw_outcome(states[0], boards[0])
