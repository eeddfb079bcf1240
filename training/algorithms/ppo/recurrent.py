"""The fast learner with a GRU, whose gradient runs back through each stream's whole rollout."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....common.arrays import Array
from ...models.asymmetric import AsymmetricPolicy
from ...models.policies import Stacks
from . import objective
from .buffer import TensorBuffer
from .fast import FastPPO
from .obstacles import obstacle_in
from .overlap import OverlappedPPO


class RecurrentPPO(FastPPO):
    """It needs a `AsymmetricPolicy` with memory. A minibatch is some streams' rollouts, whole."""

    policy: AsymmetricPolicy

    def _setup_model(self) -> None:
        super()._setup_model()
        self._memory = torch.zeros(self.n_envs, self.policy.memory, device=self.device)

    def _can_be_quick(self) -> bool:
        """MaskablePPO has no memory, so there is no other way."""
        if obstacle := obstacle_in(self.policy):
            warnings.warn(f"training with memory takes no notice that {obstacle}", stacklevel=2)
        return True

    @torch.no_grad()
    def _inputs(self, player: Any, buffer: TensorBuffer, masks: Array | None) -> Tensor:
        self._forget_ended_games()
        if buffer.pos == 0:
            buffer.first_memory = self._memory.clone()
        inputs, self._memory = self._read(player, self._last_obs, self._memory, masks)
        return inputs

    @torch.no_grad()
    def _values(self, player: Any, observations: Any, streams: list[int] | None = None) -> Tensor:
        masks = None  # a game that was cut off is taken to have had a choice next
        if streams is None:
            assert self.env is not None
            self._forget_ended_games()
            masks = np.asarray(self.env.env_method("action_masks"))
        memory = self._memory if streams is None else self._memory[streams]
        inputs, _ = self._read(player, observations, memory, masks)
        values: Tensor = player.value_net(player.mlp_extractor.forward_critic(inputs))
        return values.flatten()

    def _forget_ended_games(self) -> None:
        ended = torch.as_tensor(self._last_episode_starts, device=self.device)
        self._memory = self._memory.masked_fill(ended[:, None], 0)

    def _read(
        self, player: AsymmetricPolicy, observations: Any, memory: Tensor, masks: Array | None
    ) -> tuple[Tensor, Tensor]:
        """The inputs for these observations, and the memory that is among them."""
        seen = player.inputs(observations)
        choosing = np.ones(len(seen), np.bool_) if masks is None else masks.sum(axis=1) > 1
        memory = player.remember(seen, memory, torch.as_tensor(choosing, device=self.device))
        return player.with_memory(seen, memory), memory

    def _minibatches(self, buffer: TensorBuffer) -> Iterator[Tensor]:
        """Rows by step, and within a step by stream."""
        count = min(self.n_envs * self.n_steps // (self.batch_size or 1), self.n_envs)
        order = torch.as_tensor(np.random.permutation(self.n_envs), device=self.device)
        steps = self.n_envs * torch.arange(self.n_steps, device=self.device)[:, None]
        return ((steps + streams).flatten() for streams in order.tensor_split(max(count, 1)))

    def _stacks(self, policy: Any, buffer: TensorBuffer) -> Stacks:
        return super()._stacks(policy, buffer)._replace(beside=tuple(policy.cell.parameters()))

    def _summed_gradients(
        self,
        buffer: TensorBuffer,
        rows: Tensor,
        numbers: Tensor,
        stacks: Stacks,
        weights: objective.Weights,
    ) -> Tensor:
        policy, batch = self.policy, buffer.minibatch(rows, numbers)
        streams, by_step = rows[: len(rows) // self.n_steps], (self.n_steps, -1)
        began = torch.as_tensor(buffer.episode_starts, device=self.device)[:, streams, None]
        choosing = (batch.penalties == 0).sum(0).gt(1).view(by_step)
        seen = batch.inputs[:, : policy.own].float().view(*by_step, policy.own)
        memories, memory = [], buffer.first_memory[streams]
        for step in range(self.n_steps):
            memory = policy.remember(seen[step], memory * (1 - began[step]), choosing[step])
            memories.append(memory)
        unrolled, columns = torch.cat(memories), slice(policy.own, policy.own + policy.memory)
        # The GRU's graph may hold the batch's own inputs, so they must not be written to.
        inputs = batch.inputs.clone()
        inputs[:, columns] = unrolled.detach()
        sums = objective.gradients(stacks, batch._replace(inputs=inputs), weights)
        slope = stacks.actor.input_slope(columns) + stacks.critic.input_slope(columns)
        cell = torch.autograd.grad(unrolled, stacks.beside, slope.float())
        return torch.cat([*(part.flatten() for part in cell), sums])


class OverlappedRecurrentPPO(OverlappedPPO, RecurrentPPO):
    """Memory, and a second core."""
