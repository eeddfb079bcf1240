"""A study's jobs, and the figures that their statistics come to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...agents.answers import total
from ...agents.specs import AgentSpec
from ...common.files import with_version
from ..agent_cache import AgentCache
from ..statistics import Z95, Bounds, Statistic
from . import over_seeds
from .jobs import Cell, Found, Job, ranges_of
from .measures import Measure, Scored
from .methods import checkpoints_of

FORMAT, VERSION = "spellrace-benchmark", 1
STORED_DIGITS = 6  # of a published figure

Key = tuple[Any, ...]  # the method, the kind of job, and which of those


def jobs_of(
    measure: Measure, methods: Mapping[str, Sequence[AgentSpec]], cache: AgentCache, curves: bool
) -> dict[Key, Job]:
    """The scores come first, so that an agent's fault shows early."""
    jobs: dict[Key, Job] = {}
    for label, seeds in methods.items():
        for number, seed in enumerate(seeds):
            cells = enumerate(measure.cells(seed, measure.setup.games))
            jobs |= {(label, "score", number, at): Job(seed, (cell,)) for at, cell in cells}
        jobs |= {(label, "cross", *pair): job for pair, job in measure.between_seeds(seeds).items()}
    for label, seeds in methods.items() if curves else ():
        for number, seed in enumerate(seeds):
            for steps, past in checkpoints_of(seed, cache, measure).items():
                jobs[label, "curve", number, steps] = Job(past, tuple(measure.curve_cells(past)))
    return jobs


def summarise(
    measure: Measure,
    methods: Mapping[str, Sequence[AgentSpec]],
    judgements: Mapping[str, dict[str, Any]],
    found: Mapping[Key, Found],
) -> dict[str, Any]:
    setup, sorted_out = measure.setup, dict[Key, dict[int, dict[int, Found]]]()
    for (label, kind, number, which), one in found.items():
        sorted_out.setdefault((label, kind), {}).setdefault(number, {})[which] = one
    results = {
        label: [
            measure.scored([stat for one in cells.values() for stat in one.stats])
            for cells in sorted_out[label, "score"].values()
        ]
        for label in methods
    }
    rows = []
    for label, seeds in methods.items():
        ends = [measure.scored(end) for end in _ends(measure, measure.cells(seeds[0], setup.games))]
        row = {"method": label, **_figures(seeds, results[label], ends), **judgements[label]}
        played = [one for cells in sorted_out[label, "score"].values() for one in cells.values()]
        row["drawn"] = float(np.mean([one.drawn for one in played]))
        row["cut_off"] = float(np.mean([one.cut_off for one in played]))
        crossed = sorted_out.get((label, "cross"), {})
        played += [one for others in crossed.values() for one in others.values()]
        if (answers := total(one.answers for one in played)).choices:
            row["answers"] = answers._asdict()
            row["cautions"] = [*row["cautions"], str(answers)]
        if crossed:
            pairs = {
                (a, b): one.stats[0] for a, others in crossed.items() for b, one in others.items()
            }
            cross_play = over_seeds.mean_of_pairs(pairs, setup.payoff.bounds)
            row["columns"]["cross_play"] = cross_play.to_dict()
        row["curve"] = _curve(measure, seeds[0], sorted_out.get((label, "curve"), {}))
        rows.append(with_version(row | {"published": False, "source": None}))
    return {
        "format": FORMAT,
        "version": VERSION,
        "task": setup.name,
        **setup.game.identity(),
        "score_is": measure.return_words if setup.payoff.by_return else measure.score_words,
        "boards": {name: one.board.settings.plain() for name, one in setup.boards.items()},
        "curve_is": measure.curve_words,
        "games": setup.games,
        "budget": setup.task.steps,
        "budget_counts_partners": measure.charges_partners,
        "standard": not setup.changes,
        "changes": setup.changes,
        "cautions": measure.cautions(),
        "methods": rows,
    }


def with_chances(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """With each row's chances of beating the others, from their seeds' figures."""

    def statistic(value: float, low: float, high: float) -> Statistic:
        margin = max(value - low, high - value)  # one side may have been cut
        # An exact score must tie with its own published copy.
        return Statistic(round(value, STORED_DIGITS), (margin / Z95) ** 2)

    scores = {row["method"]: [statistic(**seed["score"]) for seed in row["seeds"]] for row in rows}

    def chances(label: str) -> dict[str, float]:
        others = (other for other in scores if other != label)
        return {one: over_seeds.chance_of_beating(scores[label], scores[one]) for one in others}

    return [row | {"beats": chances(row["method"])} for row in rows]


def _ends(measure: Measure, cells: Sequence[Cell]) -> list[list[Statistic]]:
    """The lowest statistics there could be, and the highest, which bound all made from them."""
    ranges = ranges_of(measure.setup.payoff, cells)
    return [[Statistic(value) for value in end] for end in zip(*ranges, strict=True)]


def _between(ends: Iterable[Statistic]) -> Bounds:
    low, high = sorted(end.value for end in ends)
    return low, high


def _figures(
    seeds: Sequence[AgentSpec], results: Sequence[Scored], ends: Sequence[Scored]
) -> dict[str, Any]:
    def estimates(of: Sequence[Scored]) -> dict[str, Any]:
        by_key = [
            {"score": one.score, "columns": one.columns, "by_company": one.parts, **one.more}
            for one in (*ends, *of)
        ]
        return dict(_means(by_key[:2], by_key[2:]))

    scores, bounds = [one.score for one in results], _between(end.score for end in ends)
    each = zip(seeds, results, strict=True)
    return {
        **estimates(results),
        "iqm": over_seeds.interquartile_mean(scores, bounds).to_dict(),
        "seeds": [{"agent": seed.label, **estimates([one])} for seed, one in each],
    }


def _means(ends: Sequence[Any], seeds: Sequence[Any]) -> Any:
    """Over the seeds, of each statistic in these tables or lists, which are all of one shape."""
    if isinstance(first := seeds[0], Statistic):
        return over_seeds.mean(seeds, _between(ends)).to_dict()
    keys = first if isinstance(first, Mapping) else range(len(first))
    found = {key: _means([end[key] for end in ends], [one[key] for one in seeds]) for key in keys}
    return found if isinstance(first, Mapping) else list(found.values())


def _curve(
    measure: Measure, agent: AgentSpec, by_seed: Mapping[int, Mapping[int, Found]]
) -> list[Any]:
    """At the longest run's steps, as far as every seed goes. Others' are interpolated."""
    curves = [
        np.array([[steps, *measure.curve_score(one.stats)] for steps, one in points.items()]).T
        for points in by_seed.values()
    ]
    if not curves:
        return []
    bounds = _between(map(measure.curve_score, _ends(measure, measure.curve_cells(agent))))
    begun, reached = max(one[0, 0] for one in curves), min(one[0, -1] for one in curves)
    points = []
    for steps in max(curves, key=lambda curve: curve.shape[1])[0]:
        if begun <= steps <= reached:
            there = [
                Statistic(*(np.interp(steps, one[0], row) for row in one[1:])) for one in curves
            ]
            mean, seeds = over_seeds.mean(there, bounds), [float(one.value) for one in there]
            points.append({"steps": int(steps), **mean.to_dict(), "seeds": seeds})
    return points
