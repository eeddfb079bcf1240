"""The figures of a tournament in which all seats win or lose together."""

from collections.abc import Sequence

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..statistics import Estimate
from .plan import Plan
from .summary import Tally


class CooperativeTally(Tally):
    """Cross-play is one agent among partners who are all of one kind."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._tables = {
            "cross_play": self.means(self.agents**2, (0, 1)),
            "cross_play_returns": self.means(self.agents**2, plan.game.return_range),
        }

    def add_pairs(self, seating: Seating, wins: Array, returns: Array) -> None:
        for seat, agent in enumerate(seating):
            partner, *other_kinds = set(seating[:seat] + seating[seat + 1 :])
            if not other_kinds:
                for means, values in zip(self._tables.values(), (wins, returns), strict=True):
                    means.add_to(agent * self.agents + partner, values[seat])

    def figures(self) -> dict[str, list[Estimate]]:
        return {"team_win_rate": self.wins.estimates()}

    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        return {name: means.cells() for name, means in self._tables.items()}
