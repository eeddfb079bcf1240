"""One game with its own dice, stepped with as little Python as can be: the core of the adapters."""

import copy
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.reseeding import ReseedOnCopy
from ..jit.compiler import bind, kernel, records
from ..jit.intrinsics import write_flags
from . import rulebook
from .game import Game
from .randomness import seed_key, stream_of
from .retrace import Trace
from .rulebook import TERMINAL

_PLAY_ON = -1  # in place of a new game's number


class SingleGame:
    """Callers check moves against `legal`, write them to `moves`, and call `play`.

    Chance is drawn from the seed, unless `explicit_chance`: then an outcome goes in `moves[0]`.
    """

    def __init__(self, game: Game, explicit_chance: bool = False) -> None:
        seats = game.num_players
        self.game, self._explicit_chance = game, explicit_chance
        self.record = records(game.state_type)
        self.observations = np.zeros((seats, game.observation_size), np.float32)
        self.masks = np.zeros((seats, game.num_actions), np.int8)
        self.returns = np.zeros(seats)
        self.kind, self.seat = TERMINAL, 0
        self._numbers = np.zeros((2, seats), np.int64)
        self._key, self._game_id, self._reseeding = 0, -1, ReseedOnCopy()
        self.trace = Trace(game, None, 0)
        self._connect()

    def start(self, seed: int | None) -> None:
        """Game 0 of `seed`, or with None the next game of the last seed."""
        if seed is not None:
            self._key, self._game_id = seed_key(seed), -1
            self._reseeding = ReseedOnCopy(seeded=True)
        elif self._reseeding.needs_fresh_dice():
            self._key = seed_key(None)
        elif not self._explicit_chance:
            self._reseeding.begins(self._game_id + 1)
        self._game_id += 1
        self.trace = Trace(self.game, None if self._explicit_chance else self._key, self._game_id)
        self.kind, self.seat = self._kernel(self._game_id, self._key, *self._arguments)

    def play(self) -> None:
        self.trace.decisions.append(self.moves.tolist())
        self.kind, self.seat = self._kernel(_PLAY_ON, 0, *self._arguments)

    @property
    def truncated(self) -> bool:
        return bool(self.record["truncated"][0])

    def _connect(self) -> None:
        game, (moves, legal) = self.game, self._numbers
        # Reading or writing one integer through a memoryview is several times faster.
        self.moves, self.legal = moves.data, legal.data
        # For each seat: functions that give a fresh observation, and a fresh mask.
        rows = zip(self.observations, self.masks, strict=True)
        self.copiers: list[Any] = [(observation.copy, mask.copy) for observation, mask in rows]
        shown = self._numbers, self.observations, self.masks, self.returns
        self._arguments = self._explicit_chance, game.idle_action, self.record, game.board, *shown
        self._kernel: Any = bind(_play, 0, 0, *self._arguments)

    def __getstate__(self) -> dict[str, Any]:
        made = ("moves", "legal", "copiers", "_arguments", "_kernel")
        return {name: value for name, value in vars(self).items() if name not in made}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(saved))  # the arrays may be shared or read-only
        self._connect()


@kernel
def _play(
    new_game: int,
    key: int,
    explicit_chance: bool,
    idle_action: int,
    states: Array,
    boards: Array,
    numbers: Array,
    observations: Array,
    masks: Array,
    returns: Array,
) -> tuple[int, int]:
    state, board, moves, legal = states[0], boards[0], numbers[0], numbers[1]
    if new_game != _PLAY_ON:
        state.stream = stream_of(key, new_game)
        rulebook.start(state, board)
    else:
        rulebook.apply_move(state, board, moves)
    if not explicit_chance:
        rulebook.settle(state, board)
    kind = rulebook.kind(state)
    for seat in range(board.players):
        legal[seat] = rulebook.legal_actions(state, board, seat)
        write_flags(masks[seat], legal[seat] if legal[seat] else 1 << idle_action, masks.shape[1])
        returns[seat] = rulebook.final_return(state, board, seat) if kind == TERMINAL else 0.0
    rulebook.observe(state, board, (1 << board.players) - 1, observations)
    return kind, state.seat
