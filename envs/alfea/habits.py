"""Alfea's encoder for reading habits: the frame, and what a partner may choose a colour by."""

import itertools
import math
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ...common.arrays import Array
from ..jit.compiler import Record, kernel, rule
from .frame import Frame, distance_of, field_of
from .observation import PLAYED_SCALE

TRAITS_BY_SEAT = 4  # a colour's flight, if that is her longest, if it arrives, and if she showed it
_SHARED_TRAITS = 4  # the flights of the first two fairies, its chips played, and the constant 1
_SHARED_CONTEXTS = 6  # the constant 1, her place, her lag, the turns and rounds left, if she leads
_PER_TILE, _LONGEST_LAG = 1 / 3, 12.0

Values = TypeVar("Values")


class Fields(NamedTuple, Generic[Values]):
    """The features by name. Colours are in the game's order, and partners go by their seats."""

    frame: Values
    places: Values  # (partners by place, partners), one-hot
    ranks: Values  # (colours, colours in the frame's order), one-hot
    traits: Values  # (colours, traits), less their means: by seat, her rank, her name, the shared
    contexts: Values  # (partners, contexts): who she is, one-hot, and the shared ones
    available: Values  # (1, colours): the logarithm of each one's share of the unseen chips
    flying: Values  # (partners, 1): 0 for one who has arrived
    shown: Values  # (partners, colours), one-hot
    played: Values  # (2, 1): the chips that were played in this round, before last turn and by now


class Habits(Frame):
    """Its size goes by the numbers of players and colours."""

    name = "alfea-habits-v1"
    portable = False

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        players, colours = game.num_players, game.settings.colours
        partners, self._columns = players - 1, self.columns_in_use()
        self.shapes = Fields[tuple[int, ...]](
            (len(self._columns),),
            (partners, partners),
            (colours, colours),
            (colours, TRAITS_BY_SEAT * players + 2 * colours + _SHARED_TRAITS),
            (partners, partners + _SHARED_CONTEXTS),
            (1, colours),
            (partners, 1),
            (partners, colours),
            (2, 1),
        )
        self._starts = [0, *itertools.accumulate(map(math.prod, self.shapes))]
        self.size = self._starts[-1]

    def fields(self, features: Any) -> Fields[Any]:
        """Views of (n, size) features, which may be an array or a tensor."""
        parts = zip(itertools.pairwise(self._starts), self.shapes, strict=True)
        return Fields(*(features[:, a:b].reshape(-1, *shape) for (a, b), shape in parts))

    def encode(self, observations: Array) -> tuple[Array, Array]:
        frames, outputs = super().encode(seen := self.checked(observations))
        features = np.zeros((len(seen), self.size), np.float32)
        _encode(
            self.game.board, seen, frames, self._columns, outputs, np.array(self._starts), features
        )
        return features, outputs

    def outputs_for(self, observations: Array) -> Array:
        return super().encode(observations)[1]


@kernel
def _encode(
    boards: Array,
    observations: Array,
    frames: Array,
    columns: Array,
    outputs: Array,
    starts: Array,
    features: Array,
) -> None:
    board = boards[0]
    _, places, ranks, traits, contexts, available, flying, shown, played, _ = starts
    for row in range(len(observations)):
        seen, written = observations[row], features[row]
        for index in range(len(columns)):
            written[index] = frames[row, columns[index]]
        for colour in range(board.colours):
            written[ranks + colour * board.colours + outputs[row, colour]] = 1
        _write_traits(
            board, seen, outputs[row], written[traits:contexts].reshape(board.colours, -1)
        )
        _write_chips(board, seen, written[available:], written[shown:], written[played:])
        for partner in range(board.players - 1):
            written[flying + partner] = distance_of(board, seen, partner + 1) > 0
            context = written[contexts + partner * (board.players - 1 + _SHARED_CONTEXTS) :]
            _write_context(board, seen, partner + 1, written[places:], context)


@rule
def _write_traits(board: Record, seen: Array, ranks: Array, traits: Array) -> None:
    players, colours = board.players, board.colours
    for after in range(players):
        distance, longest = distance_of(board, seen, after), 0.0
        for colour in range(colours):
            longest = max(longest, field_of(board, seen, after, board.at_flights + colour, colours))
        for colour in range(colours):
            flight = field_of(board, seen, after, board.at_flights + colour, colours)
            traits[colour, after] = flight * _PER_TILE
            traits[colour, players + after] = flight >= longest
            traits[colour, 2 * players + after] = flight >= distance
            traits[colour, 3 * players + after] = field_of(
                board, seen, after, board.at_shown + colour, 1.0
            )
    at, per_tile = TRAITS_BY_SEAT * players + 2 * colours, colours * _PER_TILE
    for colour in range(colours):
        traits[colour, at - 2 * colours + ranks[colour]] = traits[colour, at - colours + colour] = 1
        traits[colour, at] = seen[board.at_leader_flights + colour] * per_tile
        traits[colour, at + 1] = seen[board.at_second_flights + colour] * per_tile
        traits[colour, at + 2] = seen[board.at_played + colour] * 2
    for trait in range(traits.shape[1]):
        total = np.float32(0)
        for colour in range(colours):
            total += traits[colour, trait]
        for colour in range(colours):
            traits[colour, trait] -= total * board.per_colour
    for colour in range(colours):
        traits[colour, at + 3] = 1


@rule
def _write_chips(board: Record, seen: Array, available: Array, shown: Array, played: Array) -> None:
    just_shown = 0.0
    for colour in range(board.colours):
        gone = seen[board.at_played + colour] / PLAYED_SCALE
        unseen = board.chips_per_colour - gone - seen[board.at_hand + colour]
        available[colour] = np.log(np.float32(max(unseen / board.chips_per_colour, 0.01)))
        played[1] += gone
        for after in range(board.players):
            chip = field_of(board, seen, after, board.at_shown + colour, 1.0)
            just_shown += chip
            if after:
                shown[(after - 1) * board.colours + colour] = chip
    played[0] = played[1] - just_shown


@rule
def _write_context(board: Record, seen: Array, after: int, places: Array, context: Array) -> None:
    partners, nearest, ahead = board.players - 1, distance_of(board, seen, 0), 0
    place = field_of(board, seen, after, board.at_place, partners)
    for other in range(1, board.players):
        nearest = min(nearest, distance_of(board, seen, other))
        ahead += field_of(board, seen, other, board.at_place, partners) < place
    places[ahead * partners + after - 1] = context[after - 1] = context[partners] = 1
    context[partners + 1] = 2 * place / partners - 1
    context[partners + 2] = (
        3 * min(distance_of(board, seen, after) - nearest, _LONGEST_LAG) / _LONGEST_LAG - 1
    )
    context[partners + 3] = 3 * seen[board.at_turns_left] - 2
    context[partners + 4] = 3 * seen[board.at_rounds_left] - 1
    context[partners + 5] = 2 * (place == 0) - 0.5
