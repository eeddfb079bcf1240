"""A study's figures. Each participant counts once: her own mean is taken first."""

import collections
import itertools
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ...evaluation.results import payoff_of
from ...evaluation.statistics import COUNT, UNBOUNDED, Bounds, change_within, within
from .records import PEOPLE, SCRIPTS, Records, Row, asked

OUTSIDE = ""  # in a condition's place, for the questions before and after them all


class Variable(NamedTuple):
    name: str
    bounds: Bounds
    values: dict[str, dict[int, float]]  # by condition and participant


def figure_rows(records: Records) -> list[Row]:
    """For each condition, and each pair of them, of those who finished. Scripts are kept apart."""
    rows = []
    for played_by, measure in itertools.product((PEOPLE, SCRIPTS), measures(records)):
        finishers = records.finishers(played_by).values()
        for condition, minus, values, bounds in _comparisons(records, measure):
            by_order = [[values[one] for one in group if one in values] for group in finishers]
            if condition == OUTSIDE:
                by_order = [[*itertools.chain(*by_order)]]
            if all(by_order) if minus else any(by_order):
                named = {"measure": measure.name, "condition": condition, "minus": minus}
                rows.append({"played_by": played_by} | named | _estimate(by_order, bounds))
    return rows


def _comparisons(
    records: Records, measure: Variable
) -> Iterator[tuple[str, str, dict[int, float], Bounds]]:
    """A difference is taken within each participant."""
    conditions, values = [one.name for one in records.study.conditions], measure.values
    for name in (*conditions, OUTSIDE):
        yield name, "", values[name], measure.bounds
    for first, second in itertools.combinations(conditions, 2):
        both = sorted(values[first].keys() & values[second].keys())
        gains = {number: values[second][number] - values[first][number] for number in both}
        yield second, first, gains, change_within(measure.bounds)


def _estimate(by_order: Sequence[Sequence[float]], bounds: Bounds) -> Row:
    """Each order counts equally, so that the effect of coming first or last cancels out.

    The interval is Student's, with Kish's effective number of participants. There is none if an
    order is missing, or if all values are alike and so say nothing of how people differ.
    """
    values = np.concatenate(by_order)
    weights = np.array([1 / len(own) for own in by_order for _ in own])
    mean = statistics.fmean(statistics.fmean(own) for own in by_order if own)
    if not all(by_order) or values.min() == values.max():
        return {"participants": len(values), "value": mean, "low": None, "high": None}
    freedom = weights.sum() ** 2 / (weights**2).sum() - 1
    variance = np.average((values - mean) ** 2, weights=weights) / freedom
    margin = special.stdtrit(freedom, 0.975) * np.sqrt(variance)
    found = within(bounds, mean, mean - margin, mean + margin)
    return {"participants": len(values)} | found.to_dict()


def measures(records: Records) -> list[Variable]:
    payoff = payoff_of(records.study.board)
    games = [game.row for game in records.games if not game.row["practice"]]
    choices = [one for one in records.decisions if one["choices"] > 1 and not one["practice"]]
    won, cost = "mean return" if payoff.by_return else "wins", change_within(payoff.bounds)
    measures = [
        Variable(won, payoff.bounds, _by_participant(games, "payoff")),
        Variable("cost of a choice", cost, _by_participant(choices, "cost")),
        Variable("seconds a choice", COUNT, _by_participant(choices, "seconds", statistics.median)),
    ]
    if any(condition.hints for condition in records.study.conditions):
        measures.append(Variable("choices with a hint", (0, 1), _by_participant(choices, "hinted")))
    for question in records.study.questions:
        if question.is_numeric:
            answers = [one for one in records.answers if one["question"] == question.name]
            bounds = (1, question.points) if question.kind == "scale" else UNBOUNDED
            for name in sorted({*map(asked, answers)}):
                own = _by_participant((one for one in answers if asked(one) == name), "answer")
                measures.append(Variable(f"question: {name}", bounds, own))
    return measures


def _by_participant(
    rows: Iterable[Row], column: str, centre: Callable[[list[float]], float] = statistics.fmean
) -> dict[str, dict[int, float]]:
    values = collections.defaultdict(list)
    for row in rows:
        if row[column] is not None:
            values[row["condition"], row["participant"]].append(float(row[column]))
    found = collections.defaultdict[str, dict[int, float]](dict)
    for (condition, participant), own in values.items():
        found[condition][participant] = centre(own)
    return found
