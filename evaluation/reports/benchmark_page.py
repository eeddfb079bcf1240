"""A benchmark as one self-contained HTML page."""

from ...common.files import PathLike
from .benchmark_tables import (
    DETAILS,
    cautions,
    figure_text,
    is_of_puzzles,
    marked_name,
    methods_table,
)
from .pages import whiskers, write_page
from .tables import Summary


def write_report(path: PathLike, summary: Summary) -> None:
    from . import charts

    rows = summary["methods"]
    styled = [(row, charts.line_style(at)) for at, row in enumerate(rows)]
    drawn = [(row, style) for row, style in styled if row["curve"]]
    write_page(
        path,
        "benchmark.html",
        summary={"boards": {}} | summary,
        methods=methods_table(summary),
        whiskers=whiskers([row["score"] for row in rows]),
        cautions=cautions(summary),
        tables=[table for make in DETAILS if (table := make(summary))],
        by_game="by_game" in rows[0] and charts.by_game_chart(styled),
        curves=drawn and charts.curve_chart(summary, drawn),
        of_puzzles=is_of_puzzles(summary),
        styled=styled,
        drawn=drawn,
        figure_text=figure_text,
        marked_name=marked_name,
    )
