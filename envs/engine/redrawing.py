"""A history that one seat cannot tell from the real one, for a game with no way of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.errors import InputError
from .rulebook import NOBODY

_MOST_TRIES = 10_000


def redrawn(state: Any, witnesses: Sequence[int], seat: int, rng: np.random.Generator) -> list[Any]:
    """By trial: what was hidden is drawn anew until the seat sees the same at every node."""
    real, seen = state.game.new_state(), []
    for move in state.history:
        real.apply(move)
        seen.append(_seen(real, seat))
    for _ in range(_MOST_TRIES):
        twin = state.game.new_state()
        for move, witness, wanted in zip(state.history, witnesses, seen, strict=True):
            if witness not in (NOBODY, seat):
                outcomes, chances = zip(*twin.chance_outcomes(), strict=True)
                move = int(rng.choice(outcomes, p=chances))
            try:
                twin.apply(move)
            except InputError:
                break
            if _seen(twin, seat) != wanted:
                break
        else:
            return twin.history
    raise InputError(
        f"no other history of {state.game.label} fitted in {_MOST_TRIES:,} tries. The game needs "
        "a `redrawn` of its own, in the module that it registers as `secrets`"
    )


def _seen(state: Any, seat: int) -> tuple[object, ...]:
    return state.kind, state.witness, state.observation(seat).tobytes()
