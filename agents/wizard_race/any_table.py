"""The race's encoder for any board and any number of wizards."""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ...envs.jit.compiler import kernel, rule
from ...envs.wizard_race.effects import TARGETED_CARDS
from ...envs.wizard_race.records import CAST_AT, MAX_WIZARDS
from .course import LARGEST, LARGEST_LEAD, PER_TURN, Course

_LEADS = 2 + 2 * LARGEST_LEAD + 1
_SEATING = 2 + MAX_WIZARDS - 1  # whether he is there, whether he leads all, and when he moves


class AnyTable(Course):
    """What `Course` says, with the rivals sorted by the turns that they need, and zeros for those
    who are not there. A spell's outputs are sorted likewise, so "stop the leader" is learned once.
    """

    name = "race-table-v1"

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        layout = game.layout
        self.head_size = layout.header_size + 3 + len(self._rules) + MAX_WIZARDS - 1
        self.wizard_size = layout.block_size + self._a_wizard + _LEADS + _SEATING
        self.size = self.head_size + MAX_WIZARDS * self.wizard_size
        if game.hand_limit:
            self.num_actions = CAST_AT + TARGETED_CARDS * MAX_WIZARDS

    def encode(self, observations: Array) -> tuple[Array, Array]:
        seen, game = self.checked(observations), self.game
        positions, turns = self._standings(seen)
        features = np.zeros((len(seen), self.size), np.float32)
        outputs = np.tile(np.arange(game.num_actions), (len(seen), 1))
        fixed = np.append(self._rules, np.arange(2, MAX_WIZARDS + 1) == game.num_players)
        head = self._options(seen, positions[:, 0]) * seen[:, game.layout["acting"]], fixed
        sizes = game.layout.header_size, game.layout.block_size, self.wizard_size
        _encode(seen, positions, turns, self._by_position, *head, *sizes, features, outputs)
        return features, outputs


@kernel
def _encode(
    observations: Array,
    positions: Array,
    turns: Array,
    by_position: Array,
    options: Array,
    fixed: Array,
    header_size: int,
    block_size: int,
    wizard_size: int,
    features: Array,
    outputs: Array,
) -> None:
    for row in range(len(observations)):
        seen, written = observations[row], features[row]
        at = _copy(seen[:header_size], written, 0)
        first = _copy(fixed, written, _copy(options[row], written, at))
        for after in range(positions.shape[1]):
            slot, leads = int(after > 0), True  # his own is the first
            for other in range(positions.shape[1]):
                ties = (turns[row, other] == turns[row, after]) & (other < after)
                ahead = (turns[row, other] < turns[row, after]) | ties
                slot, leads = slot + (ahead & (other > 0) & (after > 0)), leads & ~ahead
            block = header_size + after * block_size
            at = _copy(seen[block : block + block_size], written, first + slot * wizard_size)
            at = _copy(by_position[positions[row, after]], written, at)
            if after:
                lead, both = turns[row, after] - turns[row, 0], turns[row, after] + turns[row, 0]
                written[at] = _bounded(lead * PER_TURN**2)
                written[at + 1] = _bounded(lead / np.sqrt(1 + abs(both)))
                tiles = positions[row, after] - positions[row, 0]
                written[at + 2 + LARGEST_LEAD + max(min(tiles, LARGEST_LEAD), -LARGEST_LEAD)] = 1
                written[at + _LEADS] = written[at + _LEADS + 1 + after] = 1
            written[at + _LEADS + 1] = leads
            for card in range(TARGETED_CARDS * (outputs.shape[1] > CAST_AT)):
                spell = CAST_AT + card
                outputs[row, spell + TARGETED_CARDS * after] = spell + TARGETED_CARDS * slot


@rule
def _copy(values: Array, written: Array, at: int) -> int:
    """Returns where the next ones go."""
    for index in range(len(values)):
        written[at + index] = _bounded(values[index])
    return at + len(values)


@rule
def _bounded(value: float) -> np.float32:
    return max(min(np.float32(value), np.float32(LARGEST)), np.float32(-LARGEST))
