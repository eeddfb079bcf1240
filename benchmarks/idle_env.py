"""A vector env that does nothing: the ceiling for any trainer."""

from typing import Any

import numpy as np
from spellrace.training.vec_envs import BatchVecEnv


class IdleEnv(BatchVecEnv):
    """Shows one real step of another env for ever."""

    def __init__(self, real: BatchVecEnv) -> None:
        super().__init__(real.game, real.num_envs, 0, None)
        observations, self._masks = real.reset(), real.action_masks()
        nothing = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, np.bool_)
        self._result = observations, *nothing, [{}] * self.num_envs

    def reset(self) -> np.ndarray:
        return self._result[0]

    def step_wait(self) -> Any:
        return self._result

    def action_masks(self) -> np.ndarray:
        return self._masks

    _begin = _start_games = _advance = None
