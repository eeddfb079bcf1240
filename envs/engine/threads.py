"""Sharing a batch between threads. Kernels release the GIL, so plain threads run side by side."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_LARGE_BATCH = 32_768


class Crew:
    """Runs `kernel(first, last, ...)` over a range, one part a thread."""

    def __init__(self, count: int, threads: int) -> None:
        self._count, self.threads = count, min(threads, count)
        ends = [count * part // self.threads for part in range(self.threads + 1)]
        self._parts = list(itertools.pairwise(ends))
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> list[Any]:
        if self.threads == 1:
            return [kernel(0, self._count, *arguments)]
        if self._pool is None or self._owner != os.getpid():  # threads do not survive a fork
            self._pool, self._owner = ThreadPoolExecutor(self.threads - 1), os.getpid()
        others = [self._pool.submit(kernel, *part, *arguments) for part in self._parts[1:]]
        return [kernel(*self._parts[0], *arguments), *(other.result() for other in others)]

    def run_light(self, kernel: Callable[..., Any], *arguments: Any) -> list[Any]:
        """`run`, for work so quick that waking a thread pays only in a very large batch."""
        if self._count < _LARGE_BATCH:
            return [kernel(0, self._count, *arguments)]
        return self.run(kernel, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self._count, self.threads)
