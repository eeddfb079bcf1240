"""A second core for envs with opponents inside, where torch's own threads would mostly wait."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

from ...models.policies import FastPolicy
from . import objective
from .buffer import TensorBuffer
from .fast import FastPPO


class OverlappedPPO(FastPPO):
    """Learns from each rollout on a second thread, while the next is played.

    So a rollout is played by weights that are one update old, which PPO's ratio allows for.
    Neither thread reads what the other writes, and a seed still fixes the result.
    """

    def _setup_model(self) -> None:
        super()._setup_model()
        self._spare_buffer = copy.deepcopy(self.rollout_buffer)
        self._player = copy.deepcopy(self.policy)
        self._put_off: Callable[[], None] = _nothing

    def learn(self, *args: Any, **kwargs: Any) -> Self:
        super().learn(*args, **kwargs)
        self._take_update()()
        return self

    def _update(self, buffer: TensorBuffer, weights: objective.Weights) -> None:
        self._put_off = partial(super()._update, buffer, weights)
        self.rollout_buffer, self._spare_buffer = self._spare_buffer, buffer

    @contextlib.contextmanager
    def _playing(self) -> Iterator[FastPolicy]:
        self._player.load_state_dict(self.policy.state_dict())
        with ThreadPoolExecutor(1) as thread:
            update = thread.submit(self._take_update())
            yield self._player
            update.result()

    def _take_update(self) -> Callable[[], None]:
        update, self._put_off = self._put_off, _nothing
        return update


def _nothing() -> None:
    pass
