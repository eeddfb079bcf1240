"""Every legal action of every stream, tried out in branches of the streams' games."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.branching import spread_deals


class Trials(NamedTuple):
    """Rows are by set of dice, then by stream, then by action. A stream's actions share dice."""

    streams: Array
    actions: Array
    deals: Array
    seed: int

    @classmethod
    def of(cls, masks: Array, dice_sets: int, seed: int) -> "Trials":
        streams, actions = masks.nonzero()
        if dice_sets == 1:  # there is nothing to spread
            return cls(streams, actions, streams, seed)
        deals = spread_deals(len(masks), dice_sets, seed)[streams].T.ravel()
        return cls(np.tile(streams, dice_sets), np.tile(actions, dice_sets), deals, seed)

    def played(self, batch: BatchEnv, joint: Array, rows: Array) -> tuple[Step, Array]:
        """One step on, where the other seats keep to their actions in (games, seats) `joint`.

        `rows` are the streams' places among all seats of all games. Those in the branch come back.
        """
        slots, seats = np.divmod(rows[self.streams], joint.shape[1])
        moves, own = joint[slots], np.arange(len(slots)) * joint.shape[1] + seats
        moves.put(own, self.actions)
        return batch.branch(slots, self.deals, self.seed).step(moves), own


class Tried(NamedTuple):
    """What came of `Trials`, row for row."""

    streams: Array
    actions: Array
    rewards: Array
    observations: Array  # at the stream's next decision, or of an afterstate
    choosing: Array  # whether that leaves its seat a choice
    signs: Array  # with which its value counts: 1, or -1 if it is the opponent's, or 0 at the end


class Afterstates(NamedTuple):
    """For each stream, what a seat saw after a move of its own, before other seats chose. The last
    step has led from there to the stream's present decision, or to the end of the game.
    """

    observations: Array
    weights: Array  # how many it stands for: 0 if there was none
    rewards: Array  # that the seat has had since
    goes_on: Array  # whether its game does
