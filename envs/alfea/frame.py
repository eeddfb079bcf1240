"""Alfea's encoder: one order of fairies and colours, which every seat works out alike.

Those still flying are sorted by place, and colours by how far they would carry the leader, then the
second, and so on. So a convention such as "the leader has the best colour" is learned only once.
It leaves out which colour is which and what was shown, which reading a partner's habits needs.
"""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ..jit.compiler import Record, kernel, rule
from ..traits.encoding import Encoder
from .observation import MAGIC_SCALE, PLAYED_SCALE
from .records import MAX_COLOURS, MAX_FAIRIES, MAX_TILES

_PER_TILE, _PER_TURN, _PER_ROUND, _PER_MAGIC = 1 / 6, 1 / 4, 1 / 2, 1 / 4
_USUAL_PACE = 4.5  # tiles a turn
_SHARE_SCALE = 4.0

# For each colour: whether she holds it once and twice, its share of the unseen chips, and then a
# flight's length and whether it reaches Alfea, for herself and for each place.
_ONCE, _TWICE, _UNSEEN, _OWN_FLIGHT, _FLIGHTS = 0, 1, 2, 3, 5
_A_COLOUR = _FLIGHTS + 2 * MAX_FAIRIES
# For each place: whether anybody has it, whether she does, its distance to Alfea, and that less
# what the turns that are left usually bring.
_PLACES = MAX_COLOURS * _A_COLOUR
_TAKEN, _OWN, _DISTANCE, _SHORTFALL, _A_PLACE = range(5)
_CLOCK = _PLACES + MAX_FAIRIES * _A_PLACE
_TURNS, _ROUNDS, _PRIZES, _NEEDED, _SPARE, _WON, _LOST, _LAST_ROUND, _LAST_TURNS = range(
    _CLOCK, _CLOCK + 9
)
_MARKED_TURNS = 4
_SIZE = _LAST_TURNS + _MARKED_TURNS
_PASS = MAX_COLOURS


class Frame(Encoder):
    """Its sizes are the same for any players, colours and course. What is missing is zeros."""

    name = "alfea-frame-v1"
    portable = True

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.size, self.num_actions = _SIZE, _PASS + 1

    def columns_in_use(self) -> Array:
        """Those of the features that are not always zero with these players and colours."""
        players, colours = self.game.num_players, self.game.settings.colours
        by_colour = _A_COLOUR * np.arange(colours)[:, None] + np.arange(_FLIGHTS + 2 * players)
        by_place = _PLACES + np.arange(players * _A_PLACE)
        return np.concatenate([by_colour.ravel(), by_place, np.arange(_CLOCK, _SIZE)])

    def encode(self, observations: Array) -> tuple[Array, Array]:
        seen, game = self.checked(observations), self.game
        features = np.zeros((len(seen), _SIZE), np.float32)
        outputs = np.empty((len(seen), game.num_actions), np.int64)
        _encode(game.board, seen, np.empty(MAX_COLOURS), features, outputs)
        return features, outputs


@kernel
def _encode(
    boards: Array, observations: Array, keys: Array, features: Array, outputs: Array
) -> None:
    board = boards[0]
    for row in range(len(observations)):
        seen, written = observations[row], features[row]
        turns = np.rint(seen[board.at_turns_left] / board.per_trix_turn)
        arrived = _sort_colours(board, seen, keys, outputs[row])
        _write_chips(board, seen, outputs[row], written)
        for after in range(board.players):
            _write_fairy(board, seen, after, arrived, turns, outputs[row], written)
        _write_clock(board, seen, turns, written)


@rule
def field_of(board: Record, seen: Array, after: int, at: int, scale: float) -> float:
    """A whole number from the block of the fairy who sits this far after the observer."""
    return float(np.rint(seen[board.header_size + after * board.block_size + at] * scale))


@rule
def distance_of(board: Record, seen: Array, after: int) -> float:
    return float(board.alfea - field_of(board, seen, after, board.at_position, board.colours))


