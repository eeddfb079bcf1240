"""Many `SeatEnv`s as one native Gymnasium vector env, on the batch engine."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.display.rendering import RENDER_FPS
from ...envs.display.replay import Replay
from ...envs.engine.batch import checked_batch_size
from ...envs.engine.randomness import checked_seed
from ...envs.engine.registry import GameLike, load
from ..specs import AgentsLike
from .gymnasium_env import Observation
from .seat_view import SeatView
from .seeding import ResetSeeds

_RENDER_MODES = ["ansi", "rgb_array"]
_COPIES = 4  # of each observation: the batch's, the caller's and the bounds of the space


class SeatVectorEnv(VectorEnv[Observation, Array, Array]):
    """Takes what `SeatEnv` takes. `record` keeps the moves, for `replay`."""

    metadata = {  # noqa: RUF012
        "render_modes": _RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: GameLike,
        num_envs: int = 1,
        *,
        others: AgentsLike = "random",
        seat: int | str | None = "random",
        draw: str | None = None,
        observation: str = "dict",
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        illegal_action: str = "replace",
        render_mode: str | None = None,
        record: bool = False,
        **settings: Any,
    ) -> None:
        if render_mode == "human":
            raise InputError(f"a vector env renders as one of {_RENDER_MODES}, not 'human'")
        self.game, self.render_mode = load(game, **settings), render_mode
        self.num_envs = count = checked_batch_size("num_envs", num_envs, self.game, _COPIES)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise InputError(
                f"autoreset_mode must be one of {modes}, not {autoreset_mode!r}"
            ) from None
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        record = record or render_mode is not None
        manners = seat, illegal_action, render_mode, record, draw, observation, max_episode_steps
        self._view = SeatView(self.game, count, others, *manners)
        self.single_state_space = self._view.state_space
        self.single_observation_space = self._view.observation_space
        self.single_action_space = self._view.action_space
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._seeds = ResetSeeds()

    @property
    def others(self) -> AgentsLike:
        """New ones play from each env's next game on."""
        return self._view.others

    @others.setter
    def others(self, others: AgentsLike) -> None:
        self._view.set_others(others)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        if isinstance(seed, int):
            super().reset(seed=checked_seed(seed))
        where = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if where.dtype != np.bool_ or where.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if any(one is not None for one in np.ravel(np.asarray(seed, object))):
            self._view.reset(where, seed)
            self._seeds.given(self)
        else:
            self._view.reset(where, self._seeds.for_plain_reset(self) if where.all() else None)
        return self._view.observe(), self._info(np.zeros_like(where), where)

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        view, actions = self._view, np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(f"actions must be {self.num_envs} integers, one an env")
        waiting, everywhere = view.ended.copy(), np.ones(self.num_envs, np.bool_)
        if waiting.any() and self.autoreset_mode is AutoresetMode.DISABLED:
            raise InputError(
                f"the game in env {waiting.argmax()} is over: reset it with reset_mask"
            )
        rewards, terminated, truncated, illegal = view.step(actions.astype(np.int64), ~waiting)
        finals: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and view.ended.any():
            waiting = view.ended.copy()
            finals = self._finals(waiting, illegal)
            illegal = illegal & ~waiting
        if waiting.any():
            view.reset(waiting)
        return (
            view.observe(),
            rewards,
            terminated,
            truncated,
            finals | self._info(illegal, everywhere),
        )

    @functools.cached_property
    def state_space(self) -> Any:
        return batch_space(self.single_state_space, self.num_envs)

    def state(self) -> Array:
        """By env: every seat's observation in a row, from the own seat on, for a critic."""
        return self._view.state()

    def action_masks(self) -> Array:
        return self._view.masks()

    def replay(self, index: int) -> Replay:
        return self._view.replay(index)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._view.render(slot, self.render_mode) for slot in range(self.num_envs))

    def _info(self, illegal: Array, where: Array) -> dict[str, Any]:
        values = {"seat": self._view.games.seats * where, "illegal_action": illegal & where}
        values |= {name: rows * where[:, None] for name, rows in self._view.mask_info().items()}
        return values | {f"_{name}": where.copy() for name in values}

    def _finals(self, ended: Array, illegal: Array) -> dict[str, Any]:
        observations, finals = self._view.observe(), np.full(self.num_envs, None, object)
        for slot in ended.nonzero()[0]:
            if self._view.flat:
                finals[slot] = observations[slot].copy()
            else:
                finals[slot] = {name: rows[slot].copy() for name, rows in observations.items()}
        values = {"final_obs": finals, "final_info": self._info(illegal, ended)}
        return values | {f"_{name}": ended.copy() for name in values}
