"""Printing results. What users named is printed as text, never as markup or escape codes."""

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...common.showing import TextTable, parts_of
from ...common.showing import printable as printable


@contextlib.contextmanager
def quiet_output(as_json: bool) -> Iterator[None]:
    """With --json, send whatever an agent or a library prints to standard error."""
    if not as_json:
        yield
        return
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)  # for worker processes and compiled libraries too
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def show(result: Any, as_json: bool = False) -> None:
    """A result that is `Shown`, and has `to_dict`."""
    if as_json:
        print_json(result.to_dict())
        return
    for part in parts_of(result):
        if isinstance(part, str):
            say(part)
        elif isinstance(part, TextTable):
            print_table(*part)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    say(title)
    Console(width=None if sys.stdout.isatty() else 200).print(table)
