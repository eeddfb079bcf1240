"""A summary as tables of text: for the terminal, the report and the CSV file."""

import itertools
from typing import Any

from ...agents.answers import Answers, from_plain, in_sentences
from ...common.showing import TextTable
from ...envs.engine.game import Game
from ...envs.traits.scoring import Scoring
from ..results import figure_text, headings
from ..statistics import Estimate
from .text_tables import csv_text, figure_columns

Summary = dict[str, Any]

# At the end of the CSV file, so that no column has moved.
_LATER_FIGURES = ("wins", "drawn", "cut_off", "nash_average")


def columns_of(summary: Summary, game: Game) -> dict[str, str]:
    """The heading of each figure that is shown, with the one that ranks first."""
    rows, scoring, counts = summary["standings"], game.scoring, game.counts
    shared = ("wins", "drawn", "cut_off", "win_share")
    shown = headings(
        scoring, [{name: Estimate(**row[name]) for name in shared if name in row} for row in rows]
    )
    rate = shown.pop("win_share", None) or shown.pop("wins")
    columns = {"win_rate": rate, "team_win_rate": rate, "elo": "Elo"}
    columns |= {"nash_average": "Nash average", "nash_weight": "Nash weight"}
    columns |= {counts.prize_rate: counts.prize_column} | shown
    if summary["stakes"]:
        del columns["elo"]  # it goes by wins alone
    first = summary["ranked_by"]
    return {name: columns[name] for name in (first, *columns) if name in rows[0]}


def standings_table(summary: Summary, game: Game) -> TextTable:
    def cell(name: str, figure: Any) -> str:
        if name == "nash_weight":
            return f"{figure:.2f}"
        if name == "nash_average":
            return pair_text(summary, figure)
        return (
            Estimate(**figure).plain(0) if name == "elo" else figure_text(name, Estimate(**figure))
        )

    columns, words = columns_of(summary, game), game.scoring.ranking_words
    first = columns[summary["ranked_by"]]
    ranking = words if first in words else first
    luck = ", luck removed" * summary["remove_luck"]
    seatings = summary["seatings"]
    seated = f"{seatings:,} seatings on" if seatings > 1 else "one seating on"
    seated += " the same" * (seatings > 1 and seatings * summary["deals"] == summary["games"])
    games, deals = (
        f"{summary[key]:,} {key}" if summary[key] > 1 else f"one {key[:-1]}"
        for key in ("games", "deals")
    )
    return TextTable(
        f"Standings after {games} ({seated} {deals}{luck}), "
        f"with 95% intervals, ranked by {ranking}",
        ["", "agent", *columns.values()],
        [
            [str(row["rank"]), row["agent"], *(cell(name, row[name]) for name in columns)]
            for row in summary["standings"]
        ],
    )


def pair_figures(summary: Summary) -> dict[str, dict[str, dict[str, float]]]:
    name = "cross_play" if "cross_play" in summary else "head_to_head"
    return dict(summary[f"{name}_returns" if summary["stakes"] else name])


def pair_text(summary: Summary, figure: dict[str, float]) -> str:
    return Estimate(**figure).plain() if summary["stakes"] else Estimate(**figure).percent()


def pairs_table(summary: Summary) -> TextTable:
    pairs, stakes = pair_figures(summary), summary["stakes"]
    if "cross_play" in summary:
        figure = "the mean return of" if stakes else "how often the team wins, with"
        title = f"Cross-play: {figure} the row's agent among the column's"
    elif stakes:
        title = "Head to head: the row's mean return in games with the column's agent"
    else:
        title = "Head to head: the row's share of the wins that it or the column's agent took"
    return TextTable(
        title,
        ["", *pairs],
        [
            [label, *(pair_text(summary, row[other]) if other in row else "" for other in pairs)]
            for label, row in pairs.items()
        ],
    )


def verdicts(summary: Summary, game: Game) -> list[str]:
    """Which neighbours cannot be told apart. Each says why, where a figure seems to differ."""
    rows, columns = summary["standings"], columns_of(summary, game)
    ranking = summary["ranked_by"]
    by, found = columns[ranking], []
    if len(rows) > 1 and not any(row["tied_with_next"] for row in rows):
        found.append(f"Each agent is clearly ahead of the next in {by}.")
    for row, below in itertools.pairwise(rows):
        one, other = row["agent"], below["agent"]
        figures = [name for name in columns if isinstance(row[name], dict)]
        apart = [name for name in figures if _apart(row[name], below[name])]
        duel = _duel_winner(summary, one, other)
        beats = [f"{duel} does better head to head"] if duel else []
        if row["tied_with_next"]:
            though = [f"they differ in {columns[name]}" for name in apart] + beats
            but = f", though {' and '.join(though)}" * bool(though)
            found.append(f"{one} and {other} cannot be told apart in {by}{but}.")
        elif duel == other or {ranking, "elo"}.intersection(figures).difference(apart):
            lead = figure_text(ranking, Estimate(**row["lead_over_next"]))
            but = f", though {beats[0]}" if duel == other else ""
            found.append(f"Paired by deal, {one} leads {other} in {by} by {lead}{but}.")
    return found


def _apart(one: dict[str, float], other: dict[str, float]) -> bool:
    return one["low"] > other["high"] or other["low"] > one["high"]


def _duel_winner(summary: Summary, one: str, other: str) -> str | None:
    """Which of the two the head-to-head table shows to be the better, if either."""
    pairs = pair_figures(summary)
    if "cross_play" in summary or other not in pairs[one]:
        return None
    there, back = pairs[one][other], pairs[other][one]
    return (one if there["value"] > back["value"] else other) if _apart(there, back) else None


def answer_notes(summary: Summary) -> list[str]:
    return in_sentences(from_plain(summary["answers"]))


def undecided_notes(figures: list[dict[str, Any]], scoring: Scoring) -> list[str]:
    """Of a tournament's summary, or of the boards of a sweep."""
    up_to, notes = "up to " * (len(figures) > 1), []
    if cut_off := max(one["cut_off"]["value"] for one in figures):
        notes.append(f"The turn limit cut off {up_to}{cut_off:.2%} of the games; nobody won those.")
    if drawn := max(one["drawn"]["value"] for one in figures):
        notes.append(f"There was a draw in {up_to}{drawn:.2%} of the games.")
    if notes and scoring.even_share is not None:
        notes.append("In a win share, a game that nobody won is shared by all seats.")
    return notes


def standings_csv(summary: Summary, game: Game) -> str:
    def figures(row: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        cells = (figure_columns(name, row[name]) for name in names if name in row)
        return {column: value for three in cells for column, value in three.items()}

    answers = summary["answers"]
    first = ("win_rate", "elo", "team_win_rate", game.counts.prize_rate, "mean_return")
    return csv_text(
        [
            {name: row[name] for name in ("rank", "agent", "seats")}
            | figures(row, first)
            | {"tied_with_next": int(row["tied_with_next"]), "format_version": summary["version"]}
            | figures(row, _LATER_FIGURES)
            | ({"nash_weight": row["nash_weight"]} if "nash_weight" in row else {})
            | (answers.get(row["agent"], dict.fromkeys(Answers._fields)) if answers else {})
            for row in summary["standings"]
        ]
    )
