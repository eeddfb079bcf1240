"""From a tournament's rows to its figures, a block of deals at a time."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...common.arrays import Array
from ...envs.traits.scoring import Seating
from ..results import SHARE, Results, payoff_of, results_of
from ..statistics import COUNT, Estimate, Moments
from .plan import Plan, Unit
from .units import bytes_in

FORMAT, VERSION = "spellrace-summary", 1
_LANDINGS_AT_ONCE = 2**20


class Sums(dict[str, Array]):
    """Figures for each deal of one block, added up over the seatings."""

    def add(self, name: str, shape: tuple[int, ...], where: Any, values: Array) -> None:
        if name not in self:
            self[name] = np.zeros((*shape, values.shape[-1]))
        self[name][where] += values


class Tally(ABC):
    """An agent's figure is its mean over all the seats that it took.

    A game's `Scoring` names the subclass that knows its kind of result and its table of pairs.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan, self.agents = plan, len(plan.agents)
        self._seats_taken = np.bincount(np.ravel(plan.seatings), minlength=self.agents)
        moments = functools.partial(Moments, adjusted=plan.remove_luck)
        self.wins = moments(SHARE, joint=True)
        self._returns = moments(plan.game.return_range, joint=True)
        self._prizes, self._by_seat = moments(SHARE), moments(SHARE)
        self._outcomes = {name: moments(SHARE) for name in ("wins", "drawn", "cut_off")}
        self._counts, self._undecided = Moments(COUNT), Moments(SHARE)
        self.payoff = payoff_of(plan.game)
        self._lengths: Counter[int] = Counter()

    def results(self, table: pa.Table) -> Results:
        """The figures that count, from the rows that were stored."""
        seats = range(self.plan.game.num_players)
        stored = [table[f"return_{seat}"].to_numpy() for seat in seats]
        returns = np.stack(stored, dtype=np.float64).T
        return results_of(self.plan.game, returns, table["truncated"].to_numpy())

    @abstractmethod
    def add_pairs(self, sums: Sums, seating: Seating, wins: Array, returns: Array) -> None:
        """Add one seating's results to the table of pairs."""

    @abstractmethod
    def close_block(self, sums: Sums) -> None:
        """Take in what `add_pairs` has added up."""

    @abstractmethod
    def figures(self) -> dict[str, list[Estimate]]:
        """The columns of the standings that come from `wins`."""

    @abstractmethod
    def pair_tables(self) -> dict[str, Sequence[Estimate | None]]:
        """Tables with a cell for each agent and each other, row by row."""

    def comparisons(self) -> dict[str, list[Any]]:
        """Further columns of the standings, as JSON, that come from the table of pairs."""
        return {}

    def add(self, units: Iterable[tuple[Unit, pa.Table]]) -> None:
        """Take in every seating's rows for one range of deals."""
        plan, sums, kinds = self.plan, Sums(), self.plan.game.counts
        for unit, table in units:
            seating, counts = plan.seatings[unit.seating], self._counts_in(table)
            results = self.results(table)
            wins, returns = results["win_share"], results["mean_return"]
            prizes = counts[len(kinds.named) :] if kinds.prize_column else wins
            for seat, agent in enumerate(seating):
                for name, values in (results | {"prizes": prizes}).items():
                    sums.add(name, (self.agents,), agent, values[seat] / self._seats_taken[agent])
            self.add_pairs(sums, seating, wins, returns)
            sums.add("by_seat", (len(seating),), ..., prizes)
            sums.add("counts", (len(counts),), ..., counts)
            sums.add("undecided", (2,), ..., np.stack([results["drawn"][0], results["cut_off"][0]]))
            lengths, games = np.unique(table["turns"].to_numpy(), return_counts=True)
            self._lengths.update(dict(zip(lengths.tolist(), games.tolist(), strict=True)))
        self.wins.add(sums["win_share"])
        self._returns.add(sums["mean_return"])
        for name, moments in self._outcomes.items():
            moments.add(sums[name])
        self._prizes.add(sums["prizes"])
        self._by_seat.add(sums["by_seat"] / len(plan.seatings))
        self._counts.add(sums["counts"] / len(plan.seatings))
        self._undecided.add(sums["undecided"] / len(plan.seatings))
        self.close_block(sums)

    def summary(self) -> dict[str, Any]:
        plan, game = self.plan, self.plan.game
        by_return = self.payoff.by_return or game.scoring.ranked_by == "mean_return"
        ranked_by = self._returns if by_return else self.wins
        order = np.argsort(-ranked_by.sums, kind="stable").tolist()
        prize = (
            {game.counts.prize_rate: self._prizes.estimates()} if game.counts.prize_column else {}
        )
        figures = {**self.figures(), **prize, "mean_return": self._returns.estimates()}
        figures |= {name: moments.estimates() for name, moments in self._outcomes.items()}
        figures |= {"win_share": self.wins.estimates()}
        leads = [ranked_by.difference(*pair) for pair in itertools.pairwise(order)]
        comparisons = self.comparisons()
        standings = [
            {
                "rank": rank,
                "agent": plan.labels[agent],
                "seats": int(self._seats_taken[agent]) * plan.deals,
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
