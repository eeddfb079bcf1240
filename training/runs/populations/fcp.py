"""Fictitious co-play (Strouse and others, 2021): the members differ only by their seeds."""

from collections.abc import Sequence

from ....common.progress import Report
from ....common.workers.jobs import run_jobs
from ..plan import Plan
from ..session import run_session
from ..settings import TrainSettings


def generate(members: Sequence[Plan], settings: TrainSettings, report: Report) -> None:
    for count, _ in enumerate(run_jobs(run_session, members, settings.threads), start=1):
        report(count * settings.population_steps)
