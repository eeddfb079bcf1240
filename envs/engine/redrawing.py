"""A history that one seat cannot tell from the real one, for a game with no way of its own."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...common.errors import InputError
from .secrecy import after, sight
from .state import State

_PARTICLES = (16, 16, 128, 1024, 8192)  # in each attempt


def redrawn(
    state: State, witnesses: Sequence[int], seat: int, rng: np.random.Generator
) -> list[Any]:
    """By a particle filter, which takes each hidden action for a random one."""
    real, clues = state.game.new_state(), []
    for move in state.history:
        seen = real.as_seen(move, seat)
        real.apply(move)
        clues.append((seen, _shown(real, seat)))
    for count in _PARTICLES:
        twins = [(state.game.new_state(), 1.0)]
        for seen, shown in clues:
            ways = [
                ((twin, move), weight * chance)
                for twin, weight in twins
                for move, chance in _moves_seen_as(seen, twin, seat, count, rng)
            ]
            children = ((after(*way), weight) for way, weight in _thinned(ways, count, rng))
            twins = [(twin, weight) for twin, weight in children if _shown(twin, seat) == shown]
        for twin, _ in _thinned(twins, 1, rng):
            return list(twin.history)
    raise InputError(
        f"no other history of {state.game.label} fitted in {_PARTICLES[-1]:,} tries. The game "
        "needs a `redrawn` of its own, in the module that it registers as `secrets`"
    )


def _moves_seen_as(
    seen: Any, state: State, seat: int, most: int, rng: np.random.Generator
) -> Iterator[tuple[Any, float]]:
    """Each with its chance. An action that was seen is taken as given."""
    ways: list[tuple[Any, float]] = state.chance_outcomes()
    if not ways:
        by_seat = filter(None, map(state.legal_actions, range(state.game.num_players)))
        options = [
            legal if action is None else [action] * (action in legal)
            for legal, action in zip(
                by_seat, [seen] if state.seat is not None else seen, strict=True
            )
        ]
        joint: list[tuple[int, ...]]
        if math.prod(map(len, options)) > most:
            joint = list(zip(*(rng.choice(one, most).tolist() for one in options), strict=True))
        else:
            joint = list(itertools.product(*options))
        ways = [(move if state.seat is None else move[0], 1 / len(joint)) for move in joint]
    return (way for way in ways if state.as_seen(way[0], seat) == seen)


def _thinned(
    weighted: list[tuple[Any, float]], most: int, rng: np.random.Generator
) -> list[tuple[Any, float]]:
    """At most so many, by systematic resampling, with weights that sum to 1."""
    shares = np.array([weight for _, weight in weighted])
    shares /= shares.sum()
    if len(weighted) > most:
        shares = np.diff(np.floor(shares.cumsum() * most + rng.random()), prepend=0) / most
    return [(item, share) for (item, _), share in zip(weighted, shares, strict=True) if share]


def _shown(state: State, seat: int) -> tuple[Any, ...]:
    return state.kind, state.seat, state.witness, sight(state, seat)
