"""What games come to for a seat. Every command takes these figures from here, and so they agree."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError
from ..common.showing import TextTable
from ..envs.engine.game import Game
from ..envs.engine.playouts import Playouts, random_playouts
from ..envs.traits.scoring import Scoring
from .statistics import Bounds, Estimate, Moments

Results = dict[str, Array]  # by the name of a figure, with the games or deals in the last axis
Figures = Mapping[str, Estimate]

SHARE = (0.0, 1.0)
_TRIAL_GAMES, _TRIAL_DECISIONS, _GAMES_FOR_LENGTH = (16, 8192), 2_000_000, 32


def results_of(game: Game, returns: Array, truncated: Array) -> Results:
    """(seats, games) for each figure, from (games, seats) returns."""
    game.check_returns(returns)
    if not game.is_vetted:
        _check_stakes(game, returns[~truncated])
    scoring, shape = game.scoring, returns.T.shape
    return {
        "wins": scoring.wins(returns).T,
        "drawn": np.broadcast_to(scoring.undecided(returns) & ~truncated, shape),
        "cut_off": np.broadcast_to(truncated, shape),
        "win_share": scoring.win_shares(returns).T,
        "mean_return": returns.T,
    }


def _check_stakes(game: Game, returns: Array) -> None:
    """Agents may reach stakes that random games do not, and must not then be compared by wins."""
    scoring, tried = game.scoring, trial_games(game)
    known = tried.returns[~tried.truncated]
    undeclared = scoring.stakes is None and not scoring.shows_stakes(known)
    if undeclared and scoring.shows_stakes(np.vstack([known, returns])):
        raise InputError(
            f"some wins in {game.label} pay more than others, which random games did not show. "
            f"Register it with `scoring=envs.{type(scoring).__name__}(stakes=True)` to compare "
            "agents by return, or with `stakes=False` to compare them by wins"
        )


def joined(parts: Sequence[Results]) -> Results:
    return {name: np.hstack([part[name] for part in parts]) for name in parts[0]}


def bounds_of(game: Game, figure: str) -> Bounds:
    return game.return_range if figure == "mean_return" else SHARE


def estimates_of(game: Game, results: Results) -> dict[str, Estimate]:
    """Of one seat or agent."""
    return {
        name: Moments(bounds_of(game, name)).add(deals[None]).estimates()[0]
        for name, deals in results.items()
    }


def as_dicts(figures: Figures) -> dict[str, dict[str, float]]:
    return {name: estimate.to_dict() for name, estimate in figures.items()}


class Payoff(NamedTuple):
    """What a seat plays for: its share of the win, or its return where there are stakes."""

    game: Game
    figure: str = "win_share"

    @property
    def by_return(self) -> bool:
        return self.figure == "mean_return"

    @property
    def bounds(self) -> Bounds:
        return bounds_of(self.game, self.figure)

    def of(self, returns: Array) -> Array:
        return returns.astype(float) if self.by_return else self.game.scoring.win_shares(returns)


def payoff_of(game: Game) -> Payoff:
    if (stakes := game.scoring.stakes) is None:
        tried = trial_games(game)
        stakes = game.scoring.shows_stakes(tried.returns[~tried.truncated])
    return Payoff(game, "mean_return" if stakes else "win_share")


def trial_games(game: Game) -> Playouts:
    """Random games, as many as take a moment. A misnamed rule or an overflow is refused."""
    return _trial_games(game, type(game))


@functools.lru_cache(maxsize=8)
def _trial_games(game: Game, kind: type) -> Playouts:
    """A class that gains a misnamed member makes equal games, so `kind` is part of the key."""
    strict = game.strictly()
    return random_playouts(strict, games_within(strict, _TRIAL_DECISIONS, _TRIAL_GAMES))


def games_within(game: Game, decisions: int, limits: tuple[int, int]) -> int:
    """How many games take that many decisions: fewer where they are long, so that nobody waits."""
    return int(np.clip(decisions / mean_decisions(game, _GAMES_FOR_LENGTH), *limits))


@functools.lru_cache(maxsize=64)
def mean_decisions(game: Game, games: int = 16) -> float:
    """In a few random games, and at least 1."""
    return max(float(random_playouts(game, games).decisions.mean()), 1)


def headings(scoring: Scoring, rows: Sequence[Figures]) -> dict[str, str]:
    """The figures worth a column. Where every game has one winner, wins say it all."""

    def differ(name: str, other: str | None = None) -> bool:
        gaps = (row[name].value - (row[other].value if other else 0) for row in rows if name in row)
        return any(abs(gap) > 1e-12 for gap in gaps)

    columns = {"wins": scoring.wins_word}
    columns |= {"drawn": "drawn"} if differ("drawn") else {}
    columns |= {"cut_off": "cut off"} if differ("cut_off") else {}
    columns |= {"win_share": "win share"} if differ("win_share", "wins") else {}
    return columns | {"mean_return": "mean return"}


def figure_text(name: str, estimate: Estimate) -> str:
    return estimate.plain() if name == "mean_return" else estimate.percent()


def results_table(
    title: str, scoring: Scoring, naming: list[str], rows: Sequence[tuple[list[str], Figures]]
) -> TextTable:
    """Each row is the cells that name it, under `naming`, and its figures."""
    columns = headings(scoring, [figures for _, figures in rows])
    lines = [[*names, *(figure_text(one, row[one]) for one in columns)] for names, row in rows]
    return TextTable(title, [*naming, *columns.values()], lines)
