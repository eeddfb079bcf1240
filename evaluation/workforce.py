"""Where a piece of work is done, and whether its progress is shown."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..common.progress import Report, progress_bar
from ..common.workers.jobs import Job, Result, check_workers, run_jobs
from ..common.workers.ray_cluster import Needs


@dataclass(frozen=True)
class Workforce:
    workers: int | None
    ray: bool | str
    progress: bool

    def __post_init__(self) -> None:
        check_workers(self.workers, self.ray)

    def bar(self, description: str, total: float) -> contextlib.AbstractContextManager[Report]:
        return progress_bar(description, total, self.progress)

    def run(
        self,
        function: Callable[[Job], Result],
        jobs: Iterable[Job],
        idle: Callable[[], None] = lambda: None,
        needs: Needs = Needs(),  # noqa: B008  (it is a tuple)
    ) -> contextlib.AbstractContextManager[Iterator[tuple[Job, Result]]]:
        """Each job with its result, as they finish. Leaving the block stops the workers."""
        return contextlib.closing(run_jobs(function, jobs, self.workers, self.ray, idle, needs))