@rule
def _place(board: Record, seen: Array, after: int, arrived: int) -> int:
    """Among those who are still flying. It is a safe index whatever is seen."""
    place = field_of(board, seen, after, board.at_place, board.players - 1) - arrived
    return int(min(place, MAX_FAIRIES - 1.0)) if place > 0 else 0


_WEIGHTS = (MAX_TILES + 2.0) ** -np.arange(MAX_FAIRIES)  # each place only breaks the last's ties


@rule
def _sort_colours(board: Record, seen: Array, keys: Array, ranks: Array) -> int:
    """Write each colour's rank, and return how many fairies are on Alfea."""
    arrived = 0
    for after in range(board.players):
        arrived += distance_of(board, seen, after) <= 0
    for colour in range(board.colours):
        keys[colour] = 0
    for after in range(board.players):
        weight = _WEIGHTS[_place(board, seen, after, arrived)]
        for colour in range(board.colours):
            flight = field_of(board, seen, after, board.at_flights + colour, board.colours)
            keys[colour] += weight * flight
    for colour in range(board.colours):
        rank = 0
        for other in range(board.colours):
            ties = (keys[other] == keys[colour]) & (other < colour)
            rank += (keys[other] > keys[colour]) | ties
        ranks[colour] = rank
    ranks[board.colours] = _PASS
    return arrived


@rule
def _write_chips(board: Record, seen: Array, ranks: Array, written: Array) -> None:
    all_unseen = 0.0
    for colour in range(board.colours):
        held, at = seen[board.at_hand + colour], ranks[colour] * _A_COLOUR
        written[at + _ONCE], written[at + _TWICE] = held >= 1, held >= 2
        unseen = board.chips_per_colour - held - seen[board.at_played + colour] / PLAYED_SCALE
        written[at + _UNSEEN] = unseen
        all_unseen += unseen
    scale = _SHARE_SCALE / max(all_unseen, 1.0)
    for rank in range(board.colours):
        written[rank * _A_COLOUR + _UNSEEN] *= scale


@rule
def _write_fairy(
    board: Record, seen: Array, after: int, arrived: int, turns: float, ranks: Array, written: Array
) -> None:
    distance, place = distance_of(board, seen, after), _place(board, seen, after, arrived)
    if distance <= 0:
        return
    at = _PLACES + place * _A_PLACE
    written[at + _TAKEN], written[at + _OWN] = 1, after == 0
    written[at + _DISTANCE] = distance * _PER_TILE / 2
    written[at + _SHORTFALL] = (distance - _USUAL_PACE * turns) * _PER_TILE
    for colour in range(board.colours):
        flight = field_of(board, seen, after, board.at_flights + colour, board.colours)
        at = ranks[colour] * _A_COLOUR
        written[at + _FLIGHTS + 2 * place] = flight * _PER_TILE
        written[at + _FLIGHTS + 2 * place + 1] = flight >= distance
        if after == 0:
            written[at + _OWN_FLIGHT] = flight * _PER_TILE
            written[at + _OWN_FLIGHT + 1] = flight >= distance


@rule
def _write_clock(board: Record, seen: Array, turns: float, written: Array) -> None:
    all_magic = board.magic_per_round * board.rounds
    needed = all_magic // 2 + 1.0
    spare = all_magic - needed - seen[board.at_trix_magic] / MAGIC_SCALE
    for after in range(board.players):
        needed -= field_of(board, seen, after, board.at_magic, 1 / MAGIC_SCALE)
    rounds = np.rint(seen[board.at_rounds_left] / board.per_round)
    written[_TURNS], written[_ROUNDS] = turns * _PER_TURN, rounds * _PER_ROUND
    written[_PRIZES] = seen[board.at_prizes_left] / MAGIC_SCALE * _PER_MAGIC
    written[_NEEDED], written[_SPARE] = needed * _PER_MAGIC, spare * _PER_MAGIC
    written[_WON], written[_LOST], written[_LAST_ROUND] = needed <= 0, spare < 0, rounds == 0
    for left in range(_MARKED_TURNS):
        written[_LAST_TURNS + left] = turns == left + 1
