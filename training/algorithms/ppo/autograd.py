"""PPO by autograd, for all but plain networks: memory, and users' models and losses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...minibatch import Loss
from ...models.policies import FastPolicy, Steps, Unrolled, sampled
from ..own_loss import OwnLoss
from . import objective
from .buffer import Samples, TensorBuffer
from .fast import Chooser, FastPPO
from .overlap import OverlappedPPO


class AutogradPPO(FastPPO):
    """With memory, a minibatch is some streams' rollouts whole, and gradients run back along them.

    A `loss` needs an env of ours that `watches_others`.
    """

    env: Any

    def __init__(self, *args: Any, loss: Loss | None = None, **kwargs: Any) -> None:
        self.own_loss = None if loss is None else OwnLoss(loss)
        super().__init__(*args, precision="float32", **kwargs)

    def _setup_model(self) -> None:
        super()._setup_model()
        self._memory = torch.zeros(self.n_envs, self.policy.memory, device=self.device)
        if self.own_loss is not None:
            seats = self.env.game.num_players
            own = self.policy.features_dim // (seats if self.env.all_seats else 1)
            shape = self.n_steps, self.n_envs, seats - 1
            self._others_saw = torch.zeros(*shape, own, device=self.device)
            self._others_chose = torch.zeros(shape, dtype=torch.int64, device=self.device)

    def _can_be_quick(self) -> bool:
        """Whatever the policy holds is run."""
        return True

    def _chooser(self, player: FastPolicy, buffer: TensorBuffer) -> Chooser:
        buffer.first_memory = self._memory

        @torch.no_grad()
        def choose(inputs: Tensor, penalties: Tensor) -> tuple[Tensor, Tensor]:
            found = self._one_step(player, inputs, _has_choice(penalties))
            buffer.values[buffer.pos], self._memory = found.values[0].cpu().numpy(), found.memory
            if self.own_loss is not None:
                self._others_saw[buffer.pos] = torch.as_tensor(self.env.others_observations())
            return self._pick(_log_probabilities(found.logits, penalties))

        return choose

    def _pick(self, log_probabilities: Tensor) -> tuple[Tensor, Tensor]:
        return sampled(log_probabilities)

    def _after_step(self, buffer: TensorBuffer) -> None:
        if self.own_loss is not None:
            self._others_chose[buffer.pos] = torch.as_tensor(self.env.others_actions)

    def _run_critic(self, buffer: TensorBuffer) -> None:
        """It has run beside the actor."""

    @torch.no_grad()
    def _values(self, player: Any, observations: Any, streams: list[int] | None = None) -> Tensor:
        inputs = player.inputs(observations)
        if streams is None:
            choosing = torch.as_tensor(self.env.action_masks().sum(axis=1) > 1, device=self.device)
            return self._one_step(player, inputs, choosing).values[0]
        # A game that was cut off is taken to have had a choice next.
        always = torch.ones(1, len(streams), 1, dtype=torch.bool, device=self.device)
        values: Tensor = player.unroll(
            Steps(inputs[None], self._memory[streams], ~always, always)
        ).values[0]
        return values

    def _one_step(self, player: FastPolicy, inputs: Tensor, choosing: Tensor) -> Unrolled:
        began = torch.as_tensor(self._last_episode_starts, device=self.device)
        flags = began[None, :, None], choosing[None, :, None]
        return player.unroll(Steps(inputs[None], self._memory, *flags))

    def _logits(self, buffer: TensorBuffer, memory: Tensor | None) -> tuple[Tensor, Tensor | None]:
        began = torch.as_tensor(buffer.episode_starts != 0, device=self.device)[:, None, :, None]
        logits, memory = [], buffer.first_memory if memory is None else memory
        for inputs, penalties, fresh in zip(buffer.inputs, buffer.penalties, began, strict=True):
            choosing = _has_choice(penalties.T)[None, :, None]
            found = self.policy.unroll(Steps(inputs[None], memory, fresh, choosing))
            logits.append(found.logits)
            memory = found.memory
        return torch.cat(logits), memory

    def _run_epoch(
        self, buffer: TensorBuffer, columns: Tensor, weights: objective.Weights
    ) -> list[Tensor]:
        figures, optimiser = [], self.policy.optimizer
        for rows in self._minibatches(buffer):
            samples = buffer.minibatch(rows, self._numbers(columns, rows))
            found = self.policy.unroll(steps := self._steps(buffer, rows, samples))
            log_probabilities = _log_probabilities(found.logits, samples.penalties)
            loss, own_figures = self._objective(rows, log_probabilities, found, samples, weights)
            figures.append(own_figures)
            if self._has_drifted(own_figures):
                break
            if self.own_loss is not None:
                loss = loss + self._added_loss(rows, steps, samples, found)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(
                self.policy.parameters(), self.max_grad_norm, foreach=True
            )
            optimiser.step()
        return figures

    def _objective(
        self,
        rows: Tensor,
        log_probabilities: Tensor,
        found: Unrolled,
        samples: Samples,
        weights: objective.Weights,
    ) -> tuple[Tensor, Tensor]:
        return objective.loss(log_probabilities, found.values, samples, weights)

    def _minibatches(self, buffer: TensorBuffer) -> Iterator[Tensor]:
        """With memory, rows are by step, and within a step by stream."""
        if not self.policy.memory:
            return buffer.shuffled(self.batch_size)
        count = min(self.n_envs * self.n_steps // (self.batch_size or 1), self.n_envs)
        order = torch.as_tensor(np.random.permutation(self.n_envs), device=self.device)
        steps = self.n_envs * torch.arange(self.n_steps, device=self.device)[:, None]
        return ((steps + streams).flatten() for streams in order.tensor_split(max(count, 1)))

    def _steps(self, buffer: TensorBuffer, rows: Tensor, samples: Samples) -> Steps:
        """With no memory every row stands alone, as a stream of one step."""
        by_step = (self.n_steps if self.policy.memory else 1, -1)
        began = torch.as_tensor(buffer.episode_starts != 0, device=self.device).flatten()[rows]
        return Steps(
            torch.unflatten(samples.inputs, 0, by_step),
            buffer.first_memory[rows.view(by_step)[0] % self.n_envs],
            began.view(*by_step, 1),
            _has_choice(samples.penalties).view(*by_step, 1),
        )

    def _added_loss(self, rows: Tensor, steps: Steps, samples: Samples, found: Unrolled) -> Tensor:
        assert self.own_loss is not None
        decisions = (
            samples.inputs[:, : self._others_saw.shape[-1]],
            samples.penalties.T == 0,
            samples.actions[0],
            samples.advantages,
            samples.returns,
            self._others_saw.flatten(0, 1).index_select(0, rows),
            self._others_chose.flatten(0, 1).index_select(0, rows),
        )
        term = self.own_loss.term(self.policy, steps, decisions, found)
        self.logger.record_mean("train/added_loss", term.item())
        return term


class OverlappedAutogradPPO(OverlappedPPO, AutogradPPO):
    """Our own memory, and a second core."""


def _log_probabilities(logits: Tensor, penalties: Tensor) -> Tensor:
    """(actions, rows), as sums over a few actions are far quicker along the first axis."""
    return (logits.T.contiguous() + penalties).contiguous().log_softmax(0)


def _has_choice(penalties: Tensor) -> Tensor:
    return (penalties == 0).sum(0) > 1
