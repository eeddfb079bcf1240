"""Stable-Baselines3's masked policies, as our algorithms call them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from sb3_contrib.common.maskable.policies import (
    MaskableActorCriticPolicy,
    MaskableMultiInputActorCriticPolicy,
)
from torch import Tensor


class Steps(NamedTuple):
    """Some streams' inputs over some steps in a row."""

    inputs: Tensor  # (steps, streams, features)
    memory: Tensor  # (streams, size), before the first
    began: Tensor  # (steps, streams, 1) bool: a new episode, so the memory is wiped
    choosing: Tensor  # (steps, streams, 1) bool. A forced move leaves the memory as it is.

    @classmethod
    def single(cls, inputs: Tensor, memory: Tensor, choosing: Tensor) -> "Steps":
        """One step of games that go on, from (streams, ...) tensors."""
        choosing = choosing[None, :, None]
        return cls(inputs[None], memory, torch.zeros_like(choosing), choosing)

    def through(
        self, cell: Callable[[Tensor, Tensor], tuple[Any, Tensor]]
    ) -> list[tuple[Any, Tensor]]:
        """Each step's output and the memory after it, by `cell(inputs, memory)`."""
        each_step, memory = [], self.memory
        for inputs, began, choosing in zip(self.inputs, self.began, self.choosing, strict=True):
            output, new = cell(inputs, memory := _with_rows(memory, began, memory.new_zeros(())))
            each_step.append((output, memory := _with_rows(new, ~choosing, memory)))
        return each_step


def _with_rows(memory: Tensor, where: Tensor, others: Tensor) -> Tensor:
    """`torch.where` for (streams, 1) `where`, and several times as quick if few are marked."""
    if not len(rows := where[:, 0].nonzero()[:, 0]):
        return memory
    return memory.index_copy(0, rows, others.expand_as(memory)[rows])


class Unrolled(NamedTuple):
    """What a policy makes of `Steps`. Rows are by step, and within a step by stream."""

    logits: Tensor  # (rows, actions)
    values: tuple[Tensor, ...]  # (rows,) from each critic; advantages come from the first
    memory: Tensor  # (rows, size), after each step
    extras: tuple[Any, ...] = ()  # whatever else a user's module returns


class FastPolicy(MaskableActorCriticPolicy):
    """It has the stock policy's parameters and methods, so it is saved and used as that is."""

    memory = 0  # its size
    in_bfloat16 = False  # whether `unroll` and `critic` run the hidden layers so

    def unroll(self, steps: Steps) -> Unrolled:
        inputs, memory = self._inputs(steps)
        with self._precision():
            logits = self.action_net(self.mlp_extractor.policy_net(inputs))
        return Unrolled(logits.float(), (self._values(inputs),), memory)

    def critic(self, steps: Steps) -> Tensor:
        """The first of `unroll`'s values, without running the actor."""
        return self._values(self._inputs(steps)[0])

    def _inputs(self, steps: Steps) -> tuple[Tensor, Tensor]:
        """What the actor and the critic read, and the memory among that."""
        inputs = steps.inputs.flatten(0, 1)
        return inputs.bfloat16() if self.in_bfloat16 else inputs, inputs[:, :0]

    def _values(self, inputs: Tensor) -> Tensor:
        with self._precision():
            hidden = self.mlp_extractor.value_net(inputs)
        # The sum is in float32, as actions may differ in value by less than bfloat16 can tell.
        return hidden.float() @ self.value_net.weight[0] + self.value_net.bias  # type: ignore[no-any-return]

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.value_net.bias.device.type, torch.bfloat16, self.in_bfloat16)


class FastMultiInputPolicy(MaskableMultiInputActorCriticPolicy):
    """Zips that `FastPPO` saved before 0.4.0 name it."""
