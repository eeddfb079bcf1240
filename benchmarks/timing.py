"""How rates are taken, for us and for the peers alike."""

import os
import time
from collections.abc import Callable

SECONDS = 0.6


def use_cores(count: int) -> None:
    """Confine this process, and the threads that it will start, where the system allows it."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-count:])


def rate(work: Callable[[], float], seconds: float = SECONDS) -> float:
    """Units a second. `work` returns how many units it did; its first call only warms up."""
    work()
    done, began = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        done += work()
    return done / elapsed
