"""The magnet of magnetic mirror descent (Sokota and others, 2023)."""

from collections.abc import Mapping

import torch
from torch import Tensor

from ...models.categorical import Categorical
from ...models.policies import FastPolicy
from ..base import Transitions


class Magnet:
    """With a `rate` of 0 it plays at random. Else its weights trail the policy's."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self.weights: dict[str, Tensor] = {}  # from the first update on
        self._memory: Tensor | None = None  # its own, for each stream

    @torch.no_grad()
    def move_and_play(self, policy: FastPolicy, rollout: Transitions) -> Categorical:
        """Move towards the policy, and say how it would have played each row of the rollout."""
        masks = rollout.masks.flatten(0, 1)
        if not self._rate:
            return Categorical.of(torch.zeros_like(masks, dtype=torch.float32), masks)
        own = {name: one.clone() for name, one in policy.named_parameters() if one.requires_grad}
        for name, weight in own.items():
            before = self.weights.get(name, weight).to(weight.device)
            self.weights[name] = before.lerp(weight, self._rate)
        steps, was_training = rollout.as_steps(), policy.training
        if self._memory is not None:  # where the policy's memory is blank, a game has just begun
            steps = steps._replace(memory=self._memory * steps.memory.any(1, keepdim=True))
        # The policy itself runs the magnet's weights, as a user's module may not be copyable.
        try:
            _put(policy.eval(), self.weights)  # no dropout, and no new batch statistics
            outputs = policy.unroll(steps)
        finally:
            _put(policy.train(was_training), own)
        self._memory = outputs.memory[-len(steps.memory) :]
        return Categorical.of(outputs.logits, masks)


def _put(policy: FastPolicy, weights: Mapping[str, Tensor]) -> None:
    for name, tensor in weights.items():
        policy.get_parameter(name).copy_(tensor)
