"""What came of a study: its tables, and the folder that holds them with all the data."""

import collections
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common.files import MADE_WITH, PathLike, scratch_beside, user_path, write_text, writing_to
from ...common.folders import FolderKind
from ...common.showing import Part, Shown, TextTable
from ...evaluation.reports.pages import write_page
from ...evaluation.reports.text_tables import csv_text, markdown, markdown_text
from ...evaluation.statistics import Estimate
from ..store import Database
from .charts import charts_of
from .figures import figure_rows
from .records import PEOPLE, SCRIPTS, Records, Row, asked, read_records
from .trajectories import write_trajectories

_SHEETS = ("figures", "participants", "answers", "games", "decisions")
_TRAJECTORIES = {PEOPLE: "trajectories.npz", SCRIPTS: "scripted_trajectories.npz"}
_FILES = ("report.html", "tables.md", *_TRAJECTORIES.values(), *(f"{one}.csv" for one in _SHEETS))
FOLDER = FolderKind("study.json", "spellrace-study-results", 1, _FILES)

_WHOSE = {PEOPLE: "People", SCRIPTS: "Scripts, not people"}
_METHOD = (
    "Each figure is a mean over the participants who finished, with Student's 95% interval, cut to "
    "the figure's range. A participant counts once, by their own mean, or for seconds their "
    "median. Each order counts equally, however many finished it. There is no interval where all "
    "are alike. Where an order is missing, a condition has no interval and no difference is given. "
    "Practice is left out, and so are moves that left no choice. A hint counts once it is asked "
    "for. A choice's cost is the chance of winning, or with stakes the return, that it gave away "
    "against the choice of {adviser}. It supposes that this agent plays on in every seat, so it "
    "fits best the conditions whose partners play like it."
)


