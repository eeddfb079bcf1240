"""The seed behind a Gymnasium env's reset, by every route that Gymnasium's own envs allow."""

from typing import Any

from gymnasium.utils import seeding

from ...common.lineage import Lineage


class ResetSeeds:
    """Games have streams of their own, so `np_random` decides them through a seed drawn from it."""

    def __init__(self) -> None:
        self._lineage, self._resets = Lineage(), 0
        self._generator: Any = None  # the env's `np_random`, as of its last reset

    def given(self, env: Any) -> None:
        """Tell of a reset that was given a seed."""
        self._lineage, self._resets, self._generator = Lineage(seeded=True), 0, env._np_random

    def for_plain_reset(self, env: Any) -> int | None:
        """A new seed for the games, or None to go on with the last."""
        if env._np_random is not self._generator and env._np_random_seed in (-1, None):
            self.given(env)  # a generator was assigned to `np_random`
            return int(env.np_random.integers(2**63))
        if self._lineage.needs_fresh_dice():
            if self._lineage.is_copy:
                env._np_random, env._np_random_seed = seeding.np_random()
            self._generator = env.np_random
            return int(env.np_random_seed)  # so that `reset(seed=env.np_random_seed)` repeats it
        self._resets += 1
        self._lineage.begins(self._resets)
        return None
