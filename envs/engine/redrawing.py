"""A history that one seat cannot tell from the real one, for a game with no way of its own."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.errors import InputError
from .rulebook import NOBODY

_MOST_TRIES, _CANDIDATES = 10_000, 16


def redrawn(state: Any, witnesses: Sequence[int], seat: int, rng: np.random.Generator) -> list[Any]:
    """By trial. Of several that fit, one is chosen by how likely it makes the open draws."""
    real, seen = state.game.new_state(), []
    for move in state.history:
        real.apply(move)
        seen.append(_seen(real, seat))
    hidden = [witness not in (NOBODY, seat) for witness in witnesses]
    tries = (_tried(state, hidden, seen, seat, rng) for _ in range(_MOST_TRIES))
    if found := list(itertools.islice(filter(None, tries), _CANDIDATES)):
        logs = np.array([log_chance for _, log_chance in found])
        return found[int((logs + rng.gumbel(size=len(logs))).argmax())][0]
    raise InputError(
        f"no other history of {state.game.label} fitted in {_MOST_TRIES:,} tries. The game needs "
        "a `redrawn` of its own, in the module that it registers as `secrets`"
    )


def _tried(
    state: Any, hidden: list[bool], seen: list[Any], seat: int, rng: np.random.Generator
) -> tuple[list[Any], float] | None:
    twin, log_chance = state.game.new_state(), 0.0
    for move, is_hidden, wanted in zip(state.history, hidden, seen, strict=True):
        chances = dict(twin.chance_outcomes())
        if is_hidden:
            move = int(rng.choice(list(chances), p=list(chances.values())))
        try:
            twin.apply(move)
        except InputError:
            return None
        if _seen(twin, seat) != wanted:
            return None
        log_chance += math.log(chances[move]) if chances and not is_hidden else 0
    return twin.history, log_chance


def _seen(state: Any, seat: int) -> tuple[object, ...]:
    return state.kind, state.witness, state.observation(seat).tobytes()
