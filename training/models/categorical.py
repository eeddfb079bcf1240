"""A policy's distribution over the legal actions."""

from typing import NamedTuple

import torch
from torch import Tensor

_ILLEGAL_LOGIT = -1e8  # as MaskablePPO has it
_JUST_BELOW_ONE = 1 - 1e-6  # so that rounding never draws past the last legal action


class Categorical(NamedTuple):
    """Both are (rows, actions), but laid out by action: sums over a few are far quicker so."""

    probabilities: Tensor
    log_probabilities: Tensor

    @classmethod
    def of(cls, logits: Tensor, masks: Tensor) -> "Categorical":
        penalties = (masks.T.contiguous().float() - 1) * -_ILLEGAL_LOGIT
        by_action = penalties + logits.T
        return cls(by_action.softmax(0).T, by_action.log_softmax(0).T)

    def sample(self) -> Tensor:
        """(rows,) actions, by one random number each."""
        sums = self.probabilities.T.cumsum(0)
        return (sums <= torch.rand_like(sums[-1]) * _JUST_BELOW_ONE * sums[-1]).sum(0)

    def log_probability(self, actions: Tensor) -> Tensor:
        return self.log_probabilities.T.gather(0, actions[None])[0]

    def expectation(self, by_action: Tensor) -> Tensor:
        return (self.probabilities * by_action).sum(1)

    def entropy(self) -> Tensor:
        return -self.expectation(self.log_probabilities)
