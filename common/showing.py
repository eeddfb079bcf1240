"""Results as short text for `print`, and as HTML for notebooks. Users' text stays text in both."""

import base64
import functools
import html
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .files import with_version

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


class Picture(NamedTuple):
    png: bytes
    description: str

    @property
    def uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


Part = str | TextTable | Picture


class Shown(ABC):
    """The base of a result. Commands print all its parts, and `print` no table but the first."""

    def __init_subclass__(cls) -> None:
        """Every result's `to_dict` gains `spellrace_version`, so that no new one can forget it."""
        if own := vars(cls).get("to_dict"):
            cls.to_dict = functools.wraps(own)(lambda self: with_version(own(self)))  # type: ignore[attr-defined]

    @abstractmethod
    def _parts(self) -> Sequence[Part]: ...

    def __str__(self) -> str:
        return as_text(self._parts())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {str(self).splitlines()[0]}>"

    def _repr_html_(self) -> str:
        return as_html(self._parts())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def parts_of(result: Shown) -> Sequence[Part]:
    return result._parts()


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def without_controls(text: str) -> str:
    """For files, where tabs, new lines and all scripts' spaces are harmless."""
    return _CONTROLS.sub(lambda found: printable(found[0]), text)


def as_text(parts: Iterable[Part]) -> str:
    lines, tables = [], 0
    for part in parts:
        if isinstance(part, str):
            lines.append(printable(part))
        elif isinstance(part, TextTable) and (tables := tables + 1) == 1:
            lines += _aligned(part)
    return "\n".join(lines).strip()


def as_html(parts: Iterable[Part]) -> str:
    # The class keeps a notebook from reading dollar signs as mathematics.
    body = without_controls("".join(map(_html, parts)))
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _aligned(table: TextTable) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [printable(table.title), *lines]


def _html(part: Part) -> str:
    if isinstance(part, str):
        return f"<p>{html.escape(part)}</p>" if part else ""
    if isinstance(part, Picture):
        size = 'style="width: 44rem; max-width: 100%"'
        return f'<img src="{part.uri}" alt="{html.escape(part.description)}" {size}>'

    def row(cells: list[str], tag: str) -> str:
        each = (f'<{tag} style="text-align: left">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(each)}</tr>"

    body = "".join(row(cells, "td") for cells in part.rows)
    table = f"<table><thead>{row(part.header, 'th')}</thead><tbody>{body}</tbody></table>"
    return _html(part.title) + table
