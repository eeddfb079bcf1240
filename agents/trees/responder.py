"""The exact best response in a small game, as an agent."""

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ..interface import checked_rows

_OFF_THE_PLAN = -2


def view_key(observation: Array, mask: Array) -> bytes:
    return observation.tobytes() + mask.tobytes()


class Responder:
    """Follows a plan that has an action for each course of views.

    Its memory is one more than the number of its last decision. Among other agents than those that
    it answers, a game may leave the plan, and it then plays its lowest legal action.
    """

    name, memory_size = "responder", 1

    def __init__(self, game: Game, mean_return: float) -> None:
        self.mean_return = mean_return  # over the seats
        self.game = game
        self._plan: dict[tuple[int, bytes], tuple[int, int]] = {}

    def plan(self, before: int, view: bytes, decision: int, action: int) -> None:
        self._plan[before, view] = action, decision

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        rows = zip(
            memory[:, 0].tolist(), *checked_rows(self.game, observations, masks), strict=True
        )
        planned = [
            self._plan.get((int(kept) - 1, view_key(seen, mask)), (mask.argmax(), _OFF_THE_PLAN))
            for kept, seen, mask in rows
        ]
        actions, decisions = np.array(planned, np.int64).reshape(-1, 2).T
        return actions, (decisions[:, None] + 1).astype(np.float32)
