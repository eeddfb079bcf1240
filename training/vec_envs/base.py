"""What the vector envs share: seeds, rewards, ends of episodes and attributes."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ...agents.rewards import Reward
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.reseeding import ReseedOnCopy
from ...envs.adapters.actions import ActionChecker, checked_limit
from ...envs.adapters.spaces import observation_box
from ...envs.display.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from .episodes import Episodes
from .series import SeriesProgress
from .trials import Afterstates, Trials, Tried

_FIXED = (
    *("game", "num_envs", "num_games", "observation_space", "action_space", "render_mode"),
    *("draw", "own_seats", "all_seats", "illegal_action", "max_episode_steps", "series"),
)


class StreamsVecEnv(VecEnv):
    """Stable-Baselines3 expects an env behind each stream, but here all streams share one."""

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        """Calls a method that returns one row a stream, as `action_masks` does."""
        rows = getattr(self, method_name)(*args, **kwargs)
        return rows if indices is None else rows[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return [self.render("rgb_array")]

    def _require_all(self, attr_name: str, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"{attr_name} is shared by all streams: leave out `indices`")


class BatchVecEnv(StreamsVecEnv):
    """Observations are flat, and masks come from `action_masks`.

    With `all_seats`, a stream's observation is followed by those of the seats after it, which are
    for a critic alone.
    """

    render_mode: str | None = None
    metadata: dict[str, Any]
    watches_others = False  # set it before the first reset, for the next two
    others_actions: Array  # (streams, seats - 1) at the last step; see `Minibatch`
    dice_sets = 0  # with any, each step first tries every legal action, and fills in `tried`
    tried: Tried
    afterstates: Afterstates | None = None  # of the last step, if `tried` has such observations
    staggered = False  # if set, first series are cut short, so that the games get out of step
    signs: Array | float = 1.0  # as `TurnsVecEnv` has them, for games that go on

    def others_observations(self, wanted: bool = True) -> Array:
        """(streams, seats - 1, size): what the seats after each stream's see now.

        Call it before each step whose `others_actions` are read. If not `wanted`, the size is 0.
        """
        by_seat, rows = self._shown
        seen = by_seat.reshape(-1, by_seat.shape[2])[:, : None if wanted else 0]
        return np.asarray(seen.take(self._around(rows)[:, 1:], 0))

    def __init__(
        self, game: Game, streams: int, seed: int | None, reward: Reward | None, all_seats: bool
    ) -> None:
        self.game, self._reward, self.all_seats = game, reward or Reward(game), all_seats
        self._next_seed, self._restart = seed, True
        self._reseeding, self._resets = ReseedOnCopy(seeded=seed is not None), 0
        self._seen: Array | None = None  # each stream's latest observation
        self._actions = np.zeros(streams, np.int64)
        self._progress, self._episodes = np.zeros(streams, np.float32), Episodes(streams)
        self._series = SeriesProgress(1, streams)
        self._checker: ActionChecker | None = None  # with none, the engine refuses what is illegal
        self._most_steps: int | None = None
        self._renderer = Renderer(game, None, None)
        box, seen = observation_box(game), game.num_players if all_seats else 1
        box = gymnasium.spaces.Box(np.tile(box.low, seen), np.tile(box.high, seen))
        super().__init__(streams, box, gymnasium.spaces.Discrete(game.num_actions))

    def set_env_options(
        self, illegal_action: str, max_episode_steps: int | None, render_mode: str | None
    ) -> None:
        """What other trainers expect of an env, and ours has no use for."""
        self._checker = ActionChecker(illegal_action)
        self._most_steps = checked_limit("max_episode_steps", max_episode_steps)
        self._renderer.mode = self.render_mode = render_mode
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}

    @property
    def series(self) -> int:
        """How many games an episode has."""
        return self._series.length

    @series.setter
    def series(self, length: int) -> None:
        self._series = SeriesProgress(length, self.num_envs)

    @property
    def between_games(self) -> Array:
        """Which streams now see how a game of their series ended. Any action goes on from there."""
        return self._series.between_games.copy()

    @property
    def co_player_numbers(self) -> Array:
        """By stream, as `OtherSeats` has it. It is 0 in self-play."""
        return np.zeros(self.num_envs, np.int64)

    @property
    def reward(self) -> Reward:
        """A new one is paid from the next step on, and so are `shaping` and `team_reward`."""
        return self._reward

    @reward.setter
    def reward(self, reward: Reward) -> None:
        self._reward = reward
        if self._seen is not None:
            self._progress = reward.progress(self._seen)

    @property
    def shaping(self) -> float:
        return self.reward.shaping

    @shaping.setter
    def shaping(self, shaping: float) -> None:
        self.reward = self.reward._replace(shaping=shaping)

    @property
    def team_reward(self) -> bool:
        return self.reward.team_reward

    @team_reward.setter
    def team_reward(self, team_reward: bool) -> None:
        self.reward = self.reward._replace(team_reward=team_reward)

    def action_masks(self) -> Array:
        masks = self._legal()
        masks[self._series.between_games] = True
        return masks

    @abstractmethod
    def _legal(self) -> Array:
        """The masks of the streams' games, fresh."""

    @abstractmethod
    def _first_stream(self) -> tuple[BatchEnv, int]:
        """The batch whose slot 0 it plays in, and its seat."""

    @abstractmethod
    def _begin(self, seed: int | None) -> None:
        """Go back to the first game of `seed`."""

    @abstractmethod
    def _start_games(self, streams: Array, staying: Array) -> Array:
        """Start new games for these streams, and return every stream's observation, fresh.

        Those that are `staying` keep their seats and co-players.
        """

    @abstractmethod
    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        """Each stream's observation, reward for the outcome, and end and cut-off flags."""

    def _observed(self, by_seat: Array, rows: Array) -> Array:
        """The streams' observations. `rows` are their places among all seats of all games."""
        self._shown = by_seat, rows
        return self._taken(by_seat, rows)

    def _taken(self, by_seat: Array, rows: Array) -> Array:
        places = self._around(rows) if self.all_seats else rows
        seen = by_seat.reshape(-1, by_seat.shape[2]).take(places, axis=0)
        return np.asarray(seen.reshape(len(rows), -1))

    def _trials(self) -> Trials:
        return Trials.of(self._legal(), self.dice_sets, int(self._dice.integers(2**63)))

    def _note_tried(
        self, trials: Trials, step: Step, returns: Array, rows: Array, then: Array | None = None
    ) -> None:
        """Keep what came of the trials, whose branch now shows `step`.

        `rows` are the seats that tried the actions. `then` are those that choose next, if others.
        """
        then = rows if then is None else then
        seen = self._taken(step.observations, then)
        rewards = self.reward.outcome(returns).take(rows)
        rewards += self.reward.gained(trials.actions, seen, self._progress[trials.streams])
        rewards[self._series.between_games[trials.streams]] = 0
        choices = step.masks.reshape(-1, self.game.num_actions).take(then, axis=0)
        goes_on = (~(step.terminated | step.truncated)).astype(np.float32)
        signs = np.where(then == rows, goes_on, -goes_on)
        choosing = choices @ np.ones(choices.shape[1], np.uint8) > 1
        self.tried = Tried(trials.streams, trials.actions, rewards, seen, choosing, signs)

    def _try_together(self, batch: BatchEnv, joint: Array, rows: Array) -> None:
        """For a game in which all act at once."""
        if self.dice_sets:
            step, own = (trials := self._trials()).played(batch, joint, rows)
            self._note_tried(trials, step, step.rewards, own)

    def _note_actions(self, joint: Array, rows: Array) -> None:
        """`joint` is (games, seats)."""
        if self.watches_others:
            self.others_actions = joint.take(self._around(rows)[:, 1:])
            self.others_actions[self._series.between_games] = -1

    def _around(self, rows: Array) -> Array:
        """(streams, seats): each stream's row, and those of the seats after it."""
        own, seats = rows[:, None], self.game.num_players
        return np.asarray(own - own % seats + (own + np.arange(seats)) % seats)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """One seed for all streams: s, s + 1, ... would give runs 0 and 1 the same games."""
        self._next_seed, self._restart = seed, True
        self._reseeding, self._resets = ReseedOnCopy(seeded=seed is not None), 0
        return [seed] * self.num_envs

    def reset(self) -> Array:
        self._reseeding.begins(self._resets, "env.seed(...)")
        self._resets += 1
        if self._restart:
            self._begin(self._next_seed)
            self._dice = np.random.default_rng(derive_seed(seed_key(self._next_seed), "trials"))
            self._restart = False
        everywhere = np.ones(self.num_envs, np.bool_)
        observations = self._start_games(everywhere, ~everywhere)
        self._series.begin(self.staggered * self._shown[1] // self.game.num_players % self.series)
        self._episodes.close(everywhere)
        self._seen, self._progress = observations, self.reward.progress(observations)
        return observations

    def step_async(self, actions: Array) -> None:
        self.take(actions, self.action_masks)

    def take(
        self, actions: Array, masks: Callable[[], Array], outputs: Array | None = None
    ) -> None:
        """With an encoder's `outputs`, the actions and masks go by those."""
        if np.shape(actions) != (self.num_envs,) or np.asarray(actions).dtype.kind not in "iu":
            raise InputError(f"actions must be {self.num_envs} integers, one a stream")
        self._require_start()
        self._actions, self._replaced = np.asarray(actions), np.zeros(self.num_envs, np.bool_)
        if self._checker is not None:
            self._actions, self._replaced = self._checker.check_all(
                lambda stream: f"stream {stream}", self._actions, masks()
            )
        if outputs is not None:
            self._actions = (outputs == self._actions[:, None]).argmax(1)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, game_over, truncated = self._advance(self._actions)
        progress = self.reward.progress(observations)
        rewards += progress - self._progress
        if self.reward.likes:
            rewards += self.reward.liking(self._actions, observations)
        rewards[self._series.between_games] = 0
        self._episodes.add(rewards)
        over, going_on, late = self._series.step(
            game_over, self._episodes.lengths >= (self._most_steps or np.inf)
        )
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if over.any():
            # Within a series, a game that the turn limit cuts off has an ending like any other.
            truncated = late | (truncated & (self.series == 1))
            ends = observations[over], truncated[over].tolist(), self._episodes.close(over)
            for stream, last, cut_off, episode in zip(
                over.nonzero()[0].tolist(), *ends, strict=True
            ):
                infos[stream] = {
                    "terminal_observation": last,
                    "TimeLimit.truncated": cut_off,
                    "episode": episode,
                }
        if (starting := over | going_on).any():
            observations = self._start_games(starting, going_on)
            progress = self.reward.progress(observations)
        for stream in self._replaced.nonzero()[0].tolist():
            infos[stream]["illegal_action"] = True
        self._seen, self._progress = observations, progress
        return observations, rewards, over, infos

    def render(self, mode: str | None = None) -> Any:
        """The first stream's game, as its seat sees it. Thousands in one picture are no use."""
        self._require_start()
        batch, self._renderer.seat = self._first_stream()
        self._renderer.mode = mode or self.render_mode
        return self._renderer.render(batch.live_state(0))

    def close(self) -> None:
        self._renderer.close()

    def _require_start(self) -> None:
        if self._seen is None:
            raise InputError("call reset() first")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """For all streams at once. What could have no effect is refused."""
        if attr_name in (*_FIXED, "seed", "seat", *type(self.game.settings).model_fields):
            cure = "call env.seed(...)" if attr_name == "seed" else "make a new vec_env"
            raise InputError(f"{attr_name} cannot be set on a vec_env: {cure}")
        self._require_all(attr_name, indices)
        setattr(self, attr_name, value)
