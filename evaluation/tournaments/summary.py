"""From a tournament's rows to its figures, a block of deals at a time."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...common.arrays import Array
from ...envs.traits.counts import counts_of
from ..ratings import ratings
from ..statistics import Estimate, Moments, Shares
from .plan import Plan, Unit
from .units import bytes_in

FORMAT, VERSION = "spellrace-summary", 1
_LANDINGS_AT_ONCE = 2**20


class Tally:
    """An agent's figure is its mean over all the seats that it took."""

    def __init__(self, plan: Plan) -> None:
        self._plan, game = plan, plan.game
        self._agents = agents = len(plan.agents)
        self._seats_taken = np.bincount(np.ravel(plan.seatings), minlength=agents)
        moments = functools.partial(Moments, adjusted=plan.remove_luck)
        self._wins = moments((0, 1), joint=True)
        self._returns = moments(game.return_range, joint=True)
        self._titles = moments((0, 1))
        self._by_seat = moments((0, 1))
        self._counts = Moments()
        self._cut_off = Moments((0, 1))
        self._duels = Shares(bounded=not plan.remove_luck)
        self._cross_wins, self._cross_returns = Moments((0, 1)), Moments(game.return_range)
        self._lengths: Counter[int] = Counter()

    def add(self, units: Iterable[tuple[Unit, pa.Table]]) -> None:
        """Take in every seating's rows for one range of deals."""
        plan, agents = self._plan, self._agents
        sums: dict[str, Any] = {}

        def add(name: str, shape: tuple[int, ...], where: Any, values: Array) -> None:
            if name not in sums:
                sums[name] = np.zeros((*shape, values.shape[-1]))
            sums[name][where] += values

        for unit, table in units:
            seating, counts = plan.seatings[unit.seating], self._counts_in(table)
            wins, returns = self._results_in(table)
            titles = counts[len(counts_of(plan.game)) :] if plan.game.team_game else wins
            for seat, agent in enumerate(seating):
                for name, values in (("wins", wins), ("returns", returns), ("titles", titles)):
                    add(name, (agents,), agent, values[seat] / self._seats_taken[agent])
                partners = set(seating[:seat] + seating[seat + 1 :])
                if not plan.game.team_game:
                    for opponent in partners - {agent}:
                        add(
                            "duels",
                            (agents, agents),
                            (agent, opponent),
                            wins[seat] / seating.count(agent),
                        )
                elif len(partners) == 1:
                    cell = agent, partners.pop()
                    add("cross_wins", (agents, agents), cell, wins[seat] / len(seating))
                    add("cross_returns", (agents, agents), cell, returns[seat] / len(seating))
            add("by_seat", (len(seating),), ..., titles)
            add("counts", (len(counts),), ..., counts)
            add("cut_off", (1,), 0, table["truncated"].to_numpy())
            lengths, games = np.unique(table["turns"].to_numpy(), return_counts=True)
            self._lengths.update(dict(zip(lengths.tolist(), games.tolist(), strict=True)))
        for name in ("wins", "returns", "titles"):
            getattr(self, f"_{name}").add(sums[name])
        for name in ("by_seat", "counts", "cut_off"):
            getattr(self, f"_{name}").add(sums[name] / len(plan.seatings))
        if plan.game.team_game:
            self._cross_wins.add(sums["cross_wins"].reshape(agents**2, -1))
            self._cross_returns.add(sums["cross_returns"].reshape(agents**2, -1))
        else:
            duels = sums["duels"]
            self._duels.add(
                duels.reshape(agents**2, -1), duels.swapaxes(0, 1).reshape(agents**2, -1)
            )

    def summary(self) -> dict[str, Any]:
        plan, game = self._plan, self._plan.game
        ranked_by = self._returns if game.team_game else self._wins
        order = np.argsort(-ranked_by.sums, kind="stable").tolist()
        if game.team_game:
            columns = {"team_win_rate": self._wins, "title_rate": self._titles}
            figures = {name: moments.estimates() for name, moments in columns.items()}
            tables = {
                "cross_play": self._square(self._cross_wins.estimates(), order),
                "cross_play_returns": self._square(self._cross_returns.estimates(), order),
            }
        else:
            figures = {
                "win_rate": self._wins.estimates(),
                "elo": ratings(plan.seatings, self._wins),
            }
            tables = {"head_to_head": self._square(self._duels.estimates(), order)}
        figures["mean_return"] = self._returns.estimates()
        leads = [ranked_by.difference(*pair) for pair in itertools.pairwise(order)]
        standings = [
            {
                "rank": rank,
                "agent": plan.labels[agent],
                "seats": int(self._seats_taken[agent]) * plan.deals,
                **{name: estimates[agent].to_dict() for name, estimates in figures.items()},
                "lead_over_next": lead and lead.to_dict(),
                "tied_with_next": lead is not None and lead.low <= 0,
            }
            for rank, (agent, lead) in enumerate(zip(order, [*leads, None], strict=True), start=1)
        ]
        header = {"format": FORMAT, "version": VERSION, **plan.identity()}
        return header | {
            "seatings": len(plan.seatings),
            "standings": standings,
            **tables,
            **self._design(),
        }

    def _design(self) -> dict[str, Any]:
        game = self._plan.game
        names = [name for name, _ in counts_of(game)]
        counts = [
            estimate._replace(low=max(estimate.low, 0)).to_dict()
            for estimate in self._counts.estimates()
        ]
        design = {
            "by_seat": [estimate.to_dict() for estimate in self._by_seat.estimates()],
            "per_game": dict(zip(names, counts, strict=False)),
            "cut_off": self._cut_off.estimates()[0].to_dict(),
            "games_by_turns": sorted(map(list, self._lengths.items())),
        }
        return design if game.team_game else design | {"landings": counts[len(names) :]}

    def _square(self, cells: Sequence[Estimate | None], order: list[int]) -> dict[str, Any]:
        labels = self._plan.labels
        return {
            labels[row]: {
                labels[column]: cell.to_dict()
                for column in order
                if (cell := cells[row * self._agents + column]) is not None
            }
            for row in order
        }

    def _results_in(self, table: pa.Table) -> tuple[Array, Array]:
        """(seats, games) wins and returns. In the race a cut-off game is a win shared by all."""
        seats = self._plan.game.num_players
        returns = np.stack(
            [table[f"return_{seat}"].to_numpy() for seat in range(seats)], dtype=np.float64
        )
        if self._plan.game.team_game:
            return np.broadcast_to(table["team_won"].to_numpy(), returns.shape), returns
        wins = np.where(table["truncated"].to_numpy(), 1 / seats, returns > 0)
        if self._plan.remove_luck:
            wins -= np.outer([1, -1], table["luck_0"].to_numpy())
            returns = 2 * wins - 1
        return wins, returns

    def _counts_in(self, table: pa.Table) -> Array:
        game, games = self._plan.game, len(table)
        if game.team_game:
            spread = table["titles"].combine_chunks().flatten().to_numpy().reshape(games, -1).T
        else:
            spread = _tallied(*bytes_in(table["landings"]), game.settings.tiles)
        named = [table[name].to_numpy() for name, _ in counts_of(game)]
        return np.vstack([*named, spread], dtype=np.float64)


def _tallied(tiles: Array, ends: Array, most: int) -> Array:
    """(most, games): how often each number from 1 up is in each game's part of `tiles`."""
    games = len(ends) - 1
    tallies = np.zeros(most * games, np.int64)
    owners = np.arange(games, dtype=np.uint16).repeat(np.diff(ends))
    for first in range(0, len(owners), _LANDINGS_AT_ONCE):
        some = owners[first : first + _LANDINGS_AT_ONCE]
        numbers = tiles[ends[0] + first :][: len(some)].astype(np.int64)
        tallies += np.bincount((numbers - 1) * games + some, minlength=len(tallies))
    return tallies.reshape(most, games)
