"""What `balance` found, as sentences and tables: for the terminal, the report and CSV files."""

import csv
import io
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ...common.showing import Part, TextTable
from ...envs.engine.game import Game
from ..statistics import Estimate
from .tables import Summary
from .text_tables import spreadsheet_text

Figure = dict[str, float]
Row = dict[str, Any]  # one of a summary's `boards`

WORTHS = ("when_met", "turns", "starter_wins")
WORTH_NOTE = (
    "When met: the points of winning chance that it gives whoever lands on it or holds it, against "
    "the same moment without it. The other two compare the whole board with the board that lacks "
    "it, on the same deals: wins are in points, and a missed turn counts as none. A figure with no "
    "margin is exact."
)


class Measure(NamedTuple):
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
    notes = [WORTH_NOTE] * bool(worths)
    if is_sweep(summary):
        return [
            heading(game, summary),
            sweep_table(game, summary),
            skill_note(game, summary),
            *cautions(summary),
            *worths,
            *notes,
        ]
    (row,) = boards
    told: list[Part] = [*findings(game, row), *cautions(summary), ""]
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
    strong, weak = (Estimate(**skill[name]) for name in ("wins", "random_wins"))
    if game.team_game:
        seat, who = 0, "The team"
        compared = (
            f"a team of {skill['agent']} wins {strong.percent()}, one of random {weak.percent()}"
        )
    else:
        seat, who = game.new_state().seat or 0, "Whoever starts"
        compared = (
            f"{skill['agent']} wins {strong.percent()} among random players, where an even share "
            f"is {weak.value:.1%}"
        )
    wins = f"{who} wins {Estimate(**row['wins'][seat]).percent()}"
    gain = f"Skill is worth {points(Estimate(**skill['gain']))} points"
    if row["exact_wins"]:
        wins += f", exactly {row['exact_wins'][seat]:.2%}"
    if skill["exact_gain"] is not None:
        gain += f", exactly {100 * skill['exact_gain']:+.2f}"
    return [
        f"{wins}.",
        f"A game takes {turns} turns, and nine in ten take {usual}.",
        f"{gain}: {compared}.",
    ]


def skill_note(game: Game, summary: Summary) -> str:
    strong = summary["boards"][0]["skill"]["agent"]
    if game.team_game:
        return f"Skill is how many points more a team of {strong} wins than one of random."
    return f"Skill is how many points more than an even share {strong} wins among random players."


def cautions(summary: Summary) -> list[str]:
    most = max(row["cut_off"]["value"] for row in summary["boards"])
    up_to = "up to " * is_sweep(summary)
    return [f"The turn limit cut off {up_to}{most:.2%} of the games; nobody won those."] * (
        most > 0
    )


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


def seats_table(game: Game, row: Row) -> TextTable:
    columns = {game.scoring.wins_word: row["wins"]}
    columns |= {"titles": row["titles"]} if "titles" in row else {}
    rows = [
        [str(seat), *(Estimate(**figures[seat]).percent() for figures in columns.values())]
        for seat in range(len(row["wins"]))
    ]
    return TextTable("Advantage by seat", ["seat", *columns], rows)


def counts_table(game: Game, row: Row) -> TextTable:
    rows = [
        [count.meaning, Estimate(**row["per_game"][count.name]).plain(2)]
        for count in game.counts.named
        if count.shown
    ]
    return TextTable("In one game", ["", "mean"], rows)


def worths_table(game: Game, row: Row) -> TextTable:
    where = "".join(f", with {name}={label}" for name, label in row["varied"].items())
    wins = "team's wins" if game.team_game else "starter's wins"
    return TextTable(
        f"What each piece is worth{where}",
        ["piece", "when met", "turns added", wins],
        [
            [
                worth["piece"],
                *(with_margin(worth[name], 1 if name == "turns" else 100) for name in WORTHS),
            ]
            for worth in row["worths"]
        ],
    )


def measures(game: Game, summary: Summary) -> list[Measure]:
    def seat_of(figures: str, seat: int) -> Callable[[Row], Figure | None]:
        return lambda row: row[figures][seat] if seat < len(row[figures]) else None

    seats = range(max(len(row["wins"]) for row in summary["boards"]))
    wins = [Measure(f"seat {seat} wins", seat_of("wins", seat), Estimate.percent) for seat in seats]
    if game.team_game:
        wins = [wins[0]._replace(name="team wins")]
    return [
        *wins,
        Measure("turns", lambda row: row["per_game"]["turns"], _turns, is_share=False),
        Measure("skill, points", lambda row: row["skill"]["gain"], points),
    ]


def sweep_table(game: Game, summary: Summary) -> TextTable:
    columns = measures(game, summary)

    def cell(measure: Measure, row: Row) -> str:
        return measure.text(Estimate(**figure)) if (figure := measure.of(row)) else ""

    return TextTable(
        "Boards",
        [*summary["boards"][0]["varied"], *(measure.name for measure in columns)],
        [
            [*row["varied"].values(), *(cell(one, row) for one in columns)]
            for row in summary["boards"]
        ],
    )


def figures_csv(game: Game, summary: Summary) -> str:
    """One line a figure: of each board, and of each of its pieces."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    varied = list(summary["boards"][0]["varied"])
    writer.writerow([*varied, "piece", "figure", "value", "low", "high", "format_version"])
    for row in summary["boards"]:
        figures = [("", f"wins_{seat}", one) for seat, one in enumerate(row["wins"])]
        figures += [("", f"titles_{seat}", one) for seat, one in enumerate(row.get("titles", ()))]
        figures += [("", name, one) for name, one in row["per_game"].items()]
        figures += [("", "skill_gain", row["skill"]["gain"])]
        figures += [
            (worth["piece"], name, worth[name])
            for worth in row["worths"]
            for name in WORTHS
            if worth[name]
        ]
        for piece, name, figure in figures:
            labels = map(spreadsheet_text, (*row["varied"].values(), piece))
            writer.writerow([*labels, name, *figure.values(), summary["version"]])
    return text.getvalue()
