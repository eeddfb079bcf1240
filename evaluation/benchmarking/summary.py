"""A study's jobs, and the figures that their readings come to."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import over_seeds
from .among import Reading
from .jobs import Job
from .measures import Measure, Scored
from .methods import Seed

FORMAT, VERSION = "spellrace-benchmark", 1
_ROUNDING = 1.05  # a run ends with a whole rollout, so it may pass its budget by a little

Key = tuple[Any, ...]  # the method, the kind of job, and which of those


def jobs_of(
    measure: Measure, methods: Mapping[str, Sequence[Seed]], curves: bool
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
            for steps, past in seed.checkpoints(measure.setup.game).items():
                jobs[label, "curve", number, steps] = Job(past, tuple(measure.curve_cells(past)))
    return jobs


def summarise(
    measure: Measure, methods: Mapping[str, Sequence[Seed]], found: Mapping[Key, list[Reading]]
) -> dict[str, Any]:
    setup, sorted_out = measure.setup, dict[Key, dict[int, dict[int, list[Reading]]]]()
    for (label, kind, number, which), readings in found.items():
        sorted_out.setdefault((label, kind), {}).setdefault(number, {})[which] = readings
    results = {
        label: [
            measure.scored([reading for readings in cells.values() for reading in readings])
            for cells in sorted_out[label, "score"].values()
        ]
        for label in methods
    }
    scores = {label: [one.score for one in scored] for label, scored in results.items()}
    rows = []
    for label, seeds in methods.items():
        row = _row(label, seeds, results[label], setup.task.steps)
        if crossed := sorted_out.get((label, "cross")):
            pairs = {(a, b): one[0] for a, others in crossed.items() for b, one in others.items()}
            row["columns"]["cross_play"] = over_seeds.mean_of_pairs(pairs).to_dict()
        row["beats"] = {
            other: over_seeds.chance_of_beating(scores[label], theirs)
            for other, theirs in scores.items()
            if other != label
        }
        rows.append(row | {"curve": _curve(measure, sorted_out.get((label, "curve"), {}))})
    return {
        "format": FORMAT,
        "version": VERSION,
        "task": setup.name,
        **setup.game.identity(),
        "score_is": measure.score_words,
        "curve_is": measure.curve_words,
        "games": setup.games,
        "budget": setup.task.steps,
        "standard": not setup.changes,
        "changes": setup.changes,
        "methods": rows,
    }


def _row(
    label: str, seeds: Sequence[Seed], results: Sequence[Scored], budget: int
) -> dict[str, Any]:
    def means(figures: Sequence[Mapping[str, Reading]]) -> dict[str, Any]:
        return {
            name: over_seeds.mean([one[name] for one in figures]).to_dict() for name in figures[0]
        }

    scores = [one.score for one in results]
    steps = max((seed.steps for seed in seeds if seed.steps is not None), default=None)
    return {
        "method": label,
        "score": over_seeds.mean(scores).to_dict(),
        "iqm": over_seeds.interquartile_mean(scores).to_dict(),
        "columns": means([one.columns for one in results]),
        "by_company": {
            name: means([one.parts[name] for one in results]) for name in results[0].parts
        },
        "seeds": [
            {"agent": seed.name, "score": over_seeds.mean([score]).to_dict()}
            for seed, score in zip(seeds, scores, strict=True)
        ],
        "steps": steps,
        "population_steps": max(seed.population_steps for seed in seeds),
        "over_budget": steps is not None and steps > _ROUNDING * budget,
    }


def _curve(measure: Measure, by_seed: Mapping[int, Mapping[int, list[Reading]]]) -> list[Any]:
    """At the longest run's steps, as far as every seed goes. Others' are interpolated."""
    curves = [
        np.array([[steps, *measure.curve_score(readings)] for steps, readings in points.items()]).T
        for points in by_seed.values()
    ]
    if not curves:
        return []
    begun, reached = max(one[0, 0] for one in curves), min(one[0, -1] for one in curves)
    points = []
    for steps in max(curves, key=lambda curve: curve.shape[1])[0]:
        if begun <= steps <= reached:
            there = [Reading(*(np.interp(steps, one[0], row) for row in one[1:])) for one in curves]
            seeds = [float(reading.value) for reading in there]
            points.append({"steps": int(steps), **over_seeds.mean(there).to_dict(), "seeds": seeds})
    return points
