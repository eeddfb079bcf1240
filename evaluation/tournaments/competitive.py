"""The figures of a tournament in which seats play against each other."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..nash_averaging import nash_averages
from ..ratings import ratings
from ..results import Results
from ..statistics import Estimate, within
from .plan import Plan
from .strata import Shares, StratifiedMoments
from .summary import Tally


class CompetitiveTally(Tally):
    """`win_rate`, the ratings and the head-to-head table all go by shares of the win."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._duels = Shares(self.agents**2, adjusted=plan.remove_luck)
        self.running.append(self._duels)
        self._duel_returns = self.means(self.agents**2, plan.game.return_range)

    def results(self, table: pa.Table) -> Results:
        results = super().results(table)
        if not self.plan.remove_luck:
            return results
        wins = results["win_share"] - np.outer([1, -1], table["luck_0"].to_numpy())
        return results | {"wins": wins, "win_share": wins, "mean_return": 2 * wins - 1}

    def add_pairs(self, seating: Seating, wins: Array, returns: Array) -> None:
        seats = {agent: np.equal(seating, agent) for agent in seating}
        won = {agent: wins[own].mean(axis=0) for agent, own in seats.items()}
        for agent, opponent in itertools.permutations(seats, 2):
            cell = agent * self.agents + opponent
            self._duels.add_duel(cell, won[agent], won[opponent])
            if self.payoff.by_return:
                self._duel_returns.add_to(cell, returns[seats[agent]].mean(axis=0))

    def figures(self) -> dict[str, list[Estimate]]:
        rates = self.wins.estimates()
        elo = ratings(self.plan.seatings, self.plan.rounds, rates, self.wins.covariance())
        return {"win_rate": rates, "elo": elo}

    def leads(self, ranked_by: StratifiedMoments, order: list[int]) -> list[Estimate]:
        leads = super().leads(ranked_by, order)
        if self.plan.game.num_players == self.agents == 2 and ranked_by is self.wins:
            # The head-to-head cell is this same figure on another scale.
            _, low, high = self._duels.cells()[2 * order[0] + order[1]] or (0, 0, 1)
            return [within((2 * low - 1, 2 * high - 1), *leads[0])]
        return leads

    def comparisons(self) -> dict[str, list[Any]]:
        cells, even, bounds = self._duels.cells(), 0.5, (0.0, 0.5)  # none beats an equilibrium
        if self.payoff.by_return:
            cells, bounds = self._duel_returns.cells(), self.payoff.bounds
            even = float(np.mean([cell.value for cell in cells if cell]))
        weights, averages = nash_averages(cells, even, bounds)
        return {"nash_average": [one.to_dict() for one in averages], "nash_weight": weights}

    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        returns = {"head_to_head_returns": self._duel_returns} if self.payoff.by_return else {}
        return {
            name: one.cells() for name, one in ({"head_to_head": self._duels} | returns).items()
        }
