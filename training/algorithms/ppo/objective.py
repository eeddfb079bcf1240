"""PPO's loss, and for plain networks its gradient by hand. Tests hold both to MaskablePPO's."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from ...models.policies import Stacks
from .buffer import Samples

# What `gradients` sums over its rows, after the gradients themselves.
FIGURES = ("policy_gradient_loss", "entropy_loss", "value_loss", "approx_kl", "clip_fraction")


class Weights(NamedTuple):
    clip_range: float
    clip_range_vf: float | None
    ent_coef: float
    vf_coef: float
    kl_coef: float = 0.0  # of magnetic mirror descent, for a batch that has log_priors


def loss(
    log_probabilities: Tensor, values: Sequence[Tensor], batch: Samples, weights: Weights
) -> tuple[Tensor, Tensor]:
    """From (actions, rows) log-probabilities and each critic's values: the loss, and `FIGURES`."""
    log_ratio = log_probabilities.gather(0, batch.actions)[0] - batch.old_log_probabilities
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - weights.clip_range, 1 + weights.clip_range)
    policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages).mean()
    entropy_loss = (log_probabilities.softmax(0) * log_probabilities).sum() / len(ratio)
    value_loss = torch.stack([mse_loss(one, batch.returns) for one in values]).sum()
    with torch.no_grad():
        drift = (ratio - 1 - log_ratio).mean(), (clipped != ratio).float().mean()
        figures = torch.stack([policy_loss, entropy_loss, value_loss, *drift])
    total = policy_loss + weights.ent_coef * entropy_loss + weights.vf_coef * value_loss
    if batch.log_priors is not None:
        gaps = weights.kl_coef * log_probabilities - batch.log_priors
        total = total + (log_probabilities.softmax(0) * gaps).sum() / len(ratio)
    return total, figures


def gradients(stacks: Stacks, batch: Samples, weights: Weights) -> Tensor:
    """One flat tensor: the gradient of the loss summed over these rows, and then `FIGURES`."""
    log_probabilities, layers = stacks.log_probabilities(batch.inputs, batch.penalties)
    probabilities = log_probabilities.softmax(0)  # `exp` is slow on the illegal ones
    entropy_loss = (probabilities * log_probabilities).sum(0)
    log_ratio = log_probabilities.gather(0, batch.actions)[0] - batch.old_log_probabilities
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - weights.clip_range, 1 + weights.clip_range)
    gain, clipped_gain = ratio * batch.advantages, clipped * batch.advantages
    pull = gain * (gain <= clipped_gain)  # the gain's slope in the chosen log-probability
    gaps = (
        None if batch.log_priors is None else weights.kl_coef * log_probabilities - batch.log_priors
    )
    # With p the probabilities: d(gain) = pull * (chosen - p), d(-entropy) = p * (log p + entropy).
    slope = (
        log_probabilities.sub_(entropy_loss).mul_(weights.ent_coef).add_(pull).mul_(probabilities)
    )
    if gaps is not None:  # d(sum(p * gaps)) = p * (gaps - sum(p * gaps))
        slope.addcmul_(probabilities, gaps - (probabilities * gaps).sum(0))
    slope.scatter_add_(0, batch.actions, -pull[None])
    actor = stacks.actor.backward(slope, layers)

    values, layers = stacks.critic.forward(batch.inputs)
    slope = error = values[0] - batch.returns
    if weights.clip_range_vf is not None:
        change = values[0] - batch.old_values
        allowed = change.clamp(-weights.clip_range_vf, weights.clip_range_vf)
        error = batch.old_values + allowed - batch.returns
        slope = error * (allowed == change)
    critic = stacks.critic.backward(2 * weights.vf_coef * slope[None], layers)

    losses = -torch.minimum(gain, clipped_gain), entropy_loss, error * error
    figures = torch.stack([*losses, ratio - 1 - log_ratio, clipped != ratio]).sum(1)
    return torch.cat([*(part.flatten() for part in (*actor, *critic)), figures])
