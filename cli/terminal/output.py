"""Printing results. What users named is printed as text, never as markup or escape codes."""

import contextlib
import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...common.files import with_version
from ...common.showing import TextTable, parts_of, printable

_FIGURE = re.compile(r"[-+\d.,%]+ (\([-\d.,]+ to [-\d.,]+\)|\+/-[\d.]+)")  # with its interval
_GLUE = "\0"  # `printable` lets none through
_PIPED_WIDTH, _NAME_WIDTH, _GAP = 200, 24, 3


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
    print(json.dumps(with_version(result), allow_nan=False))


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
    """At a terminal, a long line is broken between words."""
    for line in map(printable, lines):
        if sys.stdout.isatty() and len(line) > _width():
            rows = textwrap.wrap(
                _held_together(line), _width(), break_long_words=False, break_on_hyphens=False
            )
            line = "\n".join(rows).replace(_GLUE, " ")
        print(line)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Figures stay whole: columns that have no room go on in another table below."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    columns = list(zip(*lines, strict=True))
    figures = [any(map(_FIGURE.fullmatch, column[1:])) for column in columns]
    widths = [
        max(map(cell_len, column[1:]))
        if is_figure
        else min(max(map(cell_len, column)), _NAME_WIDTH)
        for column, is_figure in zip(columns, figures, strict=True)
    ]
    say(title)
    for shown in _column_groups(widths, figures):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for at in shown:
            width = widths[at] if any(figures) and sys.stdout.isatty() else None
            table.add_column(Text(lines[0][at]), overflow="fold", max_width=width)
        for line in lines[1:]:
            table.add_row(*(Text(line[at]) for at in shown))
        print()
        Console(width=_width()).print(table)
    print()


def _column_groups(widths: list[int], figures: list[bool]) -> list[list[int]]:
    """The columns before the first figure name the row, so each group begins with those."""
    naming = list(range(figures.index(True) if any(figures) else len(figures)))
    groups = [naming]
    for at in range(len(naming), len(widths)):
        needed = sum(widths[column] + _GAP for column in (*groups[-1], at)) - _GAP
        if needed > _width() and groups[-1] != naming:
            groups.append(naming)
        groups[-1] = [*groups[-1], at]
    return groups


def _held_together(line: str) -> str:
    return _FIGURE.sub(lambda figure: figure[0].replace(" ", _GLUE), line)


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
