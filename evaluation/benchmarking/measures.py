"""The kinds of task: what each plays or works out, and how that becomes a score."""

import functools
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, cast

from ...agents.networks.provenance import Provenance
from ...agents.networks.weights import weights_digest
from ...agents.solving import walks_its_tree
from ...agents.specs import AgentSpec, PopulationSpec, parse_spec
from ...envs.boards import first_to_hold_out
from ...envs.traits.registration import Task
from ..provenance import class_mark
from ..statistics import Statistic
from . import over_seeds
from .jobs import Among, AtTable, Bounds, Cell, Exact, Gain, InSeries, Job, OnBoard, OnPuzzles
from .tasks import Setup

_CURVE_SHARE = 16  # a point on a learning curve gets this fraction of the games
_SEATS = {1: "alone", 2: "pair"}
_BOUNDS = ("best_response_wins_at_least", "best_response_wins_at_most")
_MOST_CROSS_PARTNERS = 8  # of each seed: those that follow it
_HELD_OUT_SPEC = re.compile(r"(^|=)(stranger|response)(:|$)")  # as early releases' runs name them


class Scored(NamedTuple):
    """One agent's result."""

    score: Statistic
    columns: dict[str, Statistic]  # beside the score in the table
    parts: dict[str, dict[str, Statistic]]  # by co-player, and then by figure
    more: Mapping[str, Statistic | list[Statistic]] = {}  # keys of the method's row


