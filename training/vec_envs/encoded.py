"""A vector env as a network with an encoder meets it."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper

from ...common.arrays import Array
from ...envs.traits.encoding import Encoded, Encoder
from .base import BatchVecEnv
from .trials import Afterstates, Tried


class EncodedVecEnv(VecEnvWrapper):
    """All observations are the encoder's features, and all masks and actions go by its outputs."""

    venv: BatchVecEnv
    _now = Encoded(np.empty(0), None)

    def __init__(self, venv: BatchVecEnv, encoder: Encoder) -> None:
        self._encoder, seats = encoder, venv.game.num_players if venv.all_seats else 1
        features = spaces.Box(-np.inf, np.inf, (seats * encoder.size,))
        super().__init__(venv, features, spaces.Discrete(encoder.num_actions))

    def reset(self) -> Array:
        observations = self.venv.reset()
        self._encoder.check(observations[:, : self.venv.game.observation_size])
        self._now = self._encoder.encoded(observations)
        return self._now.features

    def action_masks(self) -> Array:
        return self._now.for_network(self.venv.action_masks(), self._encoder.num_actions)

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        return BatchVecEnv.env_method(self, method_name, *args, **kwargs)  # type: ignore[arg-type]

    def step_async(self, actions: Array) -> None:
        self.venv.take(actions, self.action_masks, self._now.outputs)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, over, infos = self.venv.step_wait()
        assert isinstance(observations, np.ndarray)
        self._before, self._now = self._now, self._encoder.encoded(observations)
        if ended := [infos[stream] for stream in over.nonzero()[0].tolist()]:
            last = self._encoder.encoded(np.stack([one["terminal_observation"] for one in ended]))
            for info, features in zip(ended, last.features, strict=True):
                info["terminal_observation"] = features
        return self._now.features, rewards, over, infos

    @property
    def tried(self) -> Tried:
        tried, outputs = self.venv.tried, self._before.outputs
        return tried._replace(
            actions=tried.actions if outputs is None else outputs[tried.streams, tried.actions],
            observations=self._encoder.encoded(tried.observations).features,
        )

    @property
    def afterstates(self) -> Afterstates | None:
        after = self.venv.afterstates
        return after and after._replace(
            observations=self._encoder.encoded(after.observations).features
        )

    def others_observations(self, wanted: bool = True) -> Array:
        seen = self.venv.others_observations()
        rows = seen.reshape(-1, seen.shape[2])
        if not wanted:
            self._their_outputs = self._encoder.outputs_for(rows)
            return seen[..., :0]
        features, self._their_outputs = self._encoder.encoded(rows)
        return features.reshape(*seen.shape[:2], -1)

    @property
    def others_actions(self) -> Array:
        """By the outputs that went with the last `others_observations`."""
        actions = self.venv.others_actions
        if self._their_outputs is None:
            return actions
        outputs = np.take_along_axis(self._their_outputs, actions.reshape(-1, 1), axis=1)
        return np.where(actions < 0, actions, outputs.reshape(actions.shape))

    def getattr_depth_check(self, name: str, already_found: bool) -> None:
        """Its own attributes are meant to hide those of the env inside."""
