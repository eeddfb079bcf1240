"""Printing results. What users named is printed as text, never as markup or escape codes."""

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any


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


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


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
