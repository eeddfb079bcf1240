"""What came of a study: its tables, and the folder that holds them with all the data."""

import collections
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common.files import PathLike, user_path, write_text
from ...common.folders import FolderKind
from ...common.showing import Part, Shown, TextTable
from ...evaluation.reports.pages import write_page
from ...evaluation.reports.text_tables import csv_text, markdown, markdown_text
from ...evaluation.statistics import Estimate
from ..store import Store
from .figures import figure_rows
from .records import PEOPLE, SCRIPTS, Records, Row, read_records
from .trajectories import write_trajectories

_SHEETS = ("figures", "participants", "answers", "games", "decisions")
_TRAJECTORIES = {PEOPLE: "trajectories.npz", SCRIPTS: "scripted_trajectories.npz"}
_FILES = ("report.html", "tables.md", *_TRAJECTORIES.values(), *(f"{one}.csv" for one in _SHEETS))
FOLDER = FolderKind("study.json", "spellrace-study-results", 1, _FILES)

_WHOSE = {PEOPLE: "People", SCRIPTS: "Scripts, not people"}
_METHOD = (
    "Each figure is the mean over the participants who finished, with Student's 95% interval, cut "
    "to the figure's range. Each counts once, by their own mean, or for seconds their median. "
    "There is no interval where all are alike. Practice is left out. A choice's cost is the chance "
    "of winning, or with stakes the return, that it gave away against the choice of {adviser}."
)


@dataclass(frozen=True, repr=False)
class StudyResult(Shown):
    records: Records
    figures: list[Row]

    def to_dict(self) -> dict[str, Any]:
        study = self.records.study
        counts = {whose: self._counts(whose) for whose in _WHOSE}
        described = {"title": study.title, **study.board.identity()}
        return described | {"participants": counts, "figures": self.figures}

    def headcounts(self) -> list[str]:
        return [
            f"{name}: {counts['began']} began, and {counts['finished']} finished."
            for whose, name in _WHOSE.items()
            if (counts := self._counts(whose))["began"] or whose == PEOPLE
        ]

    def method(self) -> str:
        advisers = (one["adviser"] for one in self.records.decisions)
        return _METHOD.format(adviser=next(advisers, "the adviser"))

    def tables(self) -> list[TextTable]:
        found = []
        for whose, name in _WHOSE.items():
            own = [row for row in self.figures if row["played_by"] == whose]
            found += [
                _table(f"{name}: by condition", [row for row in own if not row["minus"]]),
                _table(f"{name}: differences", [row for row in own if row["minus"]]),
                self._tally(f"{name}: answers picked", whose),
            ]
        return [table for table in found if table.rows]

    def _parts(self) -> list[Part]:
        return [self.records.study.title, *self.headcounts(), "", *self.tables(), self.method()]

    def _counts(self, whose: str) -> dict[str, int]:
        own = [one["finished"] for one in self.records.participants if one["played_by"] == whose]
        return {"began": len(own), "finished": sum(own)}

    def _tally(self, title: str, whose: str) -> TextTable:
        picks = {one.name for one in self.records.study.questions if one.kind == "choice"}
        finished = {one["participant"] for one in self.records.participants if one["finished"]}
        counts = collections.Counter(
            (one["question"], one["condition"], one["answer"])
            for one in self.records.answers
            if one["played_by"] == whose and one["question"] in picks
            if one["participant"] in finished
        )
        rows = [[*picked, str(count)] for picked, count in sorted(counts.items())]
        return TextTable(title, ["question", "condition", "answer", "participants"], rows)


def analyse(store: Store, out: PathLike | None, workers: int | None = None) -> StudyResult:
    with contextlib.nullcontext() if out is None else FOLDER.claimed(user_path(out)):
        records = read_records(store, workers)
        result = StudyResult(records, figure_rows(records))
        if out is not None:
            _write(user_path(out), result)
    return result


def _table(title: str, figures: list[Row]) -> TextTable:
    cells = collections.defaultdict[str, dict[str, str]](dict)
    for row in figures:
        column = f"{row['condition']} minus {row['minus']}" if row["minus"] else row["condition"]
        alone, interval = f"{row['value']:.3f}", (row["value"], row["low"], row["high"])
        text = alone if row["low"] is None else Estimate(*interval).plain()
        cells[row["measure"]][column or "asked once"] = text
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    counts = {row["measure"]: row["participants"] for row in sorted(figures, key=_most_first)}
    rows = [
        [name, *(row.get(column, "") for column in columns), str(counts[name])]
        for name, row in cells.items()
    ]
    return TextTable(title, ["measure", *columns, "participants"], rows)


def _most_first(figure: Row) -> int:
    """So that a row states the fewest that any of its figures has."""
    return -int(figure["participants"])


def _write(folder: Path, result: StudyResult) -> None:
    records, tables = result.records, result.tables()
    FOLDER.describe(folder, result.to_dict())
    for name in _FILES:  # they may hold someone who has since been deleted
        (folder / name).unlink(missing_ok=True)
    games = [game.row for game in records.games]
    sheets = result.figures, records.participants, records.answers, games, records.decisions
    for name, rows in zip(_SHEETS, sheets, strict=True):
        if rows:
            write_text(folder / f"{name}.csv", csv_text(rows))
    for whose, name in _TRAJECTORIES.items():
        own = [game for game in records.games if game.row["played_by"] == whose]
        if kept := [game for game in own if game.row["over"] and not game.row["practice"]]:
            write_trajectories(folder / name, kept, whose)
    titled = (f"## {markdown_text(table.title)}\n\n{markdown(table)}" for table in tables)
    write_text(folder / "tables.md", "\n".join(titled))
    described = {
        "study": records.study,
        "headcounts": result.headcounts(),
        "method": result.method(),
    }
    write_page(folder / "report.html", "study.html", tables=tables, **described)
