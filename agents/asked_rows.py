"""The game and seat of each row that an agent is asked about. Only transcripts may read them."""

from contextvars import ContextVar

import numpy as np

from ..common.arrays import Array
from ..envs.engine.batch import Step

_PLACE = ("game_id", "seat", "slot")
_asked: ContextVar[tuple[Step, Array] | None] = ContextVar("asked", default=None)


class AskedRows:
    """In this block, these `rows` of a step's games times seats, or with no step, some of those."""

    def __init__(self, rows: Array, step: Step | None = None) -> None:
        self._rows, self._step = rows, step

    def __enter__(self) -> None:  # a class, as a generator would slow every step of every agent
        if self._step is not None:
            self._token = _asked.set((self._step, self._rows))
        else:
            outer = _asked.get()
            self._token = _asked.set(outer and (outer[0], outer[1].take(self._rows, mode="clip")))

    def __exit__(self, *_: object) -> None:
        _asked.reset(self._token)


def places_of(observations: Array) -> list[dict[str, int | None]]:
    """All None if no game asks, or if an agent in between has picked or changed the rows."""
    if asked := _asked.get():
        step, rows = asked
        slots, seats = np.divmod(rows, step.acting.shape[1])
        if np.array_equal(step.observations[slots, seats], observations):
            places = np.column_stack([step.game_ids[slots], seats, slots]).tolist()
            return [dict(zip(_PLACE, place, strict=True)) for place in places]
    return [dict.fromkeys(_PLACE)] * len(observations)
