"""What Gymnasium's single and vector envs share: one seat's view of a batch, in their terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ...common.arrays import Array
from ...common.errors import InputError, whole_number
from ...envs.adapters.actions import ActionChecker, checked_limit
from ...envs.adapters.spaces import is_flat, observation_box, seat_space, state_box
from ...envs.display.rendering import Renderer
from ...envs.display.replay import Replay
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed
from ..interface import can_act
from ..player import LabelledAgent
from ..specs import AgentsLike, parse_agents
from .seat_batch import SeatBatch


class SeatView:
    """Forced moves are shown. A game that ends before the seat has acted takes one idle step."""

    def __init__(
        self,
        game: Game,
        count: int,
        others: AgentsLike,
        seat: int | str | None,
        illegal_action: str,
        render_mode: str | None,
        record: bool,
        draw: str | None = None,
        observation: str = "dict",
        max_episode_steps: int | None = None,
    ) -> None:
        self.flat, self.state_space = is_flat(observation), state_box(game)
        self._most_steps = checked_limit("max_episode_steps", max_episode_steps)
        self._steps = np.zeros(count, np.int64)
        self.others, self._draw = others, draw
        co_players, seats = _co_players(game, others, draw), game.num_players
        own = None if seat in (None, "random") else whole_number("seat", seat, 0, seats - 1)
        self.games = SeatBatch(
            game, count, co_players, seat=own, seed=None, draw=draw, record=record
        )
        self.observation_space = seat_space(observation_box(game), game.num_actions, self.flat)
        self.action_space: spaces.Discrete[Any] = spaces.Discrete(game.num_actions)
        self.renderer = Renderer(game, render_mode, None)
        self.ended = np.zeros(count, np.bool_)  # and the caller has been told
        self._checker = ActionChecker(illegal_action)
        self._next_ids, self._strides = np.arange(count), np.full(count, count)
        self._started = False

    def set_others(self, others: AgentsLike) -> None:
        self.games.set_others(_co_players(self.games.game, others, self._draw))
        self.others = others

    def reset(self, where: Array, seed: int | Sequence[int | None] | None = None) -> None:
        """With a list, each slot plays games 0, 1, ... of its own seed. One seed is shared out."""
        count, seeds = len(where), None
        if seed is not None:
            shared = np.ndim(np.asarray(seed, object)) == 0
            seeds = [seed] * count if shared else list(seed)  # type: ignore[arg-type]
            if len(seeds) != count:
                raise InputError(f"seed must be one seed or a list of {count}, not {len(seeds)}")
            given = [None if one is None else checked_seed(one) for one in seeds]
            reseeded = where & np.array([one is not None for one in given])
            self._next_ids[reseeded] = reseeded.nonzero()[0] if shared else 0
            self._strides[reseeded] = count if shared else 1
            if reseeded.any():
                self.games.seed_others(given[reseeded.argmax()])
        self.games.reset(where, self._next_ids, seeds)  # type: ignore[arg-type]
        self._next_ids[where] += self._strides[where]
        self.ended[where], self._steps[where], self._started = False, 0, True

    def step(self, actions: Array, where: Array) -> tuple[Array, Array, Array, Array]:
        """Rewards, terminations, truncations and which actions were illegal, for `where`."""
        games, masks = self.games, self.masks()
        actions, illegal = self._checker.check_all(
            lambda slot: f"seat {games.seats[slot]}", actions, masks, where & ~games.over
        )
        games.step(actions, where)
        self._steps += where
        late = self._steps >= (self._most_steps or np.inf)
        self.ended |= (games.over | late) & where
        rewards = np.where(where, games.returns[games.slots, games.seats], 0).astype(np.float64)
        return rewards, games.terminated & where, (games.truncated | late) & where, illegal

    def masks(self) -> Array:
        self._require_start()
        return self.games.masks

    def observe(self, at: Any = slice(None)) -> Any:
        """Of all slots, or of one."""
        if self.flat:
            return self.games.observations[at]
        return {
            "action_mask": self.masks()[at].astype(np.int8),
            "observation": self.games.observations[at],
        }

    def mask_info(self) -> dict[str, Array]:
        """What flat observations leave to the info, by slot."""
        return {"action_mask": self.masks().astype(np.int8)} if self.flat else {}

    def state(self) -> Array:
        """By slot: every seat's observation in a row, from the own seat on."""
        self._require_start()
        games, seats = self.games, self.games.game.num_players
        order = (games.seats[:, None] + np.arange(seats)) % seats
        rows = games.batch.all_observations()[games.slots[:, None], order]
        return np.asarray(rows.reshape(len(order), -1))

    def _require_start(self) -> None:
        if not self._started:
            raise InputError("call reset() first")

    def replay(self, slot: int) -> Replay:
        replay: Replay = self.games.batch.replay(slot)
        return replay

    def render(self, slot: int, mode: str | None) -> Any:
        self.renderer.mode, self.renderer.seat = mode, int(self.games.seats[slot])
        return self.renderer.render(self.games.batch.live_state(slot))


def _co_players(game: Game, others: AgentsLike, draw: str | None) -> list[LabelledAgent]:
    if isinstance(others, Sequence) and not isinstance(others, str) and not can_act(others):
        others = [other for other in others if other is not None]  # None marks the own seat
    co_players, seats = parse_agents(others), game.num_players
    if not co_players or (draw is None and len(co_players) not in (1, seats - 1, seats)):
        raise InputError(
            f"others must be one agent, or one for each of the {seats - 1} other seats, "
            f"not {len(co_players)}. With draw='seat' or draw='game' it may list more"
        )
    return [one.labelled(game) for one in co_players]
