"""Lines of play in a search: a batch of games, the guide that plays them, and whose view counts."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv
from ..player import Player


class Lines(NamedTuple):
    batch: BatchEnv  # it observes all seats
    player: Player
    seats: Array  # for each slot

    def branch(self, slots: Array, deals: Array, seed: int) -> "Lines":
        batch = self.batch.branch(slots, deals, seed)
        return Lines(batch, self.player.branch(slots), self.seats[slots])

    def choices(self, where: Array, rng: np.random.Generator) -> Array:
        """(slots, seats): the guide's action for each seat that acts in the slots `where`."""
        step = self.batch.shown
        actions, (slots, seats) = (
            step.masks.argmax(axis=2),
            (step.acting & where[:, None]).nonzero(),
        )
        actions[slots, seats] = self.player.choose(step, slots, seats, rng)
        return np.asarray(actions)

    def view(self, slots: Array, width: int = 1) -> Array:
        """What each slot's seat sees, followed by what the next `width - 1` seats do."""
        by_seat = self.batch.shown.observations
        seats = (self.seats[slots, None] + np.arange(width)) % by_seat.shape[1]
        return np.asarray(by_seat[slots[:, None], seats].reshape(len(slots), -1))

    def memory(self, slots: Array) -> list[Array]:
        """What each slot's seat remembers, as a critic's further arguments."""
        kept = self.player.memory
        return [] if kept is None else [kept[slots, self.seats[slots]]]


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first of each kind of float32 row, and each row's kind.

    They are told apart by a 64-bit hash, as sorting whole rows is ten times slower.
    """
    factors = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64)
    _, first, kinds = np.unique(rows.view(np.uint32) @ factors, True, True)
    return first, kinds
