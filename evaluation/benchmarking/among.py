"""An agent in some seats and one kind of co-player in the rest, with the seats rotated."""

import itertools

import numpy as np

from ...agents.player import Player, Side, play_out
from ...agents.specs import Entrant
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..playing import unit_ranges
from ..results import bounds_of, results_of
from ..statistics import Moments, Statistic


def results_among(
    game: Game, agent: Entrant, co_players: Entrant, seats: int, games: int, seed: int
) -> dict[str, Statistic]:
    """The agent's results with `seats` of the seats, averaged over those. Both must be loaded.

    Each game has dice of its own, and game i takes the i-th choice of seats, round and round.
    """
    every = range(game.num_players)
    choices = np.array([np.isin(every, own) for own in itertools.combinations(every, seats)])
    found: dict[str, Moments] = {}
    for numbers in unit_ranges(games):
        own = choices[np.asarray(numbers) % len(choices)]
        batch = BatchEnv(game, len(numbers), seed, autoreset=False)
        step = batch.reset(game_ids=np.asarray(numbers))
        rngs = [np.random.default_rng(derive_seed(seed, numbers.start, side)) for side in range(2)]
        ours, theirs = (Player(*one, game, len(numbers)) for one in (agent, co_players))
        returns = play_out(batch, step, [Side(ours, rngs[0], own), Side(theirs, rngs[1], ~own)])
        for name, by_seat in results_of(game, returns, step.truncated).items():
            mean = (by_seat * own.T).sum(axis=0, keepdims=True) / seats
            found.setdefault(name, Moments(bounds_of(game, name))).add(mean)
    return {name: moments.statistics()[0] for name, moments in found.items()}
