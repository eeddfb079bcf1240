"""A table as LaTeX that pdflatex sets within the line, with no package but booktabs."""

import re
import unicodedata

from pylatexenc.latexencode import unicode_to_latex

from ...common.showing import TextTable
from .text_tables import one_line

# Widths are guessed in points, for small type on the 5.5-inch line of many conferences.
_LINE, _LETTER, _SMALL_LETTER, _GAP = 397, 4.9, 3.7, 6
_LONGEST_WORD = 14  # that is never broken
_PIECE = re.compile(r"[A-Za-z0-9]{1,12}[-/_:=.]?|.")  # between two places where a word may be
_FIGURE = re.compile(r"(-?[\d.]+) \((-?[\d.]+) to (-?[\d.]+)\)")
# What pdflatex has no font for, unless a package is loaded.
_UNSET = re.compile(
    r"[^ -ž\u0391-ω\u2013\u2014\u2018\u2019\u201c\u201d†€]|[«»ÐÞðþĄąĐđĘęĮįŊŋŲųĦħŦŧ]"
)


def latex(table: TextTable) -> str:
    """A `table` with its title as the caption. An interval stands under its figure."""

    def line(cells: list[str]) -> str:
        name, *rest = cells
        set_out = [
            rf"\raggedright {_breakable(name)}",
            *(rf"\centering {_cell(one)}" for one in rest),
        ]
        return " & ".join(set_out) + r"\tabularnewline"

    columns = "".join(
        rf"p{{\dimexpr{width / _LINE:.3f}\linewidth-2\tabcolsep}}" for width in _widths(table)
    )
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        rf"\centering\small\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
        rf"\caption{{{' '.join(map(_breakable, table.title.split()))}}}\smallskip",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", line(table.header), r"\midrule", *map(line, table.rows), r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _widths(table: TextTable, narrow: bool = False) -> list[float]:
    """The names get what they need, or else all that the figures leave.

    If that is too little for a word, the columns are `narrow`, and an interval takes two lines.
    """

    def needed(cell: str) -> float:
        if figure := _FIGURE.fullmatch(cell):
            whole = _SMALL_LETTER * len(f"[{figure[2]}, {figure[3]}]")
            return _LETTER * (1 + max(map(len, figure.groups()))) if narrow else whole
        return _LETTER * (1 + max(map(len, cell.split()), default=0))

    names, *rest = zip(table.header, *table.rows, strict=True)
    widths = [_GAP + max(map(needed, column)) for column in rest]
    room = 0.99 * _LINE - sum(widths)  # each share is rounded
    if room < _LETTER * _LONGEST_WORD and not narrow:
        return _widths(table, narrow=True)
    return [min(_GAP + _LETTER * (2 + max(map(len, names))), room), *widths]


def _cell(text: str) -> str:
    if figure := _FIGURE.fullmatch(text):
        return rf"${figure[1]}$\par\scriptsize$[{figure[2]},\allowbreak\ {figure[3]}]$"
    return _escaped(text)


def _breakable(text: str) -> str:
    """A path has no spaces, and would run out of its column."""
    words = one_line(text).split(" ")
    return " ".join(
        _escaped(word)
        if len(_escaped(word)) <= _LONGEST_WORD
        else r"\allowbreak{}".join(
            map(_escaped, _PIECE.findall(unicodedata.normalize("NFC", word)))
        )
        for word in words
    )


def _escaped(text: str) -> str:
    """A letter that cannot be set is given by its code."""
    text = unicodedata.normalize("NFKC", text)
    text = _UNSET.sub(lambda letter: f"U+{ord(letter[0]):04X}", text)
    return str(unicode_to_latex(text, unknown_char_policy="unihex")).replace("|", r"\textbar{}")
