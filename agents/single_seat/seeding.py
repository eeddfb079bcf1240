"""The seed behind a Gymnasium env's reset, by every route that Gymnasium's own envs allow."""

from typing import Any

from gymnasium.utils import seeding

from ...common.reseeding import ReseedOnCopy


class ResetSeeds:
    """Games have streams of their own, so `np_random` decides them through a seed drawn from it."""

    def __init__(self) -> None:
        self._reseeding, self._resets = ReseedOnCopy(), 0
        self._generator: Any = None  # the env's `np_random`, as of its last reset

    def given(self, env: Any) -> None:
        """Tell of a reset that was given a seed."""
        self._reseeding, self._resets = ReseedOnCopy(seeded=True), 0
        self._generator = env._np_random

    def for_plain_reset(self, env: Any) -> int | None:
        """A new seed for the games, or None to go on with the last."""
        if env._np_random is not self._generator and env._np_random_seed in (-1, None):
            self.given(env)  # a generator was assigned to `np_random`
            return int(env.np_random.integers(2**63))
        if self._reseeding.needs_fresh_dice():
            if self._reseeding.is_copy:
                env._np_random, env._np_random_seed = seeding.np_random()
            self._generator = env.np_random
            return int(env.np_random_seed)  # so that `reset(seed=env.np_random_seed)` repeats it
        self._resets += 1
        self._reseeding.begins(self._resets)
        return None
