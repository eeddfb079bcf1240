"""The figures of a tournament in which seats play against each other."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..ratings import ratings
from ..statistics import Estimate, Shares
from .plan import Plan
from .summary import Sums, Tally


class CompetitiveTally(Tally):
    """Winners share the win. A game that nobody won, drawn or cut off, is shared by all."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._duels = Shares(bounded=not plan.remove_luck)

    def results(self, table: pa.Table, returns: Array) -> tuple[Array, Array]:
        best = returns == returns.max(axis=0)
        wins = best / best.sum(axis=0)
        if self.plan.remove_luck:
            wins -= np.outer([1, -1], table["luck_0"].to_numpy())
            returns = 2 * wins - 1
        return wins, returns

    def add_pairs(self, sums: Sums, seating: Seating, wins: Array, returns: Array) -> None:
        for seat, agent in enumerate(seating):
            for opponent in set(seating) - {agent}:
                share = wins[seat] / seating.count(agent)
                sums.add("duels", (self.agents,) * 2, (agent, opponent), share)

    def close_block(self, sums: Sums) -> None:
        duels, cells = sums["duels"], self.agents**2
        self._duels.add(duels.reshape(cells, -1), duels.swapaxes(0, 1).reshape(cells, -1))

    def figures(self) -> dict[str, list[Estimate]]:
        return {"win_rate": self.wins.estimates(), "elo": ratings(self.plan.seatings, self.wins)}

    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        return {"head_to_head": self._duels.estimates()}
