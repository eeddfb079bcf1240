"""What a task measures of an agent among one kind of co-player."""

from ...agents.player import LabelledAgent
from ...envs.engine.game import Game
from ..playing import among_by_turns
from ..results import bounds_of
from ..statistics import Moments, Statistic


def results_among(
    game: Game, agent: LabelledAgent, co_players: LabelledAgent, seats: int, games: int, seed: int
) -> dict[str, Statistic]:
    by_game = among_by_turns(game, agent, co_players, games, seed, seats)
    return {
        name: Moments(bounds_of(game, name)).add(results).statistics()[0]
        for name, results in by_game.items()
    }
