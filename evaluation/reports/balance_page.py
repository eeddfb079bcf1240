"""What `balance` found, as a folder: one self-contained HTML page, a picture, JSON and CSV."""

from pathlib import Path

from ...common.files import write_bytes, write_text
from ...common.folders import FolderKind
from ...common.showing import Picture
from ...envs.engine.game import Game
from . import balance_tables as tables
from .pages import write_page
from .tables import Summary

REPORT, _CSV, _PICTURE = "report.html", "balance.csv", "picture.png"
FOLDER = FolderKind("balance.json", "spellrace-balance", 1, (REPORT, _CSV, _PICTURE), 2**28)


def picture(game: Game, summary: Summary) -> Picture:
    """A sweep's chart, or else the board with what each piece is worth."""
    from ...envs.display.notebook import board_picture
    from . import sweep_charts

    if tables.is_sweep(summary):
        return sweep_charts.together(game, summary)
    worths = [worth for worth in summary["boards"][0]["worths"] if worth["gain_when_met"]]
    notes = {worth["place"]: f"{100 * worth['gain_when_met']['value']:+z.1f}" for worth in worths}
    unit = tables.worth_unit(summary)
    caption = f"Each figure is the {unit} that whoever meets the event or card gains."
    return board_picture(game, notes, caption * bool(notes))


def write_all(folder: Path, game: Game, summary: Summary) -> None:
    from . import charts, sweep_charts

    FOLDER.describe(folder, summary)
    write_text(folder / _CSV, tables.figures_csv(game, summary))
    drawn, sweep, (first, *_) = picture(game, summary), tables.is_sweep(summary), summary["boards"]
    write_bytes(folder / _PICTURE, drawn.png)
    write_page(
        folder / REPORT,
        "balance.html",
        game=game,
        summary=summary,
        heading=tables.heading(game, summary),
        findings=[tables.skill_note(game, summary)] if sweep else tables.findings(game, first),
        cautions=tables.cautions(game, summary),
        sweep=sweep and tables.sweep_table(game, summary),
        charts=sweep and sweep_charts.apart(game, summary),
        board=not sweep and drawn,
        lengths=not sweep and charts.length_chart(first),
        halves=[] if sweep else [tables.seats_table(game, first), tables.counts_table(game, first)],
        worths=[tables.worths_table(game, row) for row in summary["boards"] if row["worths"]],
        worth_note=tables.worth_note(summary),
    )
