"""The reward that a learner is trained on. Games and reported scores never use it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, brief, suggest
from ..envs.engine.game import Game


class Reward(NamedTuple):
    game: Game
    shaping: float = 0.0
    team_reward: bool = False
    likes: Mapping[str, float] = {}  # by the name of an action, or of a field of the observation

    @classmethod
    def of(cls, game: Game, training: Mapping[str, Any]) -> "Reward":
        """That of a run with these settings."""
        return cls(game, **{name: training[name] for name in cls._fields[1:] if name in training})

    def check(self) -> None:
        if self.shaping:
            self.game.registration.needed_part("progress", "shaping")
        known = [*self.game.action_names, *self.game.layout]
        for name in self.likes.keys() - known:
            raise InputError(f"likes: {brief(name)} is no action or field; {suggest(name, known)}")

    def liking(self, actions: Array, observations: Array) -> Array:
        """What each stream is paid for its action, and for the observation that came of it."""
        names, layout = self.game.action_names, self.game.layout
        paid = np.array([self.likes.get(name, 0) for name in names], np.float32)[actions]
        for name in filter(lambda name: name not in names, self.likes):
            paid += self.likes[name] * observations[:, layout[name]].sum(axis=1)
        return paid

    def gained(self, actions: Array, observations: Array, before: Array) -> Array:
        """The shaping and likes that a step pays. `before` is the `progress` that it began with."""
        gained = self.progress(observations) - before
        return np.asarray(gained + self.liking(actions, observations) if self.likes else gained)

    def outcome(self, returns: Array) -> Array:
        """What (games, seats) returns are worth to each seat."""
        return self.game.scoring.shared_reward(returns) if self.team_reward else returns.copy()

    def progress(self, observations: Array) -> Array:
        """The shaping reward earned so far in the game of each observation."""
        if not self.shaping:
            return np.zeros(len(observations), np.float32)
        own = observations[:, : self.game.observation_size]
        earned = self.game.registration.needed_part("progress", "shaping")(self.game, own)
        return np.asarray(self.shaping * earned, np.float32)


def is_zero_sum_self_play(reward: Reward, mode: str, has_memory: bool) -> bool:
    """Whether a position is worth to one seat what it costs the other, so one critic serves both.

    That critic must also see both hands.
    """
    seats_differ = has_memory or reward.shaping or reward.likes
    return reward.game.is_duel and mode == "self" and not seats_differ
