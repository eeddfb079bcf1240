"""A sweep's charts: a figure against the first setting, in a line for each of the second."""

import io
import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from ...common.showing import Picture
from ...envs.engine.game import Game
from .balance_tables import SweepColumn, sweep_columns
from .charts import as_uri, line_style, new_figure
from .tables import Summary

_MOST_TICKS, _ROOM_FOR_LETTERS, _LEGEND_COLUMNS = 10, 36, 4


def apart(game: Game, summary: Summary) -> dict[str, str]:
    """An SVG image for each column, by its name."""
    images = {}
    for column in _charted(game, summary):
        figure, axes = new_figure(4.4, 3.4)
        _draw(axes, column, summary)
        _add_legend(figure, summary)
        images[column.name] = as_uri(figure)
    return images


def together(game: Game, summary: Summary) -> Picture:
    figure, png = Figure(figsize=(11, 3.8), layout="constrained"), io.BytesIO()
    charted = _charted(game, summary)
    for axes, column in zip(figure.subplots(1, len(charted)), charted, strict=True):
        _draw(axes, column, summary)
    _add_legend(figure, summary)
    figure.savefig(png, format="png", dpi=110)
    return Picture(png.getvalue(), f"Charts of {', '.join(one.name for one in charted)}")


def _charted(game: Game, summary: Summary) -> list[SweepColumn]:
    first_seat, *_, turns, skill = sweep_columns(game, summary)
    return [first_seat, turns, skill]


def _draw(axes: Axes, column: SweepColumn, summary: Summary) -> None:
    boards = summary["boards"]
    across, *by = boards[0]["varied"]
    labels = list(dict.fromkeys(row["varied"][across] for row in boards))
    numeric = all(label.replace(".", "", 1).isdecimal() for label in labels)
    places = {label: float(label) if numeric else at for at, label in enumerate(labels)}
    lines: dict[str, list[tuple[float, ...]]] = {}
    for row in boards:
        if figure := column.of(row):
            point = places[row["varied"][across]], *figure.values()
            lines.setdefault(row["varied"][by[0]] if by else "", []).append(point)
    for number, (label, points) in enumerate(lines.items()):
        x, value, low, high = zip(*sorted(points), strict=True)
        colour, dashes = line_style(number)
        pattern = [length / 2 for length in dashes]
        axes.plot(x, value, color=colour, dashes=pattern, marker="o", markersize=3.5, label=label)
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    ticks = labels[:: math.ceil(len(labels) / _MOST_TICKS)]
    turn, align = (30, "right") if len("".join(ticks)) > _ROOM_FOR_LETTERS else (0, "center")
    axes.set_xticks(
        [places[label] for label in ticks], ticks, parse_math=False, rotation=turn, ha=align
    )
    axes.set(xlabel=across, ylabel=column.name)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if column.is_share:
        in_points = FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}")
        axes.yaxis.set_major_formatter(
            in_points if "points" in column.name else PercentFormatter(1)
        )


def _add_legend(figure: Figure, summary: Summary) -> None:
    for name in list(summary["boards"][0]["varied"])[1:]:
        entries = figure.axes[0].get_legend_handles_labels()
        legend = figure.legend(
            *entries, title=name, loc="outside upper center", ncols=_LEGEND_COLUMNS, frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
