"""The learning-curve picture."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ...common.files import replacing
from ...envs.engine.game import Game
from ...evaluation.results import headings, payoff_of
from .validation import results_in

_MARKERS = "osD^vP*X"
_LABEL_WIDTH = 24


def draw_curve(path: Path, game: Game, history: list[dict[str, Any]]) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    if "before" in history[0]:  # a run from the first release has none
        history = [{"steps": 0, **history[0]["before"]}, *history]
    steps = [checkpoint["steps"] for checkpoint in history]
    lines = {
        label: [results_in(checkpoint["with"][label]) for checkpoint in history]
        for label in history[0]["with"]
    }
    payoff = payoff_of(game)
    words = headings(game.scoring, [point for line in lines.values() for point in line])
    for index, (label, points) in enumerate(lines.items()):
        value, low, high = zip(*(point[payoff.figure] for point in points), strict=True)
        short = label if len(label) <= _LABEL_WIDTH else f"...{label[3 - _LABEL_WIDTH :]}"
        name = f"{game.scoring.company_word} {short}"
        marker = _MARKERS[index % len(_MARKERS)]
        (line,) = axes.plot(steps, value, marker=marker, markersize=3, label=name, clip_on=False)
        axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set_title(f"{game.label}: evaluation, with 95% intervals", parse_math=False)
    axes.set(xlabel="training steps", ylabel=words.get(payoff.figure, words["wins"]))
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter())
    if not payoff.by_return:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    for text in figure.legend(loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=120)
