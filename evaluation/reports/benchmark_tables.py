"""A benchmark's summary as tables: for the terminal, the report and a paper."""

import csv
import io
from collections.abc import Callable
from typing import Any

from ...common.showing import TextTable
from ..statistics import Estimate
from . import text_tables
from .tables import Summary


def methods_table(summary: Summary) -> TextTable:
    rows, names = summary["methods"], _column_names(summary)
    digits = _digits(summary)
    trained = any(row["steps"] is not None for row in rows)
    several = any(len(row["seeds"]) > 1 for row in rows)

    def cells(row: dict[str, Any]) -> list[str]:
        figures = [row["score"], *[row["iqm"]] * several, *map(row["columns"].get, names)]
        texts = [figure_text(figure, digits) for figure in figures]
        return [row["method"], str(len(row["seeds"])), *[_steps_text(row)] * trained, *texts]

    columns = [name.replace("_", "-" if name.endswith("play") else " ") for name in names]
    header = ["method", "seeds", *["steps"] * trained, "score", *["IQM"] * several, *columns]
    title = f"{summary['task']}: {summary['score_is']}. Ranges are 95% intervals."
    return TextTable(" ".join([title, *cautions(summary)]), header, [cells(row) for row in rows])


def company_table(summary: Summary) -> TextTable | None:
    rows = summary["methods"]
    if not rows[0]["by_company"]:
        return None
    return TextTable(
        "The score with each kind of company",
        ["", *(row["method"] for row in rows)],
        [
            [name, *(figure_text(row["by_company"][name]["score"], 2) for row in rows)]
            for name in rows[0]["by_company"]
        ],
    )


def beats_table(summary: Summary) -> TextTable | None:
    rows = summary["methods"]
    labels = [row["method"] for row in rows]
    if len(rows) < 2:
        return None
    return TextTable(
        "The chance that a seed of the row's method beats a seed of the column's",
        ["", *labels],
        [
            [
                row["method"],
                *(f"{row['beats'][at]:.0%}" if at in row["beats"] else "" for at in labels),
            ]
            for row in rows
        ],
    )


def cautions(summary: Summary) -> list[str]:
    """What a reader of the table must know."""
    rows, said = summary["methods"], []
    if summary["changes"]:
        said.append(f"These are no standard scores: they use {' and '.join(summary['changes'])}.")
    if summary["games"] and any(len(row["seeds"]) == 1 for row in rows):
        said.append("With one seed, an interval allows only for the luck of the games.")
    if any(row["population_steps"] for row in rows):
        said.append("Steps after a plus sign trained its population.")
    if any(row["over_budget"] for row in rows):
        said.append(
            f"A star marks more training than the budget of {_millions(summary['budget'])} steps."
        )
    return said


def figure_text(figure: dict[str, float] | None, digits: int = 3) -> str:
    if figure is None:
        return ""
    exact = figure["low"] == figure["high"]
    return f"{figure['value']:.{digits}f}" if exact else Estimate(**figure).plain(digits)


def as_markdown(summary: Summary) -> str:
    table = methods_table(summary)
    return f"{text_tables.markdown(table)}\n{text_tables.markdown_text(table.title)}\n"


def as_latex(summary: Summary) -> str:
    return text_tables.latex(methods_table(summary))


def as_csv(summary: Summary) -> str:
    names, text = ["score", "iqm", *_column_names(summary)], io.StringIO()
    writer, ends = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC), ("value", "low", "high")
    figures = [f"{name}_{end}".removesuffix("_value") for name in names for end in ends]
    facts = ["method", "seeds", "steps", "population_steps"]
    writer.writerow([*facts, *figures, "task", "standard", "format_version"])
    for row in summary["methods"]:
        found = row | row["columns"]
        writer.writerow(
            [
                text_tables.spreadsheet_text(row["method"]),
                len(row["seeds"]),
                row["steps"],
                row["population_steps"],
                *(found.get(name, {}).get(end) for name in names for end in ends),
                summary["task"],
                int(summary["standard"]),
                summary["version"],
            ]
        )
    return text.getvalue()


KINDS: dict[str, Callable[[Summary], str]] = {
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}


def _column_names(summary: Summary) -> list[str]:
    return list(dict.fromkeys(name for row in summary["methods"] for name in row["columns"]))


def _digits(summary: Summary) -> int:
    return 3 if summary["games"] else 5


def _steps_text(row: dict[str, Any]) -> str:
    if row["steps"] is None:
        return ""
    more = f" + {_millions(row['population_steps'])}" * bool(row["population_steps"])
    return _millions(row["steps"]) + "*" * bool(row["over_budget"]) + more


def _millions(steps: int) -> str:
    return f"{steps / 1e6:,.1f}M".replace(".0M", "M") if steps >= 1e6 else f"{steps:,}"
