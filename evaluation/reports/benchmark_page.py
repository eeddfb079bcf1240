"""A benchmark as one self-contained HTML page."""

from typing import Any

from ...common.files import PathLike
from .benchmark_tables import beats_table, cautions, co_players_table, figure_text, methods_table
from .pages import whiskers, write_page
from .tables import Summary


def write_report(path: PathLike, summary: Summary) -> None:
    from . import charts

    rows = summary["methods"]
    drawn = [(row, charts.line_style(at)) for at, row in enumerate(_with_curves(rows))]
    write_page(
        path,
        "benchmark.html",
        summary={"boards": {}} | summary,
        methods=methods_table(summary),
        whiskers=whiskers([row["score"] for row in rows]),
        cautions=cautions(summary),
        tables=[table for table in (beats_table(summary), co_players_table(summary)) if table],
        curves=drawn and charts.curve_chart(summary, drawn),
        legend=[(row["method"], style) for row, style in drawn],
        figure_text=figure_text,
    )


def _with_curves(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [row for row in rows if row["curve"]]
