"""A benchmark's summary as tables: for the terminal, the report and a paper."""

from collections.abc import Callable
from typing import Any

from ...agents.answers import Answers
from ...common.files import MADE_WITH
from ...common.showing import TextTable
from ..statistics import Estimate
from . import text_tables
from .latex import latex
from .tables import Summary

_DAGGER = "\N{DAGGER}"


def methods_table(summary: Summary) -> TextTable:
    rows, names = summary["methods"], _column_names(summary)
    digits = _digits(summary)
    trained = any(map(_steps_text, rows))
    several = any(len(row["seeds"]) > 1 for row in rows)

    def cells(row: dict[str, Any]) -> list[str]:
        columns = _columns(row)
        if _has_one_pair(row):
            columns["cross_play"] = dict.fromkeys(Estimate._fields, columns["cross_play"]["value"])
        figures = [row["score"], *[row["iqm"]] * several, *map(columns.get, names)]
        texts = [figure_text(figure, digits) for figure in figures]
        steps = [_steps_text(row) or "none"] * trained
        return [marked_name(row), str(len(row["seeds"])), *steps, *texts]

    columns = [name.replace("_", "-" if name.endswith("play") else " ") for name in names]
    header = ["method", "seeds", *["steps"] * trained, "score", *["IQM"] * several, *columns]
    title = f"{summary['task']}: {summary['score_is']}. Ranges are 95% intervals."
    return TextTable(" ".join([title, *cautions(summary), MADE_WITH]), header, [*map(cells, rows)])


def co_players_table(summary: Summary) -> TextTable | None:
    rows = summary["methods"]
    if not rows[0]["by_company"]:
        return None
    digits = _digits(summary) - 1
    where = "on each board" if summary.get("boards") else "with each kind of co-player"
    return TextTable(
        f"The score {where}",
        ["", *map(marked_name, rows)],
        [
            [name, *(figure_text(row["by_company"][name]["score"], digits) for row in rows)]
            for name in rows[0]["by_company"]
        ],
    )


def by_game_table(summary: Summary) -> TextTable | None:
    rows = summary["methods"]
    if "by_game" not in rows[0]:
        return None
    games = zip(*(row["by_game"] for row in rows), strict=True)
    return TextTable(
        "The score in each game of a series",
        ["game", *map(marked_name, rows)],
        [[str(at), *(figure_text(one, 2) for one in game)] for at, game in enumerate(games, 1)],
    )


def beats_table(summary: Summary) -> TextTable | None:
    rows = summary["methods"]
    labels = [row["method"] for row in rows]
    if len(rows) < 2:
        return None
    return TextTable(
        "The chance that a seed of the row's method beats a seed of the column's",
        ["", *map(marked_name, rows)],
        [
            [
                marked_name(row),
                *(f"{row['beats'][at]:.0%}" if at in row["beats"] else "" for at in labels),
            ]
            for row in rows
        ],
    )


def cautions(summary: Summary) -> list[str]:
    """What a reader of the table must know."""
    rows, said = summary["methods"], _of_all_methods(summary)
    if summary["games"] and any(len(row["seeds"]) == 1 for row in rows):
        luck = "choice of the puzzles" if is_of_puzzles(summary) else "luck of the games"
        said.append(f"With one seed, an interval allows only for the {luck}.")
    if any(map(_has_one_pair, rows)):
        said.append(
            "With two seeds cross-play has no interval, as one pair cannot show how pairs differ."
        )
    if "forgetting" in rows[0]:
        said.append("Forgetting is the score with the agent's memory wiped after each game.")
    if any(row["population_steps"] for row in rows):
        counted = ", and the budget counts them" * summary.get("budget_counts_partners", False)
        said.append(f"Steps after a plus sign trained its partners{counted}.")
    if any(row.get("branched_steps") for row in rows):
        said.append("Steps in brackets were simulated to look ahead, and are not charged.")
    if any(row["over_budget"] for row in rows):
        said.append(f"A star marks {_over_budget(summary)}, so no standard score.")
    if not all(row.get("steps_known", True) for row in rows):
        said.append("A method whose steps are unknown has no standard score.")
    if any(row.get("held_out") for row in rows):
        what = "boards" if summary.get("boards") else "partners"
        said.append(
            f"A dagger ({_DAGGER}) marks held-out {what} in training, so no standard score."
        )
    origins = dict.fromkeys((_mark(row), _origin(row)) for row in rows if row.get("source"))
    said += [f"Rows marked {mark} were {origin}." for mark, origin in origins]
    return said + [f"{row['method']}: {one}." for row in rows for one in _of_one_method(row)]


def is_of_puzzles(summary: Summary) -> bool:
    return "best_moves" in _column_names(summary)


