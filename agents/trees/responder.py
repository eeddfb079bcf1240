"""The exact best response in a tiny Alfea game, as an agent."""

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ..interface import checked_rows

START, _OFF_THE_PLAN = 0, -1


class Responder:
    """Follows a plan that has an action for each course of observations. Those show its seat.

    Its memory is the number of the course so far. Among other agents than those that it answers, a
    game may leave the plan, and it then plays its lowest legal action.
    """

    name, memory_size = "responder", 1

    def __init__(self, game: Game) -> None:
        self.game = game
        self._plan: dict[tuple[int, bytes], tuple[int, int]] = {}

    def plan(self, course: int, observation: bytes, action: int) -> tuple[int, int]:
        """Returns the action that is planned here, the first one given, and the next course."""
        return self._plan.setdefault((course, observation), (action, len(self._plan) + 1))

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        observations, masks = checked_rows(self.game, observations, masks)
        rows = zip(memory[:, 0].tolist(), observations, masks.argmax(axis=1).tolist(), strict=True)
        planned = [
            self._plan.get((int(course), seen.tobytes()), (lowest, _OFF_THE_PLAN))
            for course, seen, lowest in rows
        ]
        actions, courses = np.array(planned, np.int64).reshape(-1, 2).T
        return actions, courses[:, None].astype(np.float32)
