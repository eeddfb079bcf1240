"""Generators of practice partners, and the run that learns among those that it generated."""

import importlib
from typing import Any

from ....agents.specs import parse_spec
from ....common.progress import Report
from ..plan import Plan
from ..recorder import Entry
from ..session import opened, train_together
from .cross_play import write_figures
from .members import member_plans


def run_with_population(plan: Plan, report: Report) -> tuple[list[Entry], dict[str, Any]]:
    """Every checkpoint's evaluation, and the figures of the population.

    A generator is a module here with `generate(members, settings, report)`. It trains those plans,
    tells `report` their steps in all, and may return more figures, as a list for each.
    """
    settings, root = plan.settings, plan.folder.population
    generator = importlib.import_module(f".{settings.population_method}", __name__)
    with opened([plan]) as (session,):
        figures = generator.generate(members := member_plans(plan), settings, report)
        population = write_figures(plan, members, figures or {})
        # Each member joins untrained, half trained and finished.
        session.add_co_player(parse_spec(f"{root}@stages", "population").labelled(plan.game))
        earlier = settings.population * settings.population_steps
        train_together([session], lambda steps: report(earlier + steps))
    return session.recorder.history, population
