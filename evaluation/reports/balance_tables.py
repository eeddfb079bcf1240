"""What `balance` found, as sentences and tables: for the terminal, the report and CSV files."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ...agents.answers import by_label, from_plain, in_sentences
from ...common.showing import Part, TextTable
from ...envs.engine.game import Game
from ..results import figure_text, headings
from ..statistics import Estimate
from .tables import Summary, undecided_notes
from .text_tables import csv_text

Figure = dict[str, float]
Row = dict[str, Any]  # one of a summary's `boards`

WORTHS = ("gain_when_met", "turns", "starter_gain")  # those that are shown
WORTHS_IN_WINS = ("when_met", "starter_wins")  # the same two, in outright wins
_SKILLS = ("results", "random_results")


class SweepColumn(NamedTuple):
    """One figure of each board in a sweep."""

    name: str
    of: Callable[[Row], Figure | None]
    text: Callable[[Estimate], str]
    is_share: bool = True


def is_sweep(summary: Summary) -> bool:
    return bool(summary["boards"][0]["varied"])


def parts(game: Game, summary: Summary) -> list[Part]:
    boards = summary["boards"]
    worths = [worths_table(game, row) for row in boards if row["worths"]]
    notes = [worth_note(summary)] * bool(worths)
    if is_sweep(summary):
        return [
            heading(game, summary),
            sweep_table(game, summary),
            skill_note(game, summary),
            *cautions(game, summary),
            *worths,
            *notes,
        ]
    (row,) = boards
    told: list[Part] = [*findings(game, row), *cautions(game, summary), ""]
    return [heading(game, summary), *told, seats_table(game, row), *worths, *notes]


def heading(game: Game, summary: Summary) -> str:
    each = " a board" * is_sweep(summary)
    return (
        f"{game.in_words()}: {summary['games']:,} games{each} with {summary['agent']} in every "
        "seat. Ranges are 95% intervals."
    )


def findings(game: Game, row: Row) -> list[str]:
    skill, (shortest, longest) = row["skill"], row["usual_turns"]
    turns = _turns(Estimate(**row["per_game"]["turns"]))
    usual = f"{shortest:,} to {longest:,}" if shortest < longest else f"just {longest:,}"
    figure, gets = _compared_by(row)
    strong, weak = (figure_text(figure, Estimate(**skill[one][figure])) for one in _SKILLS)
    compared = game.scoring.skill_finding.format(
        agent=skill["agent"], gets=gets, strong=strong, weak=weak, weak_value=weak.split()[0]
    )
    seat = game.new_state().seat or 0
    wins = f"{game.scoring.first_side_words} wins {Estimate(**row['wins'][seat]).percent()}"
    gain, exact_gain = Estimate(**skill["gain"]), skill["exact_gain"]
    worth = f"{gain.plain()} in return" if row["stakes"] else f"{points(gain)} points"
    if row["wins"] != row["win_share"]:
        wins += f", and has a win share of {Estimate(**row['win_share'][seat]).percent()}"
    if row["exact_wins"]:
        wins += f", exactly {row['exact_wins'][seat]:.2%}"
    if exact_gain is not None:
        exactly = f"{exact_gain:+.3f}" if row["stakes"] else f"{100 * exact_gain:+.2f}"
        worth += f", exactly {exactly}"
    return [
        f"{wins}.",
        f"A game takes {turns} turns, and nine in ten take {usual}.",
        f"Skill is worth {worth}: {compared}.",
    ]


def _compared_by(row: Row) -> tuple[str, str]:
    """The figure that measures skill on this board, and its verb."""
    if row["stakes"]:
        return "mean_return", "has a mean return of"
    results = [row["skill"][name] for name in _SKILLS]
    if any(one["wins"]["value"] != one["win_share"]["value"] for one in results):
        return "win_share", "has a win share of"
    return "wins", "wins"


def skill_note(game: Game, summary: Summary) -> str:
    strong, rows = summary["boards"][0]["skill"]["agent"], summary["boards"]
    more = "much more mean return" if rows[0]["stakes"] else "many points more of the wins"
    return f"Skill is how {more} {game.scoring.skill_words.format(agent=strong)}."


def worth_unit(summary: Summary) -> str:
    stakes = summary["boards"][0]["stakes"]
    return "hundredths of return" if stakes else "points of winning chance"


def worth_note(summary: Summary) -> str:
    unit = worth_unit(summary)
    return (
        f"When met: the {unit} that it gives whoever lands on it or holds it, against the same "
        "moment without it. The other two compare the whole board with the board that lacks it, "
        "on the same deals: the last is in the same unit, and a missed turn counts as none. A "
        "figure with no margin is exact."
    )


def cautions(game: Game, summary: Summary) -> list[str]:
    answers = by_label(from_plain(row.get("answers", {})) for row in summary["boards"])
    return [*undecided_notes(summary["boards"], game.scoring), *in_sentences(answers)]


def points(estimate: Estimate) -> str:
    return Estimate(*(100 * number for number in estimate)).plain(1)


def _turns(estimate: Estimate) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*estimate)


def with_margin(figure: Figure | None, scale: float) -> str:
    """Short, so that a row of worths fits a terminal."""
    if figure is None:
        return "none"
    value, low, high = (scale * number for number in figure.values())
    margin = math.ceil(10 * max(high - value, value - low)) / 10
    return f"{value:+z.1f} +/-{margin:.1f}" if margin else f"{value:+z.2f}"


def _by_seat(game: Game) -> tuple[str, ...]:
    return "wins", game.counts.prize_column, "win_share", "mean_return"


def seats_table(game: Game, row: Row) -> TextTable:
    seats = [
        {name: Estimate(**row[name][seat]) for name in _by_seat(game) if name in row}
        for seat in range(len(row["wins"]))
    ]
    prize = game.counts.prize_column
    columns = headings(game.scoring, seats) | ({prize: prize} if prize in row else {})
    if not row["stakes"]:
        del columns["mean_return"]
    rows = [
        [str(seat), *(figure_text(name, figures[name]) for name in columns)]
        for seat, figures in enumerate(seats)
    ]
    return TextTable("Advantage by seat", ["seat", *columns.values()], rows)


def counts_table(game: Game, row: Row) -> TextTable:
    rows = [
        [count.meaning, Estimate(**row["per_game"][count.name]).plain(2)]
        for count in game.counts.named
        if count.shown
    ]
    return TextTable("In one game", ["", "mean"], rows)


def worths_table(game: Game, row: Row) -> TextTable:
    where = "".join(f", with {name}={label}" for name, label in row["varied"].items())
    whose, what = game.scoring.first_side, "return" if row["stakes"] else "wins"
    return TextTable(
        f"What each piece is worth{where}",
        ["piece", "when met", "turns added", f"{whose}'s {what}"],
        [
            [
                worth["piece"],
                *(with_margin(worth[name], 1 if name == "turns" else 100) for name in WORTHS),
            ]
            for worth in sorted(row["worths"], key=_gain_when_met, reverse=True)
        ],
    )


def _gain_when_met(worth: dict[str, Any]) -> float:
    return float(worth["gain_when_met"]["value"]) if worth["gain_when_met"] else -math.inf


def sweep_columns(game: Game, summary: Summary) -> list[SweepColumn]:
    def seat_of(figures: str, seat: int) -> Callable[[Row], Figure | None]:
        return lambda row: row[figures][seat] if seat < len(row[figures]) else None

    def of_side(name: str, figure: str, seat: int) -> SweepColumn:
        text = functools.partial(figure_text, figure)
        return SweepColumn(name, seat_of(figure, seat), text, is_share=not stakes)

    rows = summary["boards"]
    stakes = any(row["stakes"] for row in rows)
    shared = any(row["wins"] != row["win_share"] for row in rows)
    figure = "mean_return" if stakes else "win_share" if shared else "wins"
    words, seats = figure.replace("_", " "), max(len(row["wins"]) for row in rows)
    sides = game.scoring.sides(seats).items()
    skill = SweepColumn("skill, points", lambda row: row["skill"]["gain"], points)
    return [
        *(of_side(f"{side} {words}", figure, own[0]) for side, own in sides),
        SweepColumn("turns", lambda row: row["per_game"]["turns"], _turns, is_share=False),
        SweepColumn("skill, in return", skill.of, Estimate.plain, False) if stakes else skill,
    ]


def sweep_table(game: Game, summary: Summary) -> TextTable:
    columns = sweep_columns(game, summary)

    def cell(column: SweepColumn, row: Row) -> str:
        return column.text(Estimate(**figure)) if (figure := column.of(row)) else ""

    return TextTable(
        "Boards",
        [*summary["boards"][0]["varied"], *(column.name for column in columns)],
        [
            [*row["varied"].values(), *(cell(one, row) for one in columns)]
            for row in summary["boards"]
        ],
    )


def figures_csv(game: Game, summary: Summary) -> str:
    """One line a figure: of each board, and of each of its pieces."""
    lines = []
    for row in summary["boards"]:
        figures = [
            ("", f"{name}_{seat}", one)
            for name in _by_seat(game)
            for seat, one in enumerate(row.get(name, ()))
        ]
        figures += [("", name, one) for name, one in row["per_game"].items()]
        figures += [("", name, row[name]) for name in ("drawn", "cut_off")]
        figures += [("", "skill_gain", row["skill"]["gain"])]
        figures += [
            (worth["piece"], name, worth[name])
            for worth in row["worths"]
            for name in (*WORTHS_IN_WINS, *WORTHS)
            if worth[name]
        ]
        figures += [
            ("", f"{name} of {label}", dict.fromkeys(Estimate._fields, count))
            for label, counts in row.get("answers", {}).items()
            for name, count in counts.items()
        ]
        lines += [
            {**row["varied"], "piece": piece, "figure": name, **figure}
            | {"format_version": summary["version"]}
            for piece, name, figure in figures
        ]
    return csv_text(lines)
