"""From a tournament's rows to its figures, a unit at a time."""

import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..results import SHARE, Results, payoff_of, results_of
from ..statistics import COUNT, Bounds, Estimate
from .plan import Plan, Unit
from .strata import StratifiedMoments
from .units import bytes_in

FORMAT, VERSION = "spellrace-summary", 1
_OUTCOMES = ("wins", "drawn", "cut_off")
_LANDINGS_AT_ONCE = 2**20


class Tally(ABC):
    """An agent's figure is its mean over all the seats that it took.

    A game's `Scoring` names the subclass that knows its kind of result and its table of pairs.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan, self.agents = plan, len(plan.agents)
        self.running: list[StratifiedMoments] = []
        self._stratum: int | None = None
        seats, adjusted = plan.game.num_players, plan.remove_luck
        self.wins = self.means(self.agents, SHARE, joint=True, adjusted=adjusted)
        self._returns = self.means(self.agents, plan.game.return_range, True, adjusted)
        self._of_agents = {"win_share": self.wins, "mean_return": self._returns} | {
            name: self.means(self.agents, SHARE, adjusted=adjusted)
            for name in ("prizes", *_OUTCOMES)
        }
        self._by_seat = self.means(seats, SHARE, adjusted=adjusted)
        self._counts = self.means(plan.game.counts.width, COUNT)
        self._undecided = self.means(2, SHARE)
        self.payoff = payoff_of(plan.game)
        self._lengths: Counter[int] = Counter()

    def means(
        self, size: int, bounds: Bounds, joint: bool = False, adjusted: bool = False
    ) -> StratifiedMoments:
        self.running.append(StratifiedMoments(size, bounds, joint, adjusted))
        return self.running[-1]

    def results(self, table: pa.Table) -> Results:
        """The figures that count, from the rows that were stored."""
        seats = range(self.plan.game.num_players)
        stored = [table[f"return_{seat}"].to_numpy() for seat in seats]
        returns = np.stack(stored, dtype=np.float64).T
        return results_of(self.plan.game, returns, table["truncated"].to_numpy())

    @abstractmethod
    def add_pairs(self, seating: Seating, wins: Array, returns: Array) -> None:
        """Add one seating's results to the table of pairs."""

    @abstractmethod
    def figures(self) -> dict[str, list[Estimate]]:
        """The columns of the standings that come from `wins`."""

    @abstractmethod
    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        """Tables with a cell for each agent and each other, row by row."""

    def comparisons(self) -> dict[str, list[Any]]:
        """Further columns of the standings, as JSON, that come from the table of pairs."""
        return {}

    def leads(self, ranked_by: StratifiedMoments, order: list[int]) -> list[Estimate]:
        """Of each agent over the next."""
        return [ranked_by.difference(*pair) for pair in itertools.pairwise(order)]

    def add(self, unit: Unit, table: pa.Table) -> None:
        """Take in a unit's rows. Units come in the plan's order."""
        kinds, counts, results = self.plan.game.counts, self._counts_in(table), self.results(table)
        prizes = counts[len(kinds.named) :] if kinds.prize_column else results["win_share"]
        for place, at in enumerate(unit.seatings):
            self._turn_to(self.plan.first_deals[at] + unit.rounds.start)
            games = slice(place * len(unit.rounds), (place + 1) * len(unit.rounds))
            own = {name: one[:, games] for name, one in (results | {"prizes": prizes}).items()}
            for seat, agent in enumerate(self.plan.seatings[at]):
                for name, means in self._of_agents.items():
                    means.add_to(agent, own[name][seat])
            self.add_pairs(self.plan.seatings[at], own["win_share"], own["mean_return"])
            self._by_seat.add(own["prizes"])
            self._counts.add(counts[:, games])
            self._undecided.add(np.stack([own["drawn"][0], own["cut_off"][0]]))
        lengths, often = np.unique(table["turns"].to_numpy(), return_counts=True)
        self._lengths.update(dict(zip(lengths.tolist(), often.tolist(), strict=True)))

    def _turn_to(self, stratum: int | None) -> None:
        """A stratum is known by its first deal."""
        for means in self.running if stratum != self._stratum else ():
            means.close_stratum()
        self._stratum = stratum

    def summary(self) -> dict[str, Any]:
        self._turn_to(None)
        plan, game = self.plan, self.plan.game
        by_return = self.payoff.by_return or game.scoring.ranked_by == "mean_return"
        ranked_by = self._returns if by_return else self.wins
        order = np.argsort(-ranked_by.values, kind="stable").tolist()
        prizes = self._of_agents["prizes"]
        prize = {game.counts.prize_rate: prizes.estimates()} if game.counts.prize_column else {}
        figures = {**self.figures(), **prize, "mean_return": self._returns.estimates()}
        figures |= {name: self._of_agents[name].estimates() for name in (*_OUTCOMES, "win_share")}
        leads = self.leads(ranked_by, order)
        comparisons = self.comparisons()
        standings = [
            {
                "rank": rank,
                "agent": plan.labels[agent],
                "seats": int(self.wins.games[agent]),
                **{name: estimates[agent].to_dict() for name, estimates in figures.items()},
                **{name: column[agent] for name, column in comparisons.items()},
                "lead_over_next": lead and lead.to_dict(),
                "tied_with_next": lead is not None and lead.low <= 0,
            }
            for rank, (agent, lead) in enumerate(zip(order, [*leads, None], strict=True), start=1)
        ]
        header = {"format": FORMAT, "version": VERSION, **plan.identity()}
        return header | {
            "seatings": len(plan.seatings),
            "ranked_by": "mean_return" if by_return else "win_rate",
            "stakes": self.payoff.by_return,
            "standings": standings,
            **{name: self._square(cells, order) for name, cells in self.pair_tables().items()},
            **self._design(),
        }

    def _design(self) -> dict[str, Any]:
        kinds = self.plan.game.counts
        counts = [estimate.to_dict() for estimate in self._counts.estimates()]
        drawn, cut_off = self._undecided.estimates()
        design = {
            "by_seat": [estimate.to_dict() for estimate in self._by_seat.estimates()],
            "per_game": dict(zip(kinds.names, counts, strict=False)),
            "drawn": drawn.to_dict(),
            "cut_off": cut_off.to_dict(),
            "games_by_turns": sorted(map(list, self._lengths.items())),
        }
        spread = counts[len(kinds.named) :]
        return design | {kinds.landings.name: spread} if kinds.landings else design

    def _square(self, cells: Sequence[Estimate | None], order: list[int]) -> dict[str, Any]:
        labels = self.plan.labels
        return {
            labels[row]: {
                labels[column]: cell.to_dict()
                for column in order
                if (cell := cells[row * self.agents + column]) is not None
            }
            for row in order
        }

    def _counts_in(self, table: pa.Table) -> Array:
        kinds = self.plan.game.counts
        rows = [table[name].to_numpy() for name in kinds.names]
        if kinds.prize_column:
            shares = table[kinds.prize_column].combine_chunks().flatten().to_numpy()
            rows.append(shares.reshape(len(table), -1).T)
        elif kinds.landings:
            rows.append(_tallied(*bytes_in(table[kinds.landings.name]), kinds.landings.places))
        return np.vstack(rows, dtype=np.float64)


def _tallied(places: Array, ends: Array, most: int) -> Array:
    """(most, games): how often each number from 1 up is in each game's part of `places`."""
    games = len(ends) - 1
    tallies = np.zeros(most * games, np.int64)
    owners = np.arange(games, dtype=np.uint16).repeat(np.diff(ends))
    for first in range(0, len(owners), _LANDINGS_AT_ONCE):
        some = owners[first : first + _LANDINGS_AT_ONCE]
        numbers = places[ends[0] + first :][: len(some)].astype(np.int64)
        tallies += np.bincount((numbers - 1) * games + some, minlength=len(tallies))
    return tallies.reshape(most, games)
