"""A tournament as one self-contained HTML page."""

import json
from typing import Any

from ...common.files import PathLike
from ...common.showing import Picture
from ...envs.engine.game import Game
from ..statistics import Estimate
from .pages import whiskers, write_page
from .tables import (
    Summary,
    answer_notes,
    pair_figures,
    pair_text,
    pairs_table,
    standings_table,
    undecided_notes,
    verdicts,
)


def write_report(path: PathLike, game: Game, summary: Summary) -> None:
    from . import charts

    counted, landings = [count for count in game.counts.named if count.shown], game.counts.landings
    write_page(
        path,
        "page.html",
        game=game,
        summary=summary,
        standings=standings_table(summary, game),
        board=_board(game, summary),
        whiskers=whiskers([row[summary["ranked_by"]] for row in summary["standings"]]),
        verdicts=[
            *verdicts(summary, game),
            *answer_notes(summary),
            *undecided_notes([summary], game.scoring),
        ],
        pairs_title=pairs_table(summary).title,
        heat=_heat_map(game, summary),
        per_game=[
            (one.meaning, Estimate(**summary["per_game"][one.name]).plain(2)) for one in counted
        ],
        cut_off=Estimate(**summary["cut_off"]).percent(),
        by_seat=[Estimate(**seat).percent() for seat in summary["by_seat"]],
        seat_chart=charts.seat_chart(game, summary),
        length_chart=charts.length_chart(summary),
        seat_figure=charts.seat_figure(game, summary),
        landings=landings,
        landing_chart=landings and charts.landing_chart(landings, summary),
        settings={name: json.dumps(value) for name, value in summary["settings"].items()},
    )


def _board(game: Game, summary: Summary) -> Picture:
    from ...envs.display.notebook import board_picture

    if not (board := game.counts.landings):
        return board_picture(game, {}, "")
    notes: dict[int | str, str] = {
        place: f"{summary[board.name][place - 1]['value']:.2f}" for place in board.special
    }
    caption = f"Each figure is how often that {board.place} is landed on in a game."
    return board_picture(game, notes, caption * bool(notes))


def _heat_map(game: Game, summary: Summary) -> dict[str, list[dict[str, Any] | None]]:
    from matplotlib import colormaps, colors

    pairs = pair_figures(summary)
    values = [cell["value"] for row in pairs.values() for cell in row.values()]
    # The ends of the palettes are too dark to read black text on.
    if (even := game.scoring.even_share) is None:
        ends, palette, lightest = (0.0, max([0.05, *values])), colormaps["Blues"], 0.02
    else:
        even = sum(values) / len(values) if summary.get("stakes") else even
        reach = max([0.05, *(abs(value - even) for value in values)])
        ends, palette, lightest = (even - reach, even + reach), colormaps["RdBu"], 0.2
    scale = colors.Normalize(*ends)

    def cell(figure: dict[str, float]) -> dict[str, Any]:
        shade = 0.6 * scale(figure["value"]) + lightest
        value, interval = pair_text(summary, figure).split(" ", 1)
        return {
            "value": value,
            "interval": interval.strip("()"),
            "colour": colors.to_hex(palette(shade)),
        }

    return {
        label: [cell(row[other]) if other in row else None for other in pairs]
        for label, row in pairs.items()
    }
