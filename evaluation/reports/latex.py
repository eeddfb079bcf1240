"""A table as LaTeX that pdflatex sets within the line, with no package but booktabs."""

import re
import unicodedata

from ...common.showing import TextTable
from .text_tables import one_line

# Widths are guessed in points, for small type on the 5.5-inch line of many conferences.
_LINE, _LETTER, _SMALL_LETTER, _GAP = 397, 4.9, 3.7, 6
_LONGEST_WORD = 14  # that is never broken
_PIECE = re.compile(r"[A-Za-z0-9]{1,8}[-/_:=.]?|.")  # between two places where a word may be
_FIGURE = re.compile(r"(-?[\d.]+) \((-?[\d.]+) to (-?[\d.]+)\)")

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma"
)
_GREEK += " sigma tau upsilon phi chi psi omega"
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_MATH = {
    **dict(zip(map(chr, range(0x3B1, 0x3CA)), _GREEK.split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_CAPITALS.split(), strict=True)),
    **{"\N{DAGGER}": "dagger", "\N{MULTIPLICATION SIGN}": "times", "\N{PLUS-MINUS SIGN}": "pm"},
}
_LETTERS = {
    **{letter: f"$\\{name}$" if name != "o" else name for letter, name in _MATH.items()},
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: letter for letter in "ßæÆøØœŒłŁ\u2013\u2014\u2018\u2019\u201c\u201d"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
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


def _widths(table: TextTable) -> list[float]:
    """The names get what they need, or else all that the figures leave."""

    def needed(cell: str) -> float:
        if figure := _FIGURE.fullmatch(cell):
            return _SMALL_LETTER * len(f"[{figure[2]}, {figure[3]}]")
        return _LETTER * (1 + max(map(len, cell.split()), default=0))

    names, *rest = zip(table.header, *table.rows, strict=True)
    widths = [_GAP + max(map(needed, column)) for column in rest]
    room = 0.99 * _LINE - sum(widths)  # each share is rounded
    return [min(_GAP + _LETTER * (2 + max(map(len, names))), room), *widths]


def _cell(text: str) -> str:
    if figure := _FIGURE.fullmatch(text):
        return rf"${figure[1]}$\par\scriptsize$[{figure[2]},\ {figure[3]}]$"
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
    return "".join(map(_letter, text))


def _letter(letter: str) -> str:
    """One that pdflatex has no font for is given by its code."""
    if letter in _LETTERS or letter.isascii():
        return _LETTERS.get(letter, letter)
    parts = unicodedata.normalize("NFKD", letter)
    base, marks = parts[0], parts[1:]
    if marks in _ACCENTS and base.isascii() and base.isalpha():
        return f"\\{_ACCENTS[marks]}{{{base}}}"
    if all(part.isascii() or part in _LETTERS for part in parts):
        return _escaped(parts)
    return f"U+{ord(letter):04X}"
