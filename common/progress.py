"""Progress bars, on standard error and only on a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator

Report = Callable[[float], None]  # takes how much is done so far


@contextlib.contextmanager
def progress_bar(description: str, total: float, show: bool = True) -> Iterator[Report]:
    if not (show and sys.stderr is not None and sys.stderr.isatty()):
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
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)
