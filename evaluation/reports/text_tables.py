"""A table of text as Markdown or LaTeX, and text for a CSV file. What users named stays text."""

import re

from ...common.showing import TextTable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_MARKDOWN_SPECIAL = re.compile(r"([\\`*_\[\]<>|~&$!#@:])")
_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, this and the next would be read as part of the `\\` before
    "*": "{*}",
}


def markdown(table: TextTable) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(markdown_text(cell) for cell in cells)} |\n"

    rule = "| --- " * len(table.header) + "|\n"
    return "".join([line(table.header), rule, *map(line, table.rows)])


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\1", _one_line(text))


def latex(table: TextTable) -> str:
    """A `table` with its title as the caption. It needs the package booktabs."""

    def line(cells: list[str]) -> str:
        return " & ".join(map(_latex_text, cells)) + r" \\"

    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{_latex_text(table.title)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\toprule", line(table.header), r"\midrule", *map(line, table.rows), r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def spreadsheet_text(label: str) -> str:
    """With a quote in front, if a spreadsheet would run it as a formula."""
    return f"'{label}" if label.lstrip(" ").startswith(_FORMULA_STARTS) else label


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(letter, letter) for letter in _one_line(text))
    return re.sub(r"(?<![^ (])-(?=\d+\.\d)", "$-$", escaped)


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
