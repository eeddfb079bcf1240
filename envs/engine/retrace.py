"""Rebuilding a seeded game, chance included, from the actions that were played in it."""

from ...common.arrays import Array
from ..jit.compiler import kernel
from . import rulebook
from .game import Game
from .randomness import stream_of
from .state import State


class Trace:
    """A game's decisions, each one action a seat. They become a `State` only when asked for.

    With no `key` the game has no dice of its own, and each outcome is listed like a decision.
    """

    def __init__(self, game: Game, key: int | None, game_id: int) -> None:
        self.decisions: list[list[int]] = []
        self._game, self._key, self._game_id = game, key, game_id
        self._state: State | None = None
        self._followed = 0

    def state(self) -> State:
        """The game so far, with its whole history. Clone it before changing or keeping it."""
        if self._state is None:
            self._state = self._game.new_state()
            _open_stream(self._state.record, self._key or 0, self._game_id)
        state = self._state
        self._settle(state)
        for actions in self.decisions[self._followed :]:
            state.apply(actions if state.kind == "simultaneous" else actions[state.seat or 0])
            self._followed += 1
            self._settle(state)
        return state

    def _settle(self, state: State) -> None:
        while state.kind == "chance" and self._key is not None:
            state.apply(_draw(state.record, state.game.board))


@kernel
def _open_stream(states: Array, key: int, game_id: int) -> None:
    states[0].stream = stream_of(key, game_id)


@kernel
def _draw(states: Array, boards: Array) -> int:
    return rulebook.draw_outcome(states[0], boards[0])
