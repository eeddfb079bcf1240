"""An agent in some seats and one kind of co-player in the rest, with the seats rotated."""

import itertools

import numpy as np

from ...agents.player import LabelledAgent, Player, Side
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..playing import play_sides, unit_ranges
from ..results import bounds_of, results_of
from ..statistics import Moments, Statistic


def results_among(
    game: Game, agent: LabelledAgent, co_players: LabelledAgent, seats: int, games: int, seed: int
) -> dict[str, Statistic]:
    """The agent's results with `seats` of the seats, averaged over those.

    Each game has dice of its own, and game i takes the i-th choice of seats, round and round. Tasks
    are bound to these games, where `one_among` plays every choice of seats on the same dice.
    """
    every = range(game.num_players)
    choices = np.array([np.isin(every, own) for own in itertools.combinations(every, seats)])
    found: dict[str, Moments] = {}
    for numbers in unit_ranges(games):
        own = choices[np.asarray(numbers) % len(choices)]
        rngs = [np.random.default_rng(derive_seed(seed, numbers.start, side)) for side in range(2)]
        ours, theirs = (Player(*one, game, len(numbers)) for one in (agent, co_players))
        sides = [Side(ours, rngs[0], own), Side(theirs, rngs[1], ~own)]
        returns, truncated, _ = play_sides(game, sides, seed, np.asarray(numbers))
        for name, by_seat in results_of(game, returns, truncated).items():
            mean = (by_seat * own.T).sum(axis=0, keepdims=True) / seats
            found.setdefault(name, Moments(bounds_of(game, name))).add(mean)
    return {name: moments.statistics()[0] for name, moments in found.items()}
