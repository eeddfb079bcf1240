"""Scoring methods on a task."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...agents.specs import AgentsLike, parse_agents
from ...agents.text.agent import check_names_differ
from ...common import limits
from ...common.errors import InputError, check_known, differences
from ...common.files import PathLike, user_path, with_version, write_json, write_text
from ...common.folders import FolderKind
from ...common.showing import Part, Shown
from ..agent_cache import AgentCache
from ..reports import benchmark_page, benchmark_tables
from ..workforce import Workforce
from . import publishing
from . import summary as summaries
from .fairness import judged
from .imported import imported_rows, published_rows, table_rows
from .measures import measure_of
from .methods import DESCRIPTION, SUMMARY, methods_of
from .store import ResultStore
from .tasks import set_up
from .working import carry_out

REPORT = "report.html"
_RESULTS = "results"
_TABLES = {"table.md": "markdown", "table.tex": "latex", "table.csv": "csv"}
_FOLDER = FolderKind(
    DESCRIPTION, "spellrace-benchmark-folder", 1, (REPORT, SUMMARY, _RESULTS, *_TABLES)
)


@dataclass(frozen=True, repr=False)
class Benchmark(Shown):
    """What `benchmark` returns.

    Attributes:
        summary: Every figure, as `summary.json` holds it.
        folder: Where the results are kept, if they are.
        reused: How many measurements that folder already held.

    Examples:
        >>> result = evaluation.benchmark("wizard_race-v1", "greedy")
        >>> round(result.methods[0]["score"]["value"], 5)
        0.49772
    """

    summary: dict[str, Any]
    folder: Path | None = None
    reused: int = 0

    @property
    def methods(self) -> list[dict[str, Any]]:
        """A row for each method: those measured here in the order given, then any others.

        Each figure has `value`, `low` and `high`.
        """
        return list(self.summary["methods"])

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace benchmark --json` prints: the summary."""
        return dict(self.summary)

    def table(self, kind: str = "markdown") -> str:
        """The table of methods, as `"markdown"`, `"latex"` or `"csv"`."""
        check_known("table", benchmark_tables.KINDS, kind)
        return benchmark_tables.KINDS[kind](self.summary)

    def write_report(self, path: PathLike) -> None:
        """Write one self-contained HTML page. It has learning curves if `out` was given."""
        benchmark_page.write_report(path, self.summary)

    def publish(self, commands: Mapping[str, str], folder: PathLike | None = None) -> Path:
        """Write rows to the task's file of published results, and return its path.

        Its other rows stay as they are.

        Args:
            commands: The methods to write, each with the command that trains and scores it.
            folder: Where `TASK.json` is, if not in the package, where `baselines` reads it.

        Raises:
            InputError: If a method was not measured here, a label or a command has an absolute
                path, or the task was changed and no `folder` is given.
        """
        return publishing.publish(
            self.summary, commands, None if folder is None else user_path(folder)
        )

    def _parts(self) -> list[Part]:
        makers = benchmark_tables.methods_table, *benchmark_tables.DETAILS
        parts: list[Part] = [table for make in makers if (table := make(self.summary))]
        if self.folder is not None:
            parts.append(f"The report is {self.folder / REPORT}, beside {', '.join(_TABLES)}.")
        return parts


def benchmark(
    task: str,
    agents: AgentsLike = (),
    *,
    baselines: bool = False,
    out: PathLike | None = None,
    validation: bool = False,
    bounds: bool = False,
    games: int | None = None,
    workers: int | None = None,
    ray: bool | str = False,
    progress: bool = True,
    **settings: Any,
) -> Benchmark:
    """Score methods on a versioned task, with intervals over their seeds.

    The answer depends neither on `workers` and `ray` nor on which other methods are scored.

    Args:
        task: Its name, such as `"alfea_strangers-v2"`.
        agents: Specs, objects or `{label: agent}`. A folder from `train --seeds` is one method, and
            so is a list of agents under one label. A results folder or its `summary.json` adds
            its rows, which are not measured again.
        baselines: Whether to add the task's published rows. No games are played for them.
        out: A folder for the tables, and a report with learning curves. Whatever it already holds
            of the same agents is not measured again.
        validation: Whether to use the strangers or boards that are for tuning, not the test set.
        bounds: In `spellbook-v1`, whether to add both bounds on each agent's best response. That
            takes a few minutes for each.
        games: How many to play with each kind of co-player, if not the task's own number.
        workers: How many local processes work; by default one. On Ray, the most at once.
        ray: True or a cluster's address, to work on Ray.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change. As with `games`, the result is then marked as no
            standard score.

    Raises:
        InputError: If an argument is wrong, `out` holds something else, it would have to hold
            two `TextAgent`s of one name, or added rows are of another task, games or settings.
        AgentError: If an agent raises or answers illegally. Finished work is kept.
        NoExactAnswerError: If the task is exact, and an agent has memory or hidden randomness.

    Examples:
        >>> result = evaluation.benchmark("alfea_team-v1", ["polite", "greedy"], games=2000)
        >>> round(result.methods[0]["beats"]["greedy"], 2)
        1.0
    """
    workforce = Workforce(workers, ray, progress)
    setup = set_up(task, games, validation, bounds, settings)
    measure, cache = measure_of(setup), AgentCache(setup.game)
    published = published_rows(setup) if baselines else []  # before any model is loaded
    methods, entries = methods_of(parse_agents(agents), cache, bool(setup.other_boards))
    folder = None if out is None else user_path(out)
    imported = imported_rows(entries, published, setup, folder)
    count, most = len(methods) + len(imported), limits.TOURNAMENT_AGENTS.most
    if not 1 <= count <= most:
        cure = ": name an agent, or pass --baselines" * (not count)
        raise InputError(f"a benchmark takes 1 to {most} methods, not {count}{cure}")
    if out is not None:
        objects = (seed for seeds in methods.values() for seed in seeds if not seed.text)
        check_names_differ(cache.fingerprint(seed).agent for seed in objects)
    judgements = {label: judged(measure, label, seeds, cache) for label, seeds in methods.items()}
    jobs = summaries.jobs_of(measure, methods, cache, curves=folder is not None)
    with _FOLDER.claimed(folder) if folder else contextlib.nullcontext() as stored:
        if folder:
            _begin(folder, stored, {"task": setup.name, "changes": setup.changes})
        store = ResultStore(folder / _RESULTS, setup.payoff, cache) if folder and jobs else None
        found, reused = carry_out(setup.payoff, cache, jobs, store, workforce)
        summary = summaries.summarise(measure, methods, judgements, found)
        summary = with_version(summary | {"methods": table_rows(summary["methods"], imported)})
        result = Benchmark(summary, folder, reused)
        if folder:
            write_json(folder / SUMMARY, summary)
            for name, kind in _TABLES.items():
                write_text(folder / name, result.table(kind))
            result.write_report(folder / REPORT)
    return result


def _begin(folder: Path, stored: dict[str, Any] | None, identity: dict[str, Any]) -> None:
    if stored is None:
        _FOLDER.describe(folder, identity)
    elif changed := differences({name: stored.get(name) for name in identity}, identity):
        raise InputError(f"{folder} holds another benchmark: {changed[0]}. {_FOLDER.cure}")
