"""The units of a benchmark's work."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from ...agents.answers import Answers
from ...agents.specs import AgentSpec
from ...envs.engine.game import Game
from ..results import SHARE, Payoff
from ..statistics import Statistic

_BEST_RESPONSE = (0.5, 1.0)  # it wins at least the half that a copy would


class Among(NamedTuple):
    """What an agent gets with `seats` of the seats, and `co_players` in the rest."""

    co_players: AgentSpec
    seats: int
    games: int
    seed: int


class InSeries(NamedTuple):
    """As `Among`, in series of `length`. Its statistics are the mean over a series, each game's,
    and with `forgetting` the mean again with the agent's memory wiped after each game.
    """

    co_players: AgentSpec
    seats: int
    games: int
    seed: int
    length: int
    forgetting: bool


class AtTable(NamedTuple):
    """An agent's share of the wins in one seat, with so many `players`."""

    co_players: AgentSpec
    players: int
    games: int
    seed: int


class Exact(NamedTuple):
    """How often the exact best response to an agent wins."""


class Gain(NamedTuple):
    """What a seat gains, on average, by alone changing from the agent to its best response."""


class Bounds(NamedTuple):
    """Two statistics: how often a legal response wins, and how often any can at most."""

    seed: int


class OnBoard(NamedTuple):
    """On a held-out board: the wins of a team of copies, or else the loss that `grade` finds."""

    board: Game
    graded: bool
    games: int
    seed: int

    def __repr__(self) -> str:
        return _stored_name(self)


class OnPuzzles(NamedTuple):
    """Two statistics of a board's first puzzles: the mean cost, and the share of best moves."""

    board: Game
    file: str
    name: str
    games: int
    seed: int

    def __repr__(self) -> str:
        return _stored_name(self)


def _stored_name(cell: OnBoard | OnPuzzles) -> str:
    described = json.dumps([cell.board.identity(), *cell[1:]], sort_keys=True)
    return f"{type(cell).__name__}({described})"


Cell = Among | InSeries | AtTable | Exact | Gain | Bounds | OnBoard | OnPuzzles


class Job(NamedTuple):
    agent: AgentSpec
    cells: tuple[Cell, ...]


class Found(NamedTuple):
    stats: list[Statistic]
    drawn: float = 0.0  # these two are shares of the games that were played
    cut_off: float = 0.0
    answers: Answers = Answers()  # of a `TextAgent`


def ranges_of(payoff: Payoff, cells: Iterable[Cell]) -> list[tuple[float, float]]:
    """That of each statistic that these cells give."""
    lowest, highest = payoff.game.return_range
    by_kind = {
        Among: [payoff.bounds],
        Exact: [_BEST_RESPONSE],
        Gain: [(0.0, highest - lowest)],
        Bounds: [SHARE, _BEST_RESPONSE],
        OnBoard: [SHARE],
        OnPuzzles: [SHARE, SHARE],
        AtTable: [SHARE],
    }
    found = []
    for cell in cells:
        if isinstance(cell, InSeries):
            found += by_kind[Among] * (1 + cell.length + cell.forgetting)
        else:
            found += by_kind[type(cell)]
    return found
