"""Tables as Markdown and CSV. What users named stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...common.files import with_version
from ...common.showing import TextTable, without_controls

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n")
_SIGNED_NUMBER = re.compile(r" *[+-]\.?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%? *")
# Every reader of Markdown takes a backslash before the first kind. Only some do before the second.
_MARKDOWN_ESCAPED, _MARKDOWN_SPELLED = r"[\\`*_\[\]>|!#]", r"[<~&$@]|:(?=\S)"


def markdown(table: TextTable) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(markdown_text(cell) for cell in cells)} |\n"

    rule = "| --- " * len(table.header) + "|\n"
    return "".join([line(table.header), rule, *map(line, table.rows)])


def markdown_text(text: str) -> str:
    return re.sub(
        f"({_MARKDOWN_ESCAPED})|{_MARKDOWN_SPELLED}",
        lambda found: f"\\{found[0]}" if found[1] else f"&#{ord(found[0])};",
        one_line(text),
    )


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """The first row's keys are the header, and the last column is `spellrace_version`."""
    rows, text = [*map(with_version, rows)], io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for cells in (rows[0], *(row.values() for row in rows)):
        writer.writerow(_spreadsheet_text(one) if isinstance(one, str) else one for one in cells)
    return text.getvalue()


def figure_columns(name: str, figure: Mapping[str, float] | None) -> dict[str, float | None]:
    """A figure's three cells in a CSV file."""
    ends = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: None if figure is None else figure[end] for column, end in ends.items()}


def one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _spreadsheet_text(label: str) -> str:
    """With a quote in front, if a spreadsheet would run it as a formula."""
    text = without_controls(label)
    is_formula = text.lstrip(" ").startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
