"""Magnetic mirror descent (Sokota and others, 2023), as two terms that PPO's loss gains.

With p the policy, they are `magnet * KL(p, the magnet) + proximal * KL(p, p before this update)`.
Both of those policies are fixed during an update, so the sum is one term:
`sum(p * ((magnet + proximal) * log p - log_priors))`, where `log_priors` is the weighted sum of
their logarithms, worked out once a rollout.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping

import torch
from torch import Tensor, nn

from .ppo.buffer import TensorBuffer

# From the memory before a rollout, its (rows, actions) logits and the memory after it.
Forward = Callable[[Tensor | None], tuple[Tensor, Tensor | None]]


class MirrorDescent:
    """With a `rate` of 0 the magnet is uniform. Else its weights trail the policy's."""

    def __init__(self, magnet: float, rate: float, proximal: float) -> None:
        self._magnet, self._rate, self._proximal = magnet, rate, proximal
        self.kl_coef = magnet + proximal
        self.weights: dict[str, Tensor] = {}  # the magnet's, from the first update on
        self._memory: Tensor | None = None  # the magnet's own, for each stream

    @torch.no_grad()
    def log_priors(self, policy: nn.Module, buffer: TensorBuffer, forward: Forward) -> Tensor:
        """(rows, actions), for the update that is about to be made. It moves the magnet first."""
        penalties = buffer.penalties.flatten(0, 1)
        logits = torch.zeros_like(penalties)
        if self._rate:
            self._trail(dict(policy.named_parameters()))
            with self._in_place_of(policy):
                logits, self._memory = forward(self._memory)
        log_priors = self._magnet * (logits + penalties).log_softmax(1)
        if self._proximal:
            log_priors += self._proximal * (forward(None)[0] + penalties).log_softmax(1)
        return log_priors

    def _trail(self, parameters: Mapping[str, Tensor]) -> None:
        for name, parameter in parameters.items():
            if parameter.requires_grad:
                before = self.weights.get(name, parameter).to(parameter.device)
                self.weights[name] = before.lerp(parameter, self._rate)

    @contextlib.contextmanager
    def _in_place_of(self, policy: nn.Module) -> Iterator[None]:
        """The policy itself runs the magnet's weights, as a user's module may not be copyable."""
        own = {name: policy.get_parameter(name).clone() for name in self.weights}
        try:
            _put(policy, self.weights)
            yield
        finally:
            _put(policy, own)


def _put(policy: nn.Module, weights: Mapping[str, Tensor]) -> None:
    for name, tensor in weights.items():
        policy.get_parameter(name).copy_(tensor)