@dataclass(frozen=True, repr=False)
class StudyResult(Shown):
    records: Records
    figures: list[Row]
    deleted: int  # participants, of whom nothing else is known

    def to_dict(self) -> dict[str, Any]:
        study = self.records.study
        counts = {whose: self._counts(whose) for whose in _WHOSE}
        described = {"title": study.title, **study.board.identity()}
        orders = {whose: self._finishers(whose) for whose in _WHOSE}
        described |= {"participants": counts, "finishers": orders, "deleted": self.deleted}
        return described | {"figures": self.figures}

    def headcounts(self) -> list[str]:
        found = []
        for whose, name in _WHOSE.items():
            if (counts := self._counts(whose))["began"] or whose == PEOPLE:
                found.append(f"{name}: {counts['began']} began, and {counts['finished']} finished.")
            if counts["finished"] and not all(self._finishers(whose).values()):
                found[-1] += " Not every order has a finisher, so no conditions are compared."
        if self.deleted:
            found.append(f"Withdrawn or deleted, and counted nowhere else: {self.deleted}.")
        return found

    def method(self) -> str:
        advisers = (one["adviser"] for one in self.records.decisions)
        return _METHOD.format(adviser=next(advisers, "the adviser"))

    def tables(self) -> list[TextTable]:
        found = []
        for whose, name in _WHOSE.items():
            own = [row for row in self.figures if row["played_by"] == whose]
            orders = [[order, str(count)] for order, count in self._finishers(whose).items()]
            found += [
                TextTable(
                    f"{name}: finishers by order", ["order", "finished"], orders if own else []
                ),
                self._stops(f"{name}: who has not finished", whose),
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

    def _finishers(self, whose: str) -> dict[str, int]:
        return {order: len(own) for order, own in self.records.finishers(whose).items()}

    def _stops(self, title: str, whose: str) -> TextTable:
        stopped = collections.defaultdict(list)
        for one in self.records.participants:
            if one["played_by"] == whose and not one["finished"]:
                stopped[one["step"], one["stopped_at"], one["stopped_in"]].append(
                    one["participant"]
                )
        rows = [
            [f"{step}. {words}", condition, str(len(numbers)), ", ".join(map(str, numbers))]
            for (step, words, condition), numbers in sorted(stopped.items())
        ]
        return TextTable(title, ["stopped at step", "condition", "how many", "their numbers"], rows)

    def _tally(self, title: str, whose: str) -> TextTable:
        picks = {one.name for one in self.records.study.questions if one.kind == "choice"}
        pickers = collections.defaultdict(set)
        for one in self.records.answers:
            if one["question"] in picks:
                pickers[asked(one), one["condition"], one["unblinded"]].add(one["participant"])
        rows, finishers = [], self.records.finishers(whose).values()
        for picked, numbers in sorted(pickers.items()):
            if any(counts := [len(numbers.intersection(own)) for own in finishers]):
                rows.append([*picked, str(sum(counts)), " + ".join(map(str, counts))])
        header = ["question", "condition", "answer", "participants", "from each order"]
        return TextTable(title, header, rows)


def analyse(store: Database, out: PathLike | None, workers: int | None = None) -> StudyResult:
    """Whoever withdraws before the files take their places is left out."""
    with contextlib.nullcontext() if out is None else FOLDER.claimed(user_path(out)):
        records = read_records(store, workers)
        while True:
            deleted = store.count_deleted()
            records = records.only_of(set(store.participant_numbers()))
            result = StudyResult(records, figure_rows(records), deleted)
            if out is None:
                return result
            with _drafted(user_path(out), result) as draft, store.writing(flush=False):
                if store.count_deleted() == deleted:
                    _put_in_place(draft)
                    return result


def _table(title: str, figures: list[Row]) -> TextTable:
    cells = collections.defaultdict[str, dict[str, str]](dict)
    for row in figures:
        column = f"{row['condition']} minus {row['minus']}" if row["minus"] else row["condition"]
        alone, interval = f"{row['value']:.3f}", (row["value"], row["low"], row["high"])
        text = alone if row["low"] is None else Estimate(*interval).plain()
        cells[row["measure"]][column or "asked once"] = text
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    most_first = sorted(figures, key=lambda row: -row["participants"])
    counts = {row["measure"]: row["participants"] for row in most_first}  # so each has its fewest
    rows = [
        [name, *(row.get(column, "") for column in columns), str(counts[name])]
        for name, row in cells.items()
    ]
    return TextTable(title, ["measure", *columns, "participants"], rows)


@contextlib.contextmanager
def _drafted(folder: Path, result: StudyResult) -> Iterator[Path]:
    """All the files in a hidden folder, as private as the store."""
    with writing_to(folder), scratch_beside(folder / "results") as draft:
        draft.mkdir(0o700)
        _write(draft, result)
        for file in draft.iterdir():
            file.chmod(0o600)
        yield draft


def _put_in_place(draft: Path) -> None:
    """All old files leave before any new one comes, and an error puts them back.

    The description leaves last and comes first, as a folder is refused without it.
    """
    folder, names = draft.parent, (FOLDER.description, *_FILES)
    moves = [(folder / name, draft / f"old {name}") for name in reversed(names)]
    moves += [(draft / name, folder / name) for name in names]
    with contextlib.ExitStack() as undoing:
        for source, target in moves:
            if source.is_file():
                source.replace(target)
                undoing.callback(target.replace, source)
        undoing.pop_all()


def _write(folder: Path, result: StudyResult) -> None:
    records, tables = result.records, result.tables()
    FOLDER.describe(folder, result.to_dict())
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
    write_text(folder / "tables.md", "\n".join([*titled, f"{MADE_WITH}\n"]))
    described = {
        "study": records.study,
        "headcounts": result.headcounts(),
        "method": result.method(),
        "charts": {
            name: charts_of(records, result.figures, whose) for whose, name in _WHOSE.items()
        },
    }
    write_page(folder / "report.html", "study.html", tables=tables, **described)
