"""A study's measures by condition, with each participant shown."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...evaluation.reports.charts import as_uri, line_style, new_figure
from .figures import Variable, measures
from .records import Records, Row

_SPREAD = 0.12  # of participants around their condition, so that equal values can be counted


class Chart(NamedTuple):
    measure: str
    image: str


def charts_of(records: Records, figures: list[Row], played_by: str) -> list[Chart]:
    """Conditions are numbered, so that no name that a user gave goes into a picture."""
    finishers = sorted(one for order in records.finishers(played_by).values() for one in order)
    conditions, found = [one.name for one in records.study.conditions], []
    for measure in measures(records):
        means = {
            row["condition"]: row
            for row in figures
            if (row["played_by"], row["measure"], row["minus"]) == (played_by, measure.name, "")
        }
        if means.keys() & conditions:
            found.append(Chart(measure.name, _drawn(measure, conditions, finishers, means)))
    return found


def _drawn(
    measure: Variable, conditions: list[str], finishers: list[int], means: dict[str, Row]
) -> str:
    figure, axes = new_figure(min(2.2 + 0.5 * len(conditions), 9), 2.6)
    places = np.arange(len(conditions)) + 1
    for number, shift in zip(
        finishers, np.linspace(-_SPREAD, _SPREAD, len(finishers)), strict=True
    ):
        values = [measure.values[name].get(number, np.nan) for name in conditions]
        axes.plot(places + shift, values, "o-", color=line_style(0).colour, ms=3, lw=0.6, alpha=0.5)
    for place, name in zip(places, conditions, strict=True):
        if mean := means.get(name):
            value = mean["value"]
            bar = None if mean["low"] is None else [[value - mean["low"]], [mean["high"] - value]]
            axes.errorbar(place + 2 * _SPREAD, value, bar, fmt="s", color=line_style(1).colour)
    axes.set(xticks=places, xlim=(0.6, len(conditions) + 0.5), xlabel="condition")
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    return as_uri(figure)
