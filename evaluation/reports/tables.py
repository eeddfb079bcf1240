"""A summary as tables of text: for the terminal, the report and the CSV file."""

import csv
import io
import itertools
from collections.abc import Callable
from typing import Any

from ...common.showing import TextTable
from ...envs.traits.scoring import Scoring
from ..statistics import Estimate
from .text_tables import spreadsheet_text

Summary = dict[str, Any]

_COLUMNS: dict[str, tuple[str, Callable[[Estimate], str]]] = {
    "win_rate": ("wins", Estimate.percent),
    "elo": ("Elo", lambda estimate: estimate.plain(0)),
    "team_win_rate": ("team wins", Estimate.percent),
    "title_rate": ("titles", Estimate.percent),
    "mean_return": ("mean return", Estimate.plain),
}


def figure_names(summary: Summary) -> list[str]:
    return [name for name in _COLUMNS if name in summary["standings"][0]]


def standings_table(summary: Summary, scoring: Scoring | None = None) -> TextTable:
    """With `scoring`, it says what it is ranked by, and has that figure first."""
    ranked_by = scoring and scoring.ranked_by
    names = sorted(figure_names(summary), key=lambda name: name != ranked_by)
    ranking = f", ranked by {scoring.ranking_words}" if scoring else ""
    luck = ", luck removed" * summary["remove_luck"]
    seatings = summary["seatings"]
    seated = f"{seatings:,} seatings on the same" if seatings > 1 else "one seating on"
    return TextTable(
        f"Standings after {summary['games']:,} games ({seated} {summary['deals']:,} deals{luck}), "
        f"with 95% intervals{ranking}",
        ["", "agent", *(_COLUMNS[name][0] for name in names)],
        [
            [str(row["rank"]), row["agent"], *(_COLUMNS[n][1](Estimate(**row[n])) for n in names)]
            for row in summary["standings"]
        ],
    )


def pair_figures(summary: Summary) -> dict[str, dict[str, dict[str, float]]]:
    return dict(summary.get("cross_play") or summary["head_to_head"])


def pairs_table(summary: Summary) -> TextTable:
    pairs = pair_figures(summary)
    return TextTable(
        "Cross-play: how often the team wins, with the row's agent among the column's"
        if "cross_play" in summary
        else "Head to head: the row's share of the games that it or the column's agent won",
        ["", *pairs],
        [
            [label, *(Estimate(**row[other]).percent() if other in row else "" for other in pairs)]
            for label, row in pairs.items()
        ],
    )


def verdicts(summary: Summary, scoring: Scoring | None = None) -> list[str]:
    """Which neighbours in the standings cannot be told apart."""
    rows = summary["standings"]
    by = f" in {_COLUMNS[scoring.ranked_by][0]}" if scoring else ""
    ties = [
        f"{row['agent']} and {below['agent']} cannot be told apart{by}."
        for row, below in itertools.pairwise(rows)
        if row["tied_with_next"]
    ]
    return ties or [f"Each agent is clearly ahead of the next{by}."] * (len(rows) > 1)


def standings_csv(summary: Summary) -> str:
    names, text = figure_names(summary), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    ends = [f"{name}{end}" for name in names for end in ("", "_low", "_high")]
    writer.writerow(["rank", "agent", "seats", *ends, "tied_with_next", "format_version"])
    for row in summary["standings"]:
        numbers = [number for name in names for number in row[name].values()]
        writer.writerow(
            [
                row["rank"],
                spreadsheet_text(row["agent"]),
                row["seats"],
                *numbers,
                int(row["tied_with_next"]),
                summary["version"],
            ]
        )
    return text.getvalue()