class Measure(ABC):
    score_words: ClassVar[str]
    return_words: ClassVar[str] = ""  # the same, where there are stakes
    held_out_words: ClassVar[str] = ""  # if the task holds anything out
    charges_partners: ClassVar[bool] = False  # whether the budget counts their steps too

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.curve_words = "score"

    @abstractmethod
    def cells(self, agent: AgentSpec, games: int) -> list[Cell]: ...

    @abstractmethod
    def scored(self, stats: Sequence[Statistic]) -> Scored: ...

    def curve_cells(self, agent: AgentSpec) -> list[Cell]:
        return self.cells(agent, -(-self.setup.games // _CURVE_SHARE))

    def curve_score(self, stats: Sequence[Statistic]) -> Statistic:
        return self.scored(stats).score

    def between_seeds(self, seeds: Sequence[AgentSpec]) -> dict[tuple[int, int], Job]:
        """The jobs of cross-play, by the numbers of their two seeds."""
        return {}

    def charged_steps(self, provenance: Provenance) -> int:
        """Those that count against the budget."""
        return provenance.steps + provenance.partner_steps * self.charges_partners

    def held_out(self, provenance: Provenance) -> list[str]:
        """Those of the task's held-out partners or boards that an agent has learned from."""
        return []

    def check(self, agent: AgentSpec) -> None:
        """Refuse an agent that could not play the whole task, before any of it is played."""
        is_loaded = agent.held is not None or isinstance(agent, PopulationSpec)
        for board in self.setup.other_boards if is_loaded else ():
            agent.on_board(board)

    def cautions(self) -> list[str]:
        """What a reader must know of how all were measured."""
        return []


class Team(Measure):
    score_words = "how often a team of copies wins"
    return_words = "the mean return of a team of copies"

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [Among(agent, self.setup.game.num_players, games, self.setup.seed("self-play"))]

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        return Scored(stats[0], {"self_play": stats[0]}, {})

    def between_seeds(self, seeds: Sequence[AgentSpec]) -> dict[tuple[int, int], Job]:
        count, dice = len(seeds), self.setup.seed("cross-play")
        games = -(-self.setup.games // 4)
        pairs = [
            (first, (first + after) % count)
            for first in range(count)
            for after in range(1, min(count, _MOST_CROSS_PARTNERS + 1))
        ]
        return {(a, b): Job(seeds[a], (Among(seeds[b], 1, games, dice),)) for a, b in pairs}


class Strangers(Measure):
    """The task's `company` is a module or an object with `names_in(split)` and `anchors()`."""

    score_words = (
        "team wins among strangers, from 0 for random play to 1 for the best known response"
    )
    held_out_words = "it is or has learned from held-out partners"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        strangers: Any = setup.game.registration.imported(setup.task.company)
        self._names_in = strangers.names_in
        self._anchors = {
            (name, seats): strangers.anchors()[name][str(seats)]
            for name in strangers.names_in(setup.split)
            for seats in _SEATS
        }

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [
            Among(_stranger(name), seats, games, self.setup.seed(name, seats))
            for name, seats in self._anchors
        ]

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        parts: dict[str, dict[str, Statistic]] = {}
        for ((name, seats), anchor), wins in zip(self._anchors.items(), stats, strict=True):
            score = _anchored(wins, anchor)
            parts.setdefault(name, {}).update({_SEATS[seats]: score, f"{_SEATS[seats]}_wins": wins})
        for name, part in parts.items():
            both = over_seeds.average([part[word] for word in _SEATS.values()])
            parts[name] = {"score": both, **part}
        score, *columns = (
            over_seeds.average([part[word] for part in parts.values()])
            for word in ("score", *_SEATS.values())
        )
        return Scored(score, dict(zip(_SEATS.values(), columns, strict=True)), parts)

    def held_out(self, provenance: Provenance) -> list[str]:
        known = [name for mark, name in self._marks.items() if mark in provenance.met]
        return known or sorted(filter(_HELD_OUT_SPEC.search, provenance.met))

    @functools.cached_property
    def _marks(self) -> dict[str, str]:
        """The name of each stranger of both sets, by the mark that it leaves on a run."""
        names = [name for split in ("test", "validation") for name in self._names_in(split)]
        loaded = {name: _stranger(name).load(self.setup.game) for name in names}
        return {weights_digest(one) or class_mark(type(one)): name for name, one in loaded.items()}


class StrangersInSeries(Strangers):
    score_words = (
        "team wins over a series with each stranger, from 0 for random play to 1 for the best "
        "known response"
    )
    charges_partners = True

    def cells(self, agent: AgentSpec, games: int, forgetting: bool = True) -> list[Cell]:
        among, length = cast(list[Among], super().cells(agent, games)), self.setup.task.series
        return [InSeries(*cell, length, forgetting) for cell in among]

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        whole, *games, forgetting = self._by_figure(stats)
        more: dict[str, Statistic | list[Statistic]] = {
            "by_game": [game.score for game in games],
            "forgetting": forgetting.score,
            "by_game_alone": [game.columns["alone"] for game in games],
            "forgetting_alone": forgetting.columns["alone"],
        }
        return whole._replace(more=more)

    def curve_cells(self, agent: AgentSpec) -> list[Cell]:
        return self.cells(agent, -(-self.setup.games // _CURVE_SHARE), forgetting=False)

    def curve_score(self, stats: Sequence[Statistic]) -> Statistic:
        return self._by_figure(stats)[0].score

    def _by_figure(self, stats: Sequence[Statistic]) -> list[Scored]:
        """Each of a cell's statistics, scored over all the cells."""
        count = len(stats) // len(self._anchors)
        return [Strangers.scored(self, stats[first::count]) for first in range(count)]


class AgainstField(Measure):
    """The task's `company` lists the opponents."""

    score_words = "how often it wins against a fixed field of opponents"
    return_words = "its mean return against a fixed field of opponents"

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [*self._played(games), *[Bounds(self.setup.seed("bounds"))] * self.setup.bounds]

    def curve_cells(self, agent: AgentSpec) -> list[Cell]:
        return self._played(-(-self.setup.games // _CURVE_SHARE))

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        field = self.setup.opponents
        wins, bounds = stats[: len(field)], stats[len(field) :]
        return Scored(
            over_seeds.average(wins),
            dict(zip(_BOUNDS, bounds, strict=False)),
            {spec.label: {"score": one} for spec, one in zip(field, wins, strict=True)},
        )

    def _played(self, games: int) -> list[Cell]:
        return [Among(one, 1, games, self.setup.seed(one.label)) for one in self.setup.opponents]

    def cautions(self) -> list[str]:
        return [
            f"The field lacks {name}, who cannot play these settings." for name in self.setup.absent
        ]


class AtTables(AgainstField):
    """One agent must play all the task's `tables`."""

    score_words = "one seat's wins at tables of several sizes, where 1 is an even share"

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        tables, parts = self.setup.task.tables, dict[str, dict[str, Statistic]]()
        for (spec, players), (wins, variance) in zip(self._seatings, stats, strict=True):
            multiple = Statistic(players * wins, players**2 * variance)
            parts.setdefault(spec.label, {})[f"{players}_players"] = multiple
        columns = {
            name: over_seeds.average([part[name] for part in parts.values()])
            for name in (f"{players}_players" for players in tables)
        }
        parts = {
            name: {"score": over_seeds.average([*part.values()]), **part}
            for name, part in parts.items()
        }
        return Scored(over_seeds.average([*columns.values()]), columns, parts)

    def _played(self, games: int) -> list[Cell]:
        return [
            AtTable(one, players, games, self.setup.seed(one.label, players))
            for one, players in self._seatings
        ]

    @property
    def _seatings(self) -> list[tuple[AgentSpec, int]]:
        return [*itertools.product(self.setup.opponents, self.setup.task.tables)]


class Exploitability(Measure):
    """Where that is slow to work out, curves show wins against the task's `company`."""

    score_words = "how often it wins against its exact best response; perfect play gets 0.5"
    _CURVE_GAMES = 4096

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if setup.opponents:
            self.curve_words = f"wins against {' and '.join(one.label for one in setup.opponents)}"

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [Exact()]

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        wins = stats[0].value
        return Scored(Statistic(1 - wins), {"exploitability": Statistic(max(wins - 0.5, 0))}, {})

    def curve_cells(self, agent: AgentSpec) -> list[Cell]:
        played = AgainstField(self.setup).cells(agent, self._CURVE_GAMES)
        return played or self.cells(agent, 0)

    def curve_score(self, stats: Sequence[Statistic]) -> Statistic:
        played = self.setup.opponents
        return over_seeds.average(stats) if played else self.scored(stats).score


class TreeExploitability(Exploitability):
    """In a small game of any kind, where a best response may play for other things than wins."""

    score_words = "minus what a seat's best response to it gains in return; an equilibrium gets 0"

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [Gain()]

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        return Scored(Statistic(0 - stats[0].value), {"exploitability": stats[0]}, {})


class OnBoards(Measure):
    """The mean over held-out boards. The task's `company` names their file."""

    graded: ClassVar[bool]
    held_out_words = "it has learned on held-out boards"

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [
            OnBoard(one.board, self.graded, games, self.setup.seed(name))
            for name, one in self.setup.boards.items()
        ]

    def scored(self, stats: Sequence[Statistic]) -> Scored:
        each = len(stats) // len(boards := self.setup.boards)
        parts = {
            name: self._figures(one.anchors, *stats[at * each : (at + 1) * each])
            for at, (name, one) in enumerate(boards.items())
        }
        means = {
            figure: over_seeds.average([part[figure] for part in parts.values()])
            for figure in next(iter(parts.values()))
        }
        return Scored(means.pop("score"), means, parts)

    def held_out(self, provenance: Provenance) -> list[str]:
        start = f"{first_to_hold_out(self.setup.game, self.setup.task)}/"
        return sorted(one.removeprefix(start) for one in provenance.met if one.startswith(start))

    @abstractmethod
    def _figures(self, anchors: Mapping[str, Any], *stats: Statistic) -> dict[str, Statistic]: ...


class TeamOnBoards(OnBoards):
    score_words = (
        "a team's wins on held-out boards, from 0 for random play to 1 for each board's best known "
        "specialist"
    )
    graded = False

    def _figures(self, anchors: Mapping[str, Any], *stats: Statistic) -> dict[str, Statistic]:
        return {"score": _anchored(stats[0], anchors), "wins": stats[0]}


class GradeOnBoards(OnBoards):
    score_words = "how often it wins against perfect play on held-out boards; perfect play gets 0.5"
    graded = True

    def _figures(self, anchors: Mapping[str, Any], *stats: Statistic) -> dict[str, Statistic]:
        return {"score": stats[0]._replace(value=0.5 - stats[0].value), "loss": stats[0]}


class PuzzlesOnBoards(OnBoards):
    score_words = (
        "minus the mean cost of its move in fixed positions on held-out boards; perfect play gets 0"
    )

    def cells(self, agent: AgentSpec, games: int) -> list[Cell]:
        return [
            OnPuzzles(one.board, self.setup.task.puzzles, name, games, self.setup.seed(name))
            for name, one in self.setup.boards.items()
        ]

    def curve_cells(self, agent: AgentSpec) -> list[Cell]:
        return self.cells(agent, self.setup.games)

    def _figures(self, anchors: Mapping[str, Any], *stats: Statistic) -> dict[str, Statistic]:
        cost, best = stats
        return {"score": cost._replace(value=0 - cost.value), "cost": cost, "best_moves": best}


def _stranger(name: str) -> AgentSpec:
    return parse_spec(f"stranger:name={name}", name)


def _anchored(wins: Statistic, anchors: Mapping[str, Any]) -> Statistic:
    span = anchors["best"] - anchors["random"]
    return Statistic((wins.value - anchors["random"]) / span, wins.variance / span**2)


_MEASURES: dict[str, type[Measure]] = {
    "team": Team,
    "strangers": Strangers,
    "field": AgainstField,
    "exploitability": Exploitability,
    "team_on_boards": TeamOnBoards,
    "grade_on_boards": GradeOnBoards,
    "puzzles_on_boards": PuzzlesOnBoards,
}


def kind_of(task: Task) -> type[Measure]:
    if task.series > 1:
        return StrangersInSeries
    return AtTables if task.tables else _MEASURES[task.measure]


def measure_of(setup: Setup) -> Measure:
    kind = kind_of(setup.task)
    by_tree = kind is Exploitability and walks_its_tree(setup.game)
    return TreeExploitability(setup) if by_tree else kind(setup)
