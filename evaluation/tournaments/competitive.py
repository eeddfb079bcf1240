"""The figures of a tournament in which seats play against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..nash_averaging import nash_averages
from ..ratings import ratings
from ..results import Results
from ..statistics import Estimate, Moments, Shares
from .plan import Plan
from .summary import Sums, Tally


class CompetitiveTally(Tally):
    """`win_rate`, the ratings and the head-to-head table all go by shares of the win."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._duels = Shares(bounded=not plan.remove_luck)
        self._duel_returns = Moments(plan.game.return_range)
        present = np.array([np.isin(range(self.agents), seating) for seating in plan.seatings], int)
        self._meetings = (present.T @ present * (1 - np.eye(self.agents))).ravel()

    def results(self, table: pa.Table) -> Results:
        results = super().results(table)
        if not self.plan.remove_luck:
            return results
        wins = results["win_share"] - np.outer([1, -1], table["luck_0"].to_numpy())
        return results | {"wins": wins, "win_share": wins, "mean_return": 2 * wins - 1}

    def add_pairs(self, sums: Sums, seating: Seating, wins: Array, returns: Array) -> None:
        for seat, agent in enumerate(seating):
            for opponent in set(seating) - {agent}:
                for name, values in (("duels", wins), ("duel_returns", returns)):
                    share = values[seat] / seating.count(agent)
                    sums.add(name, (self.agents,) * 2, (agent, opponent), share)

    def close_block(self, sums: Sums) -> None:
        duels, cells = sums["duels"], self.agents**2
        self._duels.add(duels.reshape(cells, -1), duels.swapaxes(0, 1).reshape(cells, -1))
        if self.payoff.by_return:
            meetings = np.maximum(self._meetings, 1)[:, None]
            self._duel_returns.add(sums["duel_returns"].reshape(cells, -1) / meetings)

    def figures(self) -> dict[str, list[Estimate]]:
        return {"win_rate": self.wins.estimates(), "elo": ratings(self.plan.seatings, self.wins)}

    def comparisons(self) -> dict[str, list[Any]]:
        cells, even = self.pair_tables()["head_to_head"], 0.5
        if self.payoff.by_return:
            cells = self.pair_tables()["head_to_head_returns"]
            even = float(np.mean([cell.value for cell in cells if cell]))
        weights, averages = nash_averages(cells, even, self.payoff.bounds)
        return {"nash_average": [one.to_dict() for one in averages], "nash_weight": weights}

    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        tables: dict[str, Sequence[Estimate | None]] = {"head_to_head": self._duels.estimates()}
        if self.payoff.by_return:
            cells = zip(self._duel_returns.estimates(), self._meetings, strict=True)
            tables["head_to_head_returns"] = [cell if met else None for cell, met in cells]
        return tables
