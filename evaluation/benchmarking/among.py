"""An agent in some seats and one kind of company in the rest, with the seats rotated."""

import itertools
from typing import NamedTuple

import numpy as np

from ...agents.player import Player
from ...agents.specs import Entrant
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..playing import unit_ranges
from ..statistics import PADDING


class Reading(NamedTuple):
    """A measured figure, and the variance that the luck of its games gives it."""

    value: float
    variance: float = 0.0


def wins_among(
    game: Game, agent: Entrant, company: Entrant, seats: int, games: int, seed: int
) -> Reading:
    """How often the agent wins with `seats` of the seats. Both must be loaded.

    Each game has dice of its own, and game i takes the i-th choice of seats, round and round.
    """
    every = range(game.num_players)
    choices = np.array([np.isin(every, own) for own in itertools.combinations(every, seats)])
    wins = 0
    for numbers in unit_ranges(games):
        own = choices[np.asarray(numbers) % len(choices)]
        batch = BatchEnv(game, len(numbers), seed, autoreset=False)
        step = batch.reset(game_ids=np.asarray(numbers))
        players = [Player(*one, game, len(numbers)) for one in (agent, company)]
        rngs = [np.random.default_rng(derive_seed(seed, numbers.start, side)) for side in range(2)]
        returns, actions = step.rewards.copy(), np.zeros(own.shape, np.int64)
        while step.acting.any():
            for player, sits, rng in zip(players, (own, ~own), rngs, strict=True):
                slots, places = (step.acting & sits).nonzero()
                if len(slots):
                    actions[slots, places] = player.choose(step, slots, places, rng)
            step = batch.step(actions)
            returns += step.rewards
        wins += int((game.scoring.wins(returns) & own).any(axis=1).sum())
    padded = (wins + PADDING) / (games + 2 * PADDING)  # so that few games never seem certain
    return Reading(wins / games, padded * (1 - padded) / games)
