"""PPO with action masks, and optionally the two terms of magnetic mirror descent."""

import functools
from collections.abc import Mapping

import torch
from torch import Tensor

from ...models.categorical import Categorical
from ..base import VALUE_WEIGHT, Algorithm, Transitions, discounted_sums, normalised
from ..settings import PPOSettings
from .magnet import Magnet


class PPO(Algorithm[PPOSettings]):
    """Tests hold its update to MaskablePPO's."""

    def collect(self) -> None:
        self.rollout = Transitions.stacked([self.step() for _ in range(self.settings.rollout)])
        self._next_values = self.next_values()

    def update(self, entropy: float) -> None:
        rollout, settings = self.rollout, self.settings

        # Generalised advantage estimation.
        errors = rollout.rewards + settings.gamma * self._next_values - rollout.values
        advantages = discounted_sums(errors, settings.gamma * settings.gae_lambda * ~rollout.ended)
        returns = advantages + rollout.values

        old = Categorical.of(rollout.logits.flatten(0, 1), rollout.masks.flatten(0, 1))
        old_log_probabilities = old.log_probability(rollout.actions.flatten()).view_as(returns)
        # Mirror descent pulls towards the policy before this update, and towards the magnet.
        pulls = [(settings.proximal, old)] if settings.proximal else []
        if settings.magnet:
            pulls.append((settings.magnet, self._magnet.move_and_play(self.policy, rollout)))

        for batch in self.batches():
            advantage = normalised(batch.of(advantages)) * batch.of(rollout.weights)
            log_probabilities = batch.policy.log_probability(batch.of(rollout.actions))
            log_ratio = log_probabilities - batch.of(old_log_probabilities)
            ratio = log_ratio.exp()
            clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            entropy_loss = -batch.policy.entropy().mean()
            value_loss = batch.value_loss(returns)
            loss = policy_loss + entropy * entropy_loss + VALUE_WEIGHT * value_loss
            for weight, target in pulls:
                gaps = batch.policy.log_probabilities - target.log_probabilities[batch.rows]
                kl_divergence = batch.policy.expectation(gaps).mean()
                loss = loss + weight * kl_divergence

            self.descend(loss, batch, advantages, returns)
            self.log(
                loss=loss,
                policy_gradient_loss=policy_loss,
                entropy_loss=entropy_loss,
                value_loss=value_loss,
                approx_kl=(ratio - 1 - log_ratio).mean(),
                clip_fraction=(clipped != ratio).float().mean(),
            )
        self.log(explained_variance=1 - advantages.var() / returns.var())

    def state(self) -> dict[str, Tensor]:
        return {f"magnet.{name}": weight for name, weight in self._magnet.weights.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._magnet.weights = {
            name.removeprefix("magnet."): weight
            for name, weight in state.items()
            if name.startswith("magnet.")
        }

    @functools.cached_property
    def _magnet(self) -> Magnet:
        return Magnet(self.settings.magnet_rate)
