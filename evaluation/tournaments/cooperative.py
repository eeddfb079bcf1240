"""The figures of a tournament in which all seats win or lose together."""

from collections.abc import Sequence

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..statistics import Estimate, Moments
from .plan import Plan
from .summary import Sums, Tally


class CooperativeTally(Tally):
    """Cross-play is one agent among partners who are all of one kind."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._tables = {
            "cross_play": Moments((0, 1)),
            "cross_play_returns": Moments(plan.game.return_range),
        }

    def add_pairs(self, sums: Sums, seating: Seating, wins: Array, returns: Array) -> None:
        for seat, agent in enumerate(seating):
            partner, *other_kinds = set(seating[:seat] + seating[seat + 1 :])
            if not other_kinds:
                for name, values in zip(self._tables, (wins, returns), strict=True):
                    share = values[seat] / len(seating)
                    sums.add(name, (self.agents,) * 2, (agent, partner), share)

    def close_block(self, sums: Sums) -> None:
        for name, moments in self._tables.items():
            moments.add(sums[name].reshape(self.agents**2, -1))

    def figures(self) -> dict[str, list[Estimate]]:
        return {"team_win_rate": self.wins.estimates()}

    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        return {name: moments.estimates() for name, moments in self._tables.items()}
