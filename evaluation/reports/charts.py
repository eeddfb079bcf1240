"""The report's charts, as SVG images. No name that a user gave goes into them."""

import base64
import io
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ...envs.engine.game import Game
from ...envs.traits.counts import Landings
from ..statistics import Estimate
from .tables import columns_of

_BLUE, _ORANGE, _GREY = "#3572b0", "#d9822b", "#5b6470"
_MOST_BARS = 60
_LINE_COLOURS = (_BLUE, _ORANGE, "#1b9e77", "#b5368a", _GREY, "#8c6d1f", "#56b4e9")
_DASHES = ((), (8, 4), (3, 3), (10, 3, 3, 3))


class LineStyle(NamedTuple):
    colour: str
    dashes: tuple[int, ...]


def line_style(number: int) -> LineStyle:
    """Neighbours differ in dashes too, for those who cannot tell the colours apart."""
    return LineStyle(_LINE_COLOURS[number % len(_LINE_COLOURS)], _DASHES[number % len(_DASHES)])


def curve_chart(summary: dict[str, Any], drawn: list[tuple[dict[str, Any], LineStyle]]) -> str:
    figure, axes = new_figure(9.2, 4.2)
    for row, style in drawn:
        steps, seeds = ([point[key] for point in row["curve"]] for key in ("steps", "seeds"))
        axes.plot(steps, seeds, color=style.colour, linewidth=0.5, alpha=0.45)
        draw_line(axes, steps, row["curve"], style)
    partners = ", with those of its partners" * summary.get("budget_counts_partners", False)
    axes.set(xlabel=f"training steps{partners}", ylabel=summary["curve_is"])
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.grid(alpha=0.25)
    return as_uri(figure)


def by_game_chart(drawn: list[tuple[dict[str, Any], LineStyle]]) -> str:
    figure = Figure(figsize=(9.2, 4.2), layout="constrained")
    panels = {"": "alone and as a pair", "_alone": "alone"}
    for axes, (ending, title) in zip(
        figure.subplots(1, 2, sharey=True), panels.items(), strict=True
    ):
        games = range(1, len(drawn[0][0]["by_game"]) + 1)
        for (row, style), place in zip(
            drawn, np.linspace(-0.9, 0.1, len(drawn) + 2)[1:], strict=False
        ):
            draw_line(axes, games, row[f"by_game{ending}"], style)
            value, low, high = (row[f"forgetting{ending}"][key] for key in Estimate._fields)
            axes.errorbar(
                place, value, [[value - low], [high - value]], fmt="s", ms=4, color=style.colour
            )
        axes.set_xticks([-0.4, *games], ["forgetting", *map(str, games)])
        axes.set(title=title, xlabel="game of the series", ylabel="" if ending else "score")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25, axis="y")
    return as_uri(figure)


def draw_line(
    axes: Axes, places: Any, figures: list[dict[str, float]], style: LineStyle, label: str = ""
) -> None:
    value, low, high = ([one[key] for one in figures] for key in Estimate._fields)
    pattern = [length / 2 for length in style.dashes]
    axes.plot(places, value, "o-", color=style.colour, lw=2, dashes=pattern, ms=3, label=label)
    axes.fill_between(places, low, high, color=style.colour, alpha=0.15, linewidth=0)


def seat_figure(game: Game, summary: dict[str, Any]) -> str:
    wins = columns_of(summary, game).get("win_rate", game.scoring.wins_word)
    return game.counts.prize_column or wins


def seat_chart(game: Game, summary: dict[str, Any]) -> str:
    figure, axes = new_figure(4.4)
    seats = range(game.num_players)
    _bars(axes, seats, summary["by_seat"], _BLUE)
    axes.axhline(np.mean([seat["value"] for seat in summary["by_seat"]]), color=_GREY, ls=":")
    axes.set(xticks=seats, xlabel="seat", ylabel=seat_figure(game, summary))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return as_uri(figure)


def length_chart(summary: dict[str, Any]) -> str:
    figure, axes = new_figure(4.4)
    turns, games = np.array(summary["games_by_turns"]).T
    width = -(-(turns.max() - turns.min() + 1) // _MOST_BARS)
    edges = np.arange(turns.min() - width, turns.max() + 2 * width + 1, width) - 0.5
    axes.hist(turns, edges.tolist(), weights=games / games.sum(), color=_BLUE, rwidth=0.9)
    axes.set(xlabel="turns in a game", ylabel="share of games")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return as_uri(figure)


def landing_chart(board: Landings, summary: dict[str, Any]) -> str:
    figure, axes = new_figure(9.2, 3.6)
    landings, plain = dict(enumerate(summary[board.name], start=1)), f"plain {board.place}"
    for label, colour, hatch in ((plain, _BLUE, ""), (board.feature, _ORANGE, "////")):
        if places := [place for place in landings if (place in board.special) == bool(hatch)]:
            heights = [landings[place] for place in places]
            _bars(axes, places, heights, colour, label=label, hatch=hatch, edgecolor="white", lw=0)
    size = min(8, 560 / board.places + 3)
    for place, name in board.special.items():
        top = place, landings[place]["high"]
        axes.annotate(
            name, top, (0, 3), textcoords="offset points", rotation=90, ha="center", size=size
        )
    axes.margins(y=0.3)
    axes.set(xlabel=board.place, ylabel=f"{board.name} a game", xlim=(0, board.places + 1))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return as_uri(figure)


def new_figure(width: float, height: float = 2.8) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _bars(
    axes: Axes, places: Any, figures: list[dict[str, float]], colour: str, **style: Any
) -> None:
    value, low, high = (np.array([one[key] for one in figures]) for key in ("value", "low", "high"))
    errors = [value - low, high - value]
    axes.bar(places, value, color=colour, yerr=errors, error_kw={"elinewidth": 1}, **style)


def as_uri(figure: Figure) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "spellrace"}):  # the same bytes every time
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
