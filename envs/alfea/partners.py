"""Alfea's encoder for play among partners with habits: the frame, and who did what in it.

Habits go by seat and by a colour's name, both of which the frame hides.
"""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ..jit.compiler import Record, kernel, rule
from .frame import Frame

_OPENING_FIELDS = 4  # of a fairy's block: her position, place, magic chips and chips in hand


class Partners(Frame):
    """Its size goes by the numbers of players and colours."""

    name = "alfea-partners-v1"
    portable = False

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        players, colours = game.num_players, game.settings.colours
        self._columns = self.columns_in_use()
        self._colour_width = colours + 2 * players
        self._fairy_width = _OPENING_FIELDS + 2 * players + colours
        self.size = len(self._columns) + colours * self._colour_width + players * self._fairy_width

    def encode(self, observations: Array) -> tuple[Array, Array]:
        frames, ranks = super().encode(seen := self.checked(observations))
        features = np.zeros((len(seen), self.size), np.float32)
        sizes = self._colour_width, self._fairy_width
        _encode(self.game.board, seen, frames, self._columns, ranks, *sizes, features)
        return features, ranks


@kernel
def _encode(
    boards: Array,
    observations: Array,
    frames: Array,
    columns: Array,
    ranks: Array,
    colour_width: int,
    fairy_width: int,
    features: Array,
) -> None:
    board = boards[0]
    at_fairies = len(columns) + board.colours * colour_width
    for row in range(len(observations)):
        seen, written = observations[row], features[row]
        for index in range(len(columns)):
            written[index] = frames[row, columns[index]]
        for colour in range(board.colours):
            _write_colour(
                board, seen, colour, written, len(columns) + ranks[row, colour] * colour_width
            )
        for after in range(board.players):
            _write_fairy(board, seen, after, written, at_fairies + after * fairy_width)


@rule
def _write_colour(board: Record, seen: Array, colour: int, written: Array, at: int) -> None:
    """Which colour it is, how often it was played, and for each seat its flight and last chip."""
    written[at + colour] = 1
    at += board.colours
    written[at] = seen[board.at_played + colour]  # her own flight is in the frame
    for after in range(board.players):
        block = board.header_size + after * board.block_size
        if after:
            written[at + after] = seen[block + board.at_flights + colour]
        written[at + board.players + after] = seen[block + board.at_shown + colour]


@rule
def _write_fairy(board: Record, seen: Array, after: int, written: Array, at: int) -> None:
    """How she stands, and one-hot her place, her seat and the chip that she showed."""
    block, players = board.header_size + after * board.block_size, board.players
    for field in range(_OPENING_FIELDS):
        written[at + field] = seen[block + board.at_position + field]
    at += _OPENING_FIELDS
    place = np.rint(seen[block + board.at_place] * (players - 1))
    for seat in range(players):
        written[at + seat] = place == seat
        written[at + players + (seat + after) % players] = seen[board.at_seat + seat]
    for colour in range(board.colours):
        written[at + 2 * players + colour] = seen[block + board.at_shown + colour]
