"""A study's figures. Each participant counts once: her own mean is taken first."""

import collections
import itertools
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...evaluation.benchmarking import over_seeds
from ...evaluation.results import payoff_of
from ...evaluation.statistics import COUNT, UNBOUNDED, Bounds, Reading, change_within
from .records import PEOPLE, SCRIPTS, Records, Row

OUTSIDE = ""  # in a condition's place, for the questions before and after them all


class Variable(NamedTuple):
    name: str
    bounds: Bounds
    values: dict[str, dict[int, float]]  # by condition and participant


def figure_rows(records: Records) -> list[Row]:
    """For each condition, and each pair of them, of those who finished. Scripts are kept apart."""
    rows = []
    for played_by, measure in itertools.product((PEOPLE, SCRIPTS), _measures(records)):
        among = [one for one in records.participants if one["played_by"] == played_by]
        finished = {one["participant"] for one in among if one["finished"]}
        for condition, minus, values, bounds in _comparisons(records, measure):
            if own := [value for number, value in values.items() if number in finished]:
                named = {"measure": measure.name, "condition": condition, "minus": minus}
                rows.append({"played_by": played_by} | named | _estimate(own, bounds))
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


def _estimate(values: Sequence[float], bounds: Bounds) -> Row:
    """Values that are all alike, as a single one is, say nothing of how people differ."""
    found = over_seeds.mean([*map(Reading, values)], bounds).to_dict()
    none = {"low": None, "high": None} if min(values) == max(values) else {}
    return {"participants": len(values)} | found | none


def _measures(records: Records) -> list[Variable]:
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
            name = f"question: {question.name}"
            measures.append(Variable(name, bounds, _by_participant(answers, "answer")))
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
