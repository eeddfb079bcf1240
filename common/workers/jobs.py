"""Running independent jobs here, in local processes or on a Ray cluster."""

import concurrent.futures
import contextlib
import itertools
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

from .. import limits
from ..errors import InputError, require_extra
from .ray_cluster import Needs, Pool, ray_pool

Job = TypeVar("Job")
Result = TypeVar("Result")

_IDLE_SECONDS = 0.5
_BYTES_A_WORKER = 150e6  # the least that one takes
_failures: list[Exception] = []  # in a worker, which ends with its pool


def usable_cores() -> int:
    """Those that this process may use, which a container or a scheduler may have limited."""
    from loky import cpu_count

    return int(cpu_count())


def check_workers(workers: int | None, ray: bool | str) -> None:
    limits.WORKERS.check("workers", 1 if workers is None else workers)
    if ray:
        require_extra("ray", "Working on a Ray cluster", "ray")


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    workers: int | None = None,
    ray: bool | str = False,
    idle: Callable[[], None] = lambda: None,
    needs: Needs = Needs(),  # noqa: B008  (it is a tuple)
) -> Generator[tuple[Job, Result], None, None]:
    """Yield each job with its result, as they finish. `idle` is called while waiting.

    `ray` is True or a cluster's address; `workers` is then the most jobs at once, if it is given.
    When a job fails, what has finished is yielded first.
    """
    check_workers(workers, ray)
    if workers in (None, 1) and not ray:
        yield from ((job, function(job)) for job in jobs)
        return
    waiting = iter(jobs)
    if not (first := list(itertools.islice(waiting, workers or 1))):
        return
    _check_it_travels(function)
    if ray:
        pool = ray_pool(function, None if ray is True else str(ray), workers, needs)
    else:
        pool = _process_pool(function, len(first))  # no more processes than jobs
    waiting = itertools.chain(first, waiting)
    running: dict[concurrent.futures.Future[Any], Job] = {}
    with pool as (submit, width):
        while True:
            # A short queue keeps workers busy and memory flat.
            for job in itertools.islice(waiting, max(width() - len(running), 0)):
                running[submit(job)] = job
            if not running:
                return
            done, _ = concurrent.futures.wait(running, _IDLE_SECONDS, "FIRST_COMPLETED")
            for future in sorted(done, key=lambda future: future.exception() is not None):
                yield running.pop(future), _result_of(future)
            idle()


def _result_of(future: "concurrent.futures.Future[Any]") -> Any:
    from loky import BrokenProcessPool

    try:
        return future.result()
    except BrokenProcessPool as error:
        raise InputError(f"a worker process died; what had finished is kept. {error}") from None
    except Exception as error:
        raise getattr(error, "cause", error) from None  # Ray wraps what a task raised


def _check_it_travels(function: Any) -> None:
    import cloudpickle

    try:
        cloudpickle.dumps(function)
    except Exception as error:
        raise InputError(
            f"an agent cannot be sent to other processes ({error}). Name it as module:factory, "
            "or use one worker"
        ) from None


@contextlib.contextmanager
def _process_pool(function: Callable[[Any], Any], workers: int) -> Iterator[Pool]:
    from loky import ProcessPoolExecutor

    needed = workers * _BYTES_A_WORKER
    limits.check_memory(f"{workers:,} workers", needed, "Use fewer", in_this_process=False)
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        yield Pool(lambda job: pool.submit(_unless_failed, function, job), lambda: 2 * workers)
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def _unless_failed(function: Callable[[Job], Result], job: Job) -> Result:
    """A worker begins no queued job after an error, as its agent may be a paid service."""
    if _failures:
        raise _failures[0]
    try:
        return function(job)
    except Exception as error:
        _failures.append(error)
        raise


def background_pool(workers: int) -> concurrent.futures.Executor:
    """Processes that give way to other work. The same pool serves until one of them dies."""
    from loky import get_reusable_executor

    pool: concurrent.futures.Executor = get_reusable_executor(
        workers, timeout=None, initializer=_give_way, initargs=(os.getpid(),)
    )
    return pool


def _give_way(parent: int) -> None:
    import psutil

    # At the very lowest priority, a machine that is busy training would never get to them.
    own = psutil.Process()
    own.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", own.nice() + 6))
    _follow_parent(parent)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        import psutil

        # Not `os.getppid`, which on Windows goes on naming a parent that is dead.
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_IDLE_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
