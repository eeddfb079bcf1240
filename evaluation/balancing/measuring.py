"""Playing one board: an agent in every seat, and a strong one where `random` could sit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...agents.exact import NoExactAnswerError
from ...agents.solving import Optimal
from ...agents.specs import Entrant, load
from ...common.arrays import Array
from ...envs.engine.game import Game
from ...envs.traits.registration import Piece
from ..exact.exploitability import exact_match
from ..playing import one_among, play_unit, unit_ranges
from ..tournaments.move_log import chronicle
from .meetings import gains_by_piece

_RANDOM = Entrant("random", "random")


class Trial(NamedTuple):
    game: Game
    agent: Entrant
    games: int
    seed: int
    exact: bool | None  # None: where the agents allow it
    strong: Entrant | None = None  # this and the next are for a whole board only
    pieces: Sequence[Piece] = ()


class Skill(NamedTuple):
    """Wins by deal: of a team, or else of one seat in turn among `random`."""

    strong: Array
    random: Array  # in the strong agent's place
    exact_gain: float | None


class Deals(NamedTuple):
    """What each deal came to, in the last axis, so that boards can be compared deal by deal."""

    wins: Array  # by seat
    counts: Array  # as `game.counts` names them, and then any titles
    cut_off: Array
    exact_wins: list[float] | None
    skill: Skill | None
    gains: list[Array]  # by piece, to whoever meets it


def measure(trial: Trial) -> Deals:
    game, games, seed = trial.game, trial.games, trial.seed
    agent = _loaded(trial.agent, game)
    exact_wins = _exact_wins(trial, [agent])
    wins, counts, cut_off = _among_copies(game, agent, games, seed)
    skill = trial.strong and _skill(trial, _loaded(trial.strong, game))
    solution = agent.source.solution if isinstance(agent.source, Optimal) else None
    gains = trial.pieces and gains_by_piece(game, trial.pieces, agent, games, seed, solution)
    return Deals(wins, counts, cut_off, exact_wins, skill, gains or [])


def _loaded(named: Entrant, game: Game) -> Entrant:
    return Entrant(named.label, load(named, game))


def _skill(trial: Trial, strong: Entrant) -> Skill:
    game, size, seats = trial.game, (trial.games, trial.seed), range(trial.game.num_players)
    chance = _loaded(_RANDOM, game)
    if game.team_game:
        best, worst = (_exact_wins(trial, [one]) for one in (strong, chance))
        skilled, unskilled = (_among_copies(game, one, *size)[0][0] for one in (strong, chance))
        return Skill(skilled, unskilled, best[0] - worst[0] if best and worst else None)
    line_ups = ([strong if at == seat else chance for at in seats] for seat in seats)
    exact = [wins[at] for at, one in enumerate(line_ups) if (wins := _exact_wins(trial, one))]
    skilled, even = one_among(game, strong, chance, *size)[0], 1 / len(seats)
    gain = float(np.mean(exact)) - even if len(exact) == len(seats) else None
    return Skill(skilled, np.full(len(skilled), even), gain)


def _exact_wins(trial: Trial, line_up: list[Entrant]) -> list[float] | None:
    if trial.exact is False:
        return None
    try:
        return exact_match(trial.game, line_up, progress=False)["win_rates"]
    except NoExactAnswerError:
        if trial.exact:
            raise
        return None


def _among_copies(game: Game, agent: Entrant, games: int, seed: int) -> list[Array]:
    kept, units = len(game.counts.named) + game.counts.titles, []
    for numbers in unit_ranges(games):
        played = play_unit(game, [agent] * game.num_players, seed, numbers, keep_steps=True)
        counts = chronicle(game, seed, numbers, played.steps).counts[:, :kept].copy()
        units.append((game.scoring.wins(played.returns).T, counts.T, played.truncated))
    return [np.concatenate(parts, axis=-1) for parts in zip(*units, strict=True)]
