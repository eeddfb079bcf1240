"""Progress bars, on standard error and only on a terminal."""

import contextlib
import contextvars
import sys
from collections.abc import Callable, Iterator

Report = Callable[[float], None]  # takes how much is done so far

_within_a_bar = contextvars.ContextVar("within_a_bar", default=False)


@contextlib.contextmanager
def progress_bar(description: str, total: float, show: bool = True) -> Iterator[Report]:
    """Of bars within bars, only the outermost is drawn."""
    if _within_a_bar.get() or not (show and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task, entered = bar.add_task(description, total=total), _within_a_bar.set(True)
        try:
            yield lambda done: bar.update(task, completed=done)
        finally:
            _within_a_bar.reset(entered)