def _mark(row: dict[str, Any]) -> str:
    return "published" if row["published"] else "imported"


def _origin(row: dict[str, Any]) -> str:
    version = row["spellrace_version"]
    release = f"spellrace {version}" if version else "a release that did not record its version"
    return f"not measured here, but by {release}" + f", and come from {row['source']}" * (
        not row["published"]
    )


def _of_all_methods(summary: Summary) -> list[str]:
    changes = " and ".join(summary["changes"])
    changed = [f"These are no standard scores: they use {changes}."] * bool(changes)
    return [*changed, *summary.get("cautions", ())]


def _of_one_method(row: dict[str, Any]) -> list[str]:
    shares = {"drawn": row.get("drawn"), "cut off": row.get("cut_off")}
    ended = " and ".join(f"{share:.2%} were {how}" for how, share in shares.items() if share)
    return [*row.get("cautions", ()), *[f"of its games, {ended}"] * bool(ended)]


def _over_budget(summary: Summary) -> str:
    return f"more training than the budget of {_millions(summary['budget'])} steps"


def marked_name(row: dict[str, Any]) -> str:
    mark = f" ({_mark(row)})" if row.get("source") else ""
    return f"{row['method']}{_DAGGER * bool(row.get('held_out'))}{mark}"


def _has_one_pair(row: dict[str, Any]) -> bool:
    return "cross_play" in row["columns"] and len(row["seeds"]) == 2


def figure_text(figure: dict[str, float] | None, digits: int = 3) -> str:
    if figure is None:
        return ""
    exact = figure["low"] == figure["high"]
    return f"{figure['value']:z.{digits}f}" if exact else Estimate(**figure).plain(digits)


def as_markdown(summary: Summary) -> str:
    table = methods_table(summary)
    return f"{text_tables.markdown(table)}\n{text_tables.markdown_text(table.title)}\n"


def as_latex(summary: Summary) -> str:
    return latex(methods_table(summary))


def as_csv(summary: Summary) -> str:
    def line(row: dict[str, Any]) -> dict[str, Any]:
        cells = {"method": row["method"], "seeds": len(row["seeds"])}
        cells |= {name: row[name] for name in ("steps", "population_steps")}
        for name in ("score", "iqm", *_column_names(summary)):
            cells |= text_tables.figure_columns(name, (row | row["columns"]).get(name))
        for at, figure in enumerate(row.get("by_game", ()), start=1):
            cells |= text_tables.figure_columns(f"game_{at}", figure)
        doubts = [_over_budget(summary)] * row["over_budget"]
        doubts += ["its steps are unknown"] * (not row.get("steps_known", True))
        if any("answers" in one for one in summary["methods"]):
            cells |= dict.fromkeys(Answers._fields) | row.get("answers", {})
        return cells | {
            "task": summary["task"],
            "standard": int((summary | row)["standard"]),
            "format_version": summary["version"],
            "steps_known": int(row.get("steps_known", True)),
            "steps_at_least": row.get("steps_at_least"),
            "held_out": " ".join(row.get("held_out", ())),
            "cautions": "; ".join([*_of_all_methods(summary), *doubts, *_of_one_method(row)]),
            "branched_steps": row.get("branched_steps", 0),
            "published": int(row.get("published", False)),
            **{name: row.get(name) for name in ("source", "command", "spellrace_version")},
        }

    return text_tables.csv_text([line(row) for row in summary["methods"]])


DETAILS = (beats_table, by_game_table, co_players_table)
KINDS: dict[str, Callable[[Summary], str]] = {
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}


def _column_names(summary: Summary) -> list[str]:
    return list(dict.fromkeys(name for row in summary["methods"] for name in _columns(row)))


def _columns(row: dict[str, Any]) -> dict[str, Any]:
    return dict(row["columns"]) | {name: row[name] for name in ("forgetting",) if name in row}


def _digits(summary: Summary) -> int:
    return 5 if not summary["games"] else 4 if {"loss", "cost"} & {*_column_names(summary)} else 3


def _steps_text(row: dict[str, Any]) -> str:
    """Empty for a bot, which has not learned."""
    steps, known = row.get("steps_at_least", row["steps"]), row.get("steps_known", True)
    if known and row["steps"] is None:
        return ""
    text = _millions(steps) + "*" * bool(row["over_budget"])
    if not known:
        text = f"unknown, over {text}" if steps else "unknown"
    branched = row.get("branched_steps", 0)
    text += f" ({_millions(branched)})" * bool(branched)
    return text + f" + {_millions(row['population_steps'])}" * bool(row["population_steps"])


def _millions(steps: int) -> str:
    return f"{steps / 1e6:,.1f}M".replace(".0M", "M") if steps >= 1e6 else f"{steps:,}"
