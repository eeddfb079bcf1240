"""Playing one board: an agent in every seat, and a strong one where `random` could sit."""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from ...agents.exact import NoExactAnswerError
from ...agents.specs import Entrant, load
from ...common.arrays import Array
from ...envs.engine.game import Game
from ..exact.exploitability import exact_match
from ..playing import one_among, play_unit, unit_ranges
from ..tournaments.move_log import chronicle


class Trial(NamedTuple):
    game: Game
    agent: Entrant
    strong: Entrant
    games: int
    seed: int
    exact: bool | None  # None: where the agents allow it


class Exact(NamedTuple):
    wins: list[float]  # by seat
    skilled: float
    unskilled: float


class Deals(NamedTuple):
    """What each deal came to, in the last axis, so that boards can be compared deal by deal."""

    wins: Array  # by seat
    counts: Array  # as `game.counts` names them, and then any titles
    cut_off: Array
    skilled: (
        Array  # the strong agent's wins: as a team, or else among `random` in each seat in turn
    )
    unskilled: Array  # those of `random` in its place
    exact: Exact | None


def measure(trial: Trial) -> Deals:
    game, games, seed = trial.game, trial.games, trial.seed
    agent, strong, chance = (
        Entrant(one.label, load(one, game))
        for one in (trial.agent, trial.strong, Entrant("random", "random"))
    )
    exact = None
    if trial.exact is not False:
        with contextlib.suppress(*[NoExactAnswerError] * (trial.exact is None)):
            exact = _exact(game, agent, strong, chance)
    wins, counts, cut_off = _among_copies(game, agent, games, seed)
    if game.team_game:
        same = trial.strong == trial.agent
        skilled = (wins if same else _among_copies(game, strong, games, seed)[0])[0]
        unskilled = _among_copies(game, chance, games, seed)[0][0]
    else:
        skilled = one_among(game, strong, chance, games, seed)[0]
        unskilled = np.full(len(skilled), 1 / game.num_players)
    return Deals(wins, counts, cut_off, skilled, unskilled, exact)


def _among_copies(game: Game, agent: Entrant, games: int, seed: int) -> list[Array]:
    kept, units = len(game.counts.named) + game.counts.titles, []
    for numbers in unit_ranges(games):
        played = play_unit(game, [agent] * game.num_players, seed, numbers, keep_steps=True)
        counts = chronicle(game, seed, numbers, played.steps).counts[:, :kept].copy()
        units.append((game.scoring.wins(played.returns).T, counts.T, played.truncated))
    return [np.concatenate(parts, axis=-1) for parts in zip(*units, strict=True)]


def _exact(game: Game, agent: Entrant, strong: Entrant, chance: Entrant) -> Exact:
    def wins(line_up: Any) -> list[float]:
        return exact_match(game, line_up, progress=False)["win_rates"]

    if game.team_game:
        return Exact(wins(agent), wins(strong)[0], wins(chance)[0])
    seats = range(game.num_players)
    rotated = [wins([strong if at == seat else chance for at in seats])[seat] for seat in seats]
    return Exact(wins(agent), float(np.mean(rotated)), 1 / game.num_players)
