"""Several boards side by side, each of which gives way to a new one after some games."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.boards import Boards
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from ...envs.traits.encoding import cure_for_sizes
from .base import StreamsVecEnv
from .trials import Afterstates, Tried

_MOST_AT_ONCE, _FEWEST_STREAMS = 8, 120  # with smaller parts, Python's own work would show
_EPISODES_A_BOARD = 4  # for each stream. Games that are then under way are cut off


class BoardsVecEnv(StreamsVecEnv):
    """Its streams are shared equally among parts, each a vector env on one board.

    `make(board, streams)` makes a part, and `multiple(board)` is what its streams must be a
    multiple of. Attributes that are set go to every part, present or to come.
    """

    def __init__(
        self,
        boards: Boards,
        streams: int,
        seed: int | None,
        make: Callable[[Game, int], Any],
        multiple: Callable[[Game], int],
    ) -> None:
        self.boards, self._make, self._attributes = boards, make, dict[str, Any]()
        self._keeps_boards = 0 < len(boards.listed) <= _MOST_AT_ONCE
        count = min(max(streams // _FEWEST_STREAMS, 2), _MOST_AT_ONCE)
        count = len(boards.listed) if self._keeps_boards else count
        unit = math.lcm(*map(multiple, boards.sample))
        self._streams_a_part = unit * max(round(streams / count / unit), 1)
        self.game = max(boards.sample, key=lambda board: board.num_players)
        self.parts = [make(self.game, self._streams_a_part)] * count
        self.all_seats, self._next_seed, self._restart = self.parts[0].all_seats, seed, True
        spaces = self.parts[0].observation_space, self.parts[0].action_space
        super().__init__(count * self._streams_a_part, *spaces)
        for board in (*boards.sample, boards.game):
            self._check_fit(make(board, math.lcm(unit, multiple(board))))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """One seed fixes the boards and all their games."""
        self._next_seed, self._restart = seed, True
        return [seed] * self.num_envs

    def reset(self) -> Array:
        if self._restart:
            self._rng = np.random.default_rng(derive_seed(seed_key(self._next_seed), "boards"))
            self.parts, self._restart = [*map(self._new_part, range(len(self.parts)))], False
        self._ended = np.zeros(len(self.parts), np.int64)
        return np.concatenate([part.reset() for part in self.parts])

    def action_masks(self) -> Array:
        return np.concatenate([part.action_masks() for part in self.parts])

    def step_async(self, actions: Array) -> None:
        if np.shape(actions) != (self.num_envs,):
            raise InputError(f"actions must be {self.num_envs} integers, one a stream")
        for part, own in zip(self.parts, np.reshape(actions, (len(self.parts), -1)), strict=True):
            part.step_async(own)

    def step_wait(self) -> VecEnvStepReturn:
        self._stepped = list(self.parts)
        *arrays, infos = zip(*map(self._step_part, range(len(self.parts))), strict=True)
        observations, rewards, over = map(np.concatenate, arrays)
        return observations, rewards, over, [info for some in infos for info in some]

    def _step_part(self, at: int) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, over, infos = self.parts[at].step_wait()
        self._ended[at] += over.sum()
        if self._keeps_boards or self._ended[at] < _EPISODES_A_BOARD * len(over):
            return observations, rewards, over, infos
        for stream in np.flatnonzero(~over).tolist():
            infos[stream] |= {"terminal_observation": observations[stream]}
            infos[stream] |= {"TimeLimit.truncated": True}
        self.parts[at], self._ended[at] = self._new_part(at), 0
        return self.parts[at].reset(), rewards, np.ones_like(over), infos

    def _new_part(self, at: int) -> Any:
        board = self.boards.listed[at] if self._keeps_boards else self.boards.draw(self._rng)
        part = self._make(board, self._streams_a_part)
        self._check_fit(part)
        if part.num_envs != self._streams_a_part:
            raise InputError(f"{board.in_words()} has more seats than its generator usually gives")
        for name, value in self._attributes.items():
            part.set_attr(name, value)
        part.seed(int(self._rng.integers(2**63)))
        return part

    def _check_fit(self, part: Any) -> None:
        ours = self.observation_space.shape, self.action_space
        if (part.observation_space.shape, part.action_space) == ours:
            return
        raise InputError(
            f"one network cannot play both {self.game.in_words()} and {part.game.in_words()}, as "
            f"their inputs or actions differ in number. {self._cure_for(part.game)}"
        )

    def _cure_for(self, misfit: Game) -> str:
        if misfit == self.boards.game and misfit not in self.boards.sample:
            return "It is stored for the game itself, so give that the size of its boards too"
        if self.all_seats and misfit.num_players != self.game.num_players:
            return "A central critic reads every seat, so keep to one number of players"
        return cure_for_sizes(self.game, misfit)

    # What our learners read, as `BatchVecEnv` describes it.

    @property
    def dice_sets(self) -> int:
        return int(self.parts[0].dice_sets)

    @property
    def between_games(self) -> Array:
        return np.concatenate([part.between_games for part in self.parts])

    @property
    def co_player_numbers(self) -> Array:
        return np.concatenate([part.co_player_numbers for part in self.parts])

    @property
    def signs(self) -> Array:
        return np.concatenate([np.broadcast_to(one.signs, one.num_envs) for one in self._stepped])

    @property
    def tried(self) -> Tried:
        def joined(columns: Sequence[Array]) -> Array:
            by_dice = [one.reshape(self.dice_sets, -1, *one.shape[1:]) for one in columns]
            return np.concatenate(by_dice, axis=1).reshape(-1, *columns[0].shape[1:])

        each = [
            tried._replace(streams=tried.streams + at * self._streams_a_part)
            for at, tried in enumerate(part.tried for part in self._stepped)
        ]
        return Tried(*map(joined, zip(*each, strict=True)))

    @property
    def afterstates(self) -> Afterstates | None:
        each = [part.afterstates for part in self._stepped]
        return each[0] and Afterstates(*map(np.concatenate, zip(*each, strict=True)))

    def others_observations(self, wanted: bool = True) -> Array:
        return self._for_most_seats([part.others_observations(wanted) for part in self.parts], 0)

    @property
    def others_actions(self) -> Array:
        return self._for_most_seats([part.others_actions for part in self._stepped], -1)

    def _for_most_seats(self, by_part: Sequence[Array], absent: int) -> Array:
        shape = len(by_part), self._streams_a_part, self.game.num_players - 1
        padded = np.full((*shape, *by_part[0].shape[2:]), absent, by_part[0].dtype)
        for target, given in zip(padded, by_part, strict=True):
            target[:, : given.shape[1]] = given
        return padded.reshape(self.num_envs, *padded.shape[2:])

    # Stable-Baselines3's own interface.

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Each stream's is that of its part, so `"game"` gives the board that it is on."""
        if attr_name == "game" and self._restart:
            raise InputError("the streams get their boards at reset(): call that first")
        streams = self._get_indices(indices)
        return [getattr(self.parts[at // self._streams_a_part], attr_name) for at in streams]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(attr_name, indices)
        for part in self.parts:
            part.set_attr(attr_name, value)
        self._attributes[attr_name] = value

    def render(self, mode: str | None = None) -> Any:
        return self.parts[0].render(mode)

    def close(self) -> None:
        for part in self.parts:
            part.close()


def parts_of(env: VecEnv) -> list[Any]:
    """The env on each board, with no encoder around it."""
    return [part.unwrapped for part in (env.parts if isinstance(env, BoardsVecEnv) else [env])]
