"""What a task measures of an agent among one kind of co-player."""

import numpy as np

from ...agents.interface import has_memory
from ...agents.player import LabelledAgent
from ...common.arrays import Array
from ...envs.engine.game import Game
from ..playing import among_by_turns
from ..results import Payoff, bounds_of
from ..statistics import Moments, Statistic
from .jobs import InSeries


def results_among(
    game: Game, agent: LabelledAgent, co_players: LabelledAgent, seats: int, games: int, seed: int
) -> dict[str, Statistic]:
    by_game = among_by_turns(game, agent, co_players, games, seed, seats)
    return {
        name: Moments(bounds_of(game, name)).add(results).statistics()[0]
        for name, results in by_game.items()
    }


def payoffs_in_series(
    payoff: Payoff, agent: LabelledAgent, co_players: LabelledAgent, cell: InSeries
) -> list[Statistic]:
    """Each series is one sample. A forgetful agent plays on the same dice."""

    def played(forgetting: bool) -> Array:
        table = payoff.game, agent, co_players, cell.games, cell.seed, cell.seats
        return among_by_turns(*table, series=cell.length, forgetting=forgetting)[payoff.figure]

    by_game = played(forgetting=False)
    samples = [by_game.mean(axis=0), *by_game]
    if cell.forgetting:
        samples += [(played(forgetting=True) if has_memory(agent.agent) else by_game).mean(axis=0)]
    return Moments(payoff.bounds).add(np.array(samples)).statistics()
