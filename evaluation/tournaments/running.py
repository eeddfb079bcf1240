"""Tournaments: every seating on shared seeds, kept as it goes, and summed up."""

import contextlib
import functools
import pkgutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...agents.answers import as_plain
from ...agents.player import AgentError
from ...agents.specs import AgentsLike, parse_agents
from ...common.errors import InputError
from ...common.files import PathLike, user_path, with_version, write_json, write_text
from ...common.showing import Part, Shown
from ...envs.display.replay import Replay
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..reports.page import write_report
from ..reports.tables import (
    answer_notes,
    pairs_table,
    standings_csv,
    standings_table,
    undecided_notes,
    verdicts,
)
from ..workforce import Workforce
from . import units
from .audit import audit
from .plan import Plan, Unit, make_plan
from .store import FOLDER, TournamentStore, stored_replay
from .summary import Tally


@dataclass(frozen=True, repr=False)
class Tournament(Shown):
    """What `tournament` returns.

    Attributes:
        game: The game.
        summary: Every figure, as `summary.json` holds it.
        folder: Where the results are kept, if they are.
        reused: How many of the games that folder already held.

    Examples:
        >>> result = evaluation.tournament("spellbook", ["greedy", "random"], games=200)
        >>> sorted(result.standings[0]["win_rate"])
        ['high', 'low', 'value']
    """

    game: Game
    summary: dict[str, Any]
    folder: Path | None
    reused: int = 0

    @property
    def standings(self) -> list[dict[str, Any]]:
        """A row for each agent, the best first. Each figure has `value`, `low` and `high`.

        In a competitive game, `nash_weight` is the agent's plain share of the equilibrium.
        """
        return list(self.summary["standings"])

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace tournament --json` prints: the summary."""
        return dict(self.summary)

    def write_report(self, path: PathLike) -> None:
        """Write the results as one self-contained HTML page."""
        write_report(path, self.game, self.summary)

    def replay(self, row: int) -> Replay:
        """The game in one row of the results table."""
        if self.folder is None:
            raise InputError("this tournament's games were not kept: give it an `out` folder")
        return stored_replay(self.folder, row)

    def _parts(self) -> list[Part]:
        summary, game = self.summary, self.game
        parts: list[Part] = [standings_table(summary, game), *verdicts(summary, game)]
        parts += ["", pairs_table(summary), *undecided_notes([summary], game.scoring)]
        parts += answer_notes(summary)
        if self.folder is not None:
            parts.append(
                f"The report is {TournamentStore(self.folder).report}, beside the results."
            )
        return parts


def tournament(
    game: registry.GameLike,
    agents: AgentsLike,
    games: int = 20_000,
    seed: int = 0,
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: bool | str = False,
    remove_luck: bool = False,
    cross_play: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Tournament:
    """Play every seating equally often, and rate the agents.

    The answer depends neither on `workers` and `ray` nor on the order of `agents`.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agents: Specs, objects or `{label: agent}`.
        games: How many in all, rounded up so that every seating plays alike.
        seed: The same seed gives the same result.
        out: A folder for the results and a report. The same call resumes there, once it has checked
            that the rules and the agents would still play the stored games so.
        workers: How many local processes work; by default one. On Ray, the most at once.
        ray: True or a cluster's address, to play on Ray.
        remove_luck: Whether to subtract what chance was worth. It needs a race of two.
        cross_play: In a cooperative game, whether to play only the seatings of the cross-play
            table: one agent among one kind of partner.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong, or `out` holds other results.
        AgentError: If an agent raises or answers illegally. Finished games are kept.

    Examples:
        >>> result = evaluation.tournament("spellbook", ["random", "tactician"], games=2000)
        >>> [row["agent"] for row in result.standings]
        ['tactician', 'random']
    """
    game = registry.load(game, **settings)
    workforce = Workforce(workers, ray, progress)
    plan = make_plan(game, parse_agents(agents), games, seed, remove_luck, progress, cross_play)
    with _folder(out) as folder, FOLDER.claimed(folder) as stored:
        store = TournamentStore(folder)
        plan, edits = store.begin(plan, stored)
        try:
            kept = audit(plan, store, edits, workforce)
            store.describe(plan)
            reused = sum(unit.games for unit in kept)
            _play_missing(plan, store, kept, workforce)
        except AgentError as error:
            if out is not None and error.replay is not None:
                error.replay.save(store.failed_game)
                error.args = (
                    f"{error}. That game is in {store.failed_game}; finished ones are kept",
                )
            raise
        answers = store.answers(plan)
        summary = _summarise(plan, store.finish(plan, answers, join=out is not None), workforce)
        summary = with_version(summary | {"answers": as_plain(answers)})
        if out is not None:
            write_json(store.summary, summary)
            write_text(store.standings, standings_csv(summary, game))
            write_report(store.report, game, summary)
    return Tournament(game, summary, None if out is None else folder, reused)


@contextlib.contextmanager
def _folder(out: PathLike | None) -> Iterator[Path]:
    if out is not None:
        yield user_path(out)
        return
    with tempfile.TemporaryDirectory(prefix="spellrace-") as scratch:
        yield Path(scratch)


def _play_missing(
    plan: Plan, store: TournamentStore, kept: set[Unit], workforce: Workforce
) -> None:
    missing = (unit for unit in plan.units() if unit not in kept)
    done = sum(unit.games for unit in kept)
    working = workforce.run(functools.partial(units.play, plan), missing)
    with workforce.bar("playing", plan.games) as report, working as jobs:
        for unit, played in jobs:
            store.keep(plan, unit, *played)
            del played  # before the next is played
            report(done := done + unit.games)


def _summarise(
    plan: Plan, rows: Iterable[tuple[Unit, pa.Table]], workforce: Workforce
) -> dict[str, Any]:
    tally: Tally = pkgutil.resolve_name(plan.game.scoring.tally)(plan)
    done = 0
    with workforce.bar("summing up", plan.games) as report:
        for unit, table in rows:
            tally.add(unit, table)
            report(done := done + unit.games)
    return tally.summary()
