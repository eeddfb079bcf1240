"""Who sits where. Agents are numbers here, in the order of their labels."""

import itertools
import math

import numpy as np

from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ...envs.traits.scoring import Seating

MAX_SEATINGS = 360  # beyond this, a balanced sample of about this many
_CANDIDATES = 40


def seatings(game: Game, agents: int, seed: int) -> list[Seating]:
    """Every seating that the scoring allows, or a sample with each agent in each seat alike."""
    seats = game.num_players
    distinct = game.scoring.seats_agents_once(agents, seats)
    total = math.perm(agents, seats) if distinct else agents**seats
    if total > MAX_SEATINGS and seats > 2:
        return _sample(game, agents, distinct, np.random.default_rng(derive_seed(seed, "schedule")))
    if distinct:
        return list(itertools.permutations(range(agents), seats))
    every = itertools.product(range(agents), repeat=seats)
    return [seating for seating in every if len(set(seating)) >= game.scoring.fewest_agents]


def cross_play_seatings(game: Game, agents: int) -> list[Seating]:
    """One agent in each seat in turn, among each kind of partner."""
    seats = range(game.num_players)
    pairs = itertools.product(range(agents), range(agents), seats)
    return sorted(
        {tuple(guest if at == seat else host for at in seats) for guest, host, seat in pairs}
    )


def families(seated: list[Seating]) -> list[list[Seating]]:
    """The seatings, with those together that are one table turned round."""
    found: dict[Seating, list[Seating]] = {}
    for seating in seated:
        found.setdefault(min(_rotations(seating)), []).append(seating)
    return list(found.values())


def _rotations(seating: Seating) -> list[Seating]:
    return [seating[turn:] + seating[:turn] for turn in range(len(seating))]


def _sample(game: Game, agents: int, distinct: bool, rng: np.random.Generator) -> list[Seating]:
    """Whole orbits of seatings, chosen so that all pairs meet, and about equally often."""
    seats = game.num_players
    chosen: set[Seating] = set()
    met = np.zeros(agents)  # like `meetings`, but in the seatings that are needed anyway
    for seating in game.scoring.needed_seatings(agents, seats):
        chosen |= _orbit(seating, agents)
        met += _distances(seating, agents)
    meetings = np.zeros(agents)  # by the distance between two agents' numbers
    while len(chosen) < MAX_SEATINGS or not (met + meetings)[1:].all():
        drawn = (
            tuple(rng.choice(agents, seats, not distinct).tolist()) for _ in range(_CANDIDATES)
        )
        fresh = [seating for seating in drawn if seating not in chosen and len(set(seating)) > 1]
        if fresh:
            best = min(
                fresh, key=lambda seating: (meetings + _distances(seating, agents))[1:].var()
            )
            chosen |= _orbit(best, agents)
            meetings += _distances(best, agents)
    return sorted(chosen)


def _orbit(seating: Seating, agents: int) -> set[Seating]:
    """A seating in every rotation of the seats and every rotation of the agents."""
    return {
        tuple((agent + shift) % agents for agent in turned)
        for turned in _rotations(seating)
        for shift in range(agents)
    }


def _distances(seating: Seating, agents: int) -> np.ndarray:
    gaps = [(second - first) % agents for first, second in itertools.permutations(seating, 2)]
    return np.bincount(gaps, minlength=agents)
