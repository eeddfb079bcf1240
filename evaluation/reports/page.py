"""A tournament as one self-contained HTML page."""

import json
from pathlib import Path
from typing import Any

from ...common.files import PathLike, write_text
from ...envs.engine.game import Game
from ...envs.traits.counts import counts_of
from ..statistics import Estimate
from .tables import Summary, pair_figures, pairs_table, standings_table, verdicts

_TEMPLATE = Path(__file__).with_name("page.html")


def write_report(path: PathLike, game: Game, summary: Summary) -> None:
    import jinja2

    from . import charts

    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    counted = [
        count for count in counts_of(game) if count.name != "spells" or game.name == "spellbook"
    ]
    page = pages.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        game=game,
        summary=summary,
        standings=standings_table(summary),
        whiskers=_whiskers(game, summary),
        verdicts=verdicts(summary),
        pairs_title=pairs_table(summary).title,
        heat=_heat_map(game, summary),
        per_game=[
            (meaning, Estimate(**summary["per_game"][name]).plain(2)) for name, meaning in counted
        ],
        cut_off=Estimate(**summary["cut_off"]).percent(),
        by_seat=[Estimate(**seat).percent() for seat in summary["by_seat"]],
        seat_chart=charts.seat_chart(game, summary),
        length_chart=charts.length_chart(summary),
        landing_chart=None if game.team_game else charts.landing_chart(game, summary),
        settings={name: json.dumps(value) for name, value in summary["settings"].items()},
    )
    write_text(path, page)


def _whiskers(game: Game, summary: Summary) -> list[dict[str, float]]:
    """The figure that ranks the agents, with its interval, in percent of a common axis."""
    figures = [row["mean_return" if game.team_game else "win_rate"] for row in summary["standings"]]
    low, high = min(one["low"] for one in figures), max(one["high"] for one in figures)
    span = (high - low) or 1
    return [{key: 4 + 92 * (at - low) / span for key, at in one.items()} for one in figures]


def _heat_map(game: Game, summary: Summary) -> dict[str, list[dict[str, Any] | None]]:
    from matplotlib import colormaps, colors

    pairs = pair_figures(summary)
    values = [cell["value"] for row in pairs.values() for cell in row.values()]
    reach = max([0.05, *(abs(value - 0.5) for value in values)])
    ends = (0, max([0.05, *values])) if game.team_game else (0.5 - reach, 0.5 + reach)
    scale, palette = colors.Normalize(*ends), colormaps["Blues" if game.team_game else "RdBu"]

    def cell(figure: dict[str, float]) -> dict[str, Any]:
        # The ends of the palette are too dark to read black text on.
        shade = 0.6 * scale(figure["value"]) + (0.02 if game.team_game else 0.2)
        value, interval = Estimate(**figure).percent().split(" ", 1)
        return {
            "value": value,
            "interval": interval.strip("()"),
            "colour": colors.to_hex(palette(shade)),
        }

    return {
        label: [cell(row[other]) if other in row else None for other in pairs]
        for label, row in pairs.items()
    }
