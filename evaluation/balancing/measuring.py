"""Playing one board: an agent in every seat, and a strong one where `random` could sit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...agents.answers import Answers, counting_answers, unplayed
from ...agents.exact import NoExactAnswerError
from ...agents.player import LabelledAgent
from ...agents.solving import Optimal
from ...agents.specs import AgentSpec, parse_spec
from ...common.arrays import Array
from ...envs.engine.game import Game
from ...envs.traits.registration import Piece
from ..exact.exploitability import exact_match
from ..playing import one_among, play_unit, unit_ranges
from ..results import Results, joined, payoff_of, results_of
from ..tournaments.move_log import chronicle
from .meetings import gains_by_piece


class Trial(NamedTuple):
    game: Game
    agent: AgentSpec
    games: int
    seed: int
    exact: bool | None  # None: where the agents allow it
    strong: AgentSpec | None = None  # this and the next are for a whole board only
    pieces: Sequence[Piece] = ()


class Skill(NamedTuple):
    """Results by deal: of each side in turn, with `random` in any other seats."""

    strong: Results
    random: Results  # in the strong agent's place
    exact_gain: float | None


class Deals(NamedTuple):
    """What each deal came to, in the last axis, so that boards can be compared deal by deal."""

    results: Results  # by seat
    counts: Array  # as `game.counts` names them, and then any shares of a prize
    exact_wins: list[float] | None
    skill: Skill | None
    gains: list[Array]  # by piece, to whoever meets it
    answers: dict[str, Answers]


def measure(trial: Trial) -> Deals:
    game, games, seed = trial.game, trial.games, trial.seed
    agent = trial.agent.labelled(game)
    exact = _exact(trial, [agent])
    solution = agent.agent.solution if isinstance(agent.agent, Optimal) else None
    with counting_answers() as answers:
        results, counts = _among_copies(game, agent, games, seed)
        skill = _skill(trial, trial.strong.labelled(game)) if trial.strong else None
        gains = trial.pieces and gains_by_piece(game, trial.pieces, agent, games, seed, solution)
    return Deals(
        results, counts, exact["win_rates"] if exact else None, skill, gains or [], answers
    )


def _skill(trial: Trial, strong: LabelledAgent) -> Skill:
    """Both are measured in one way and on the same deals, so an agent has no skill over itself."""
    chance = parse_spec("random").labelled(trial.game)
    (skilled, best), (unskilled, worst) = (_among(trial, one, chance) for one in (strong, chance))
    return Skill(skilled, unskilled, None if best is None or worst is None else best - worst)


def _among(
    trial: Trial, agent: LabelledAgent, others: LabelledAgent
) -> tuple[Results, float | None]:
    """Its results by deal, and its exact payoff if there is one."""
    game, seats = trial.game, range(trial.game.num_players)
    sides, exact = list(game.scoring.sides(len(seats)).values()), []
    for own in sides:
        if payoffs := _exact_payoffs(trial, [agent if at in own else others for at in seats]):
            exact += [payoffs[seat] for seat in own]
    results = one_among(game, agent, others, trial.games, trial.seed, sides)
    return results, float(np.mean(exact)) if len(exact) == len(seats) else None


def _exact_payoffs(trial: Trial, line_up: list[LabelledAgent]) -> list[float] | None:
    exact = _exact(trial, line_up)
    key = "mean_returns" if payoff_of(trial.game).by_return else "win_shares"
    return exact[key] if exact else None


def _exact(trial: Trial, line_up: list[LabelledAgent]) -> dict[str, list[float]] | None:
    if trial.exact is False:
        return None
    try:
        with unplayed(asking=True):
            return exact_match(trial.game, line_up, progress=False)
    except NoExactAnswerError:
        if trial.exact:
            raise
        return None


def _among_copies(game: Game, agent: LabelledAgent, games: int, seed: int) -> tuple[Results, Array]:
    kept, results, counts = len(game.counts.named) + game.counts.titles, [], []
    for numbers in unit_ranges(games):
        played = play_unit(game, [agent] * game.num_players, seed, numbers, keep_steps=True)
        counts.append(chronicle(game, seed, numbers, played.steps).counts[:, :kept].T.copy())
        results.append(results_of(game, played.returns, played.truncated))
    return joined(results), np.hstack(counts)
