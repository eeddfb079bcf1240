"""Learning by looking ahead: every legal action is tried on shared dice, and the critic asked.

So the actor gets the exact gradient of its expected action value, with no ratio and no clipping.
"""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from ..models.policies import Steps, Unrolled
from .global_state import flushed_denormals
from .ppo import objective
from .ppo.autograd import AutogradPPO
from .ppo.buffer import Samples, TensorBuffer

# Actions differ in value by little, so in shared layers the critic would drown the actor out.
_ACTOR_WEIGHT = 10.0
_ROWS_AT_ONCE = 1024  # so that the critic's layers stay in the processor's cache


class Lookahead(AutogradPPO):
    """It needs an env of ours that has `dice_sets`. A game that is cut off counts as over."""

    branched_steps = 0

    def __init__(self, *args: Any, temperature: float = 1.0, **kwargs: Any) -> None:
        self._temperature = temperature
        super().__init__(*args, **kwargs)

    def _setup_model(self) -> None:
        super()._setup_model()
        shape, actions = (self.n_steps, self.n_envs), self.env.action_space.n
        self._action_values = torch.zeros(*shape, actions, device=self.device)
        self._expected, self._signs = np.zeros((2, *shape), np.float32)

    def learn(self, *args: Any, **kwargs: Any) -> Self:
        with flushed_denormals():
            return super().learn(*args, **kwargs)

    def _pick(self, log_probabilities: Tensor) -> tuple[Tensor, Tensor]:
        self._logits_played = log_probabilities / self._temperature
        chosen, _ = super()._pick(self._logits_played)
        return chosen, log_probabilities.gather(0, chosen[None])[0]

    @torch.no_grad()
    def _after_step(self, buffer: TensorBuffer) -> None:
        super()._after_step(buffer)
        tried = self.env.tried
        tried = tried._make(torch.as_tensor(part, device=self.device) for part in tried)
        self.branched_steps += len(tried.streams)
        worth = tried.rewards + self.gamma * tried.signs * self._values_after(tried)
        means = worth.view(self.env.dice_sets, -1).mean(0)
        action_values = self._action_values[buffer.pos].zero_()
        action_values[tried.streams[: len(means)], tried.actions[: len(means)]] = means
        expected = (self._logits_played.softmax(0) * action_values.T).sum(0)
        self._expected[buffer.pos], self._signs[buffer.pos] = expected.cpu(), self.env.signs

    def _values_after(self, tried: Any) -> Tensor:
        parts = tried.observations, self._memory[tried.streams], tried.choosing[:, None]
        values = []
        for seen, memory, choosing in zip(
            *(one.split(_ROWS_AT_ONCE) for one in parts), strict=True
        ):
            going_on = Steps(seen[None], memory, torch.zeros_like(choosing)[None], choosing[None])
            values.append(self.policy.critic(going_on))
        return torch.cat(values)

    def _estimate_advantages(self, buffer: TensorBuffer) -> None:
        """TD(lambda) along the moves that were played, with each error averaged over actions."""
        self._check_finite(buffer)
        buffer.advantages[:] = self._expected - buffer.values
        carried = self.gamma * self.gae_lambda * self._signs[:-1] * (1 - buffer.episode_starts[1:])
        for step in reversed(range(self.n_steps - 1)):
            buffer.advantages[step] += carried[step] * buffer.advantages[step + 1]
        buffer.returns[:] = buffer.advantages + buffer.values

    def _objective(
        self,
        rows: Tensor,
        log_probabilities: Tensor,
        found: Unrolled,
        samples: Samples,
        weights: objective.Weights,
    ) -> tuple[Tensor, Tensor]:
        action_values = self._action_values.flatten(0, 1).index_select(0, rows).T
        probabilities = log_probabilities.softmax(0)
        policy_loss = -(probabilities * action_values).sum() / len(rows)
        entropy_loss = (probabilities * log_probabilities).sum() / len(rows)
        value_loss = torch.stack([mse_loss(one, samples.returns) for one in found.values]).sum()
        actor_loss = _ACTOR_WEIGHT * (policy_loss + weights.ent_coef * entropy_loss)
        with torch.no_grad():
            change = log_probabilities.gather(0, samples.actions) - samples.old_log_probabilities
            drift, none_clipped = (change.expm1() - change).mean(), torch.zeros_like(value_loss)
            figures = torch.stack([policy_loss, entropy_loss, value_loss, drift, none_clipped])
        return actor_loss + weights.vf_coef * value_loss, figures
