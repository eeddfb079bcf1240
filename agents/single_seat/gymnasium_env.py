"""One seat of a game as a Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, whole_number
from ...envs.display.rendering import RENDER_FPS, RENDER_MODES
from ...envs.display.replay import Replay
from ...envs.engine.randomness import checked_seed
from ...envs.engine.registry import GameLike, load
from ..specs import AgentsLike
from .seat_view import SeatView
from .seeding import ResetSeeds

Observation = Any  # a dict of arrays, or with `observation="flat"` one array


class SeatEnv(gymnasium.Env[Observation, Any]):
    """`others` is one agent, or one for each other seat. `seat` is fixed, or drawn each game.

    With `draw`, one of any number of `others` is drawn for each "seat", or for all of a "game".
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: GameLike,
        *,
        others: AgentsLike = "random",
        seat: int | str | None = "random",
        draw: str | None = None,
        observation: str = "dict",
        max_episode_steps: int | None = None,
        illegal_action: str = "replace",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.game, self.render_mode = load(game, **settings), render_mode
        manners = seat, illegal_action, render_mode, True, draw, observation, max_episode_steps
        self._view = SeatView(self.game, 1, others, *manners)
        self.state_space = self._view.state_space
        self.observation_space = self._view.observation_space
        self.action_space = self._view.action_space
        self._only, self._seeds = np.ones(1, np.bool_), ResetSeeds()

    @property
    def others(self) -> AgentsLike:
        """New ones play from the next game on."""
        return self._view.others

    @others.setter
    def others(self, others: AgentsLike) -> None:
        self._view.set_others(others)

    @property
    def seat(self) -> int:
        return int(self._view.games.seats[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if seed is None:
            seed = self._seeds.for_plain_reset(self)
        else:
            super().reset(seed=checked_seed(seed))
            self._seeds.given(self)
        self._view.reset(self._only, [seed])
        return self._show(), self._info(False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        number = whole_number("action", action, 0, self.game.num_actions - 1)
        if self._view.ended[0]:
            raise InputError("the game is over: call reset()")
        results = self._view.step(np.array([number]), self._only)
        reward, terminated, truncated, illegal = (result.item() for result in results)
        return self._show(), reward, terminated, truncated, self._info(illegal)

    def state(self) -> Array:
        """Every seat's observation in a row, from the own seat on, for a centralised critic."""
        return np.asarray(self._view.state()[0])

    def action_masks(self) -> Array:
        return np.asarray(self._view.masks()[0])

    def replay(self) -> Replay:
        return self._view.replay(0)

    def render(self) -> Any:
        """The board as this seat sees it."""
        return self._view.render(0, self.render_mode)

    def close(self) -> None:
        self._view.renderer.close()

    def _show(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return self._view.observe(0)

    def _info(self, illegal: bool) -> dict[str, Any]:
        masks = {name: rows[0] for name, rows in self._view.mask_info().items()}
        return {"seat": self.seat, "illegal_action": illegal, **masks}
