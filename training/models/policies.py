"""Stable-Baselines3's masked policies, with a quick way through them where they are plain."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import (
    MaskableActorCriticPolicy,
    MaskableMultiInputActorCriticPolicy,
)
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor, nn

from .stack import Stack

_JUST_BELOW_ONE = 1 - 1e-6  # so that rounding never draws past the last legal action


def is_vector(space: spaces.Space[Any]) -> bool:
    """Whether a policy's first layer takes these observations as they are."""
    return isinstance(space, spaces.Box) and len(space.shape) == 1


def sampled(log_probabilities: Tensor) -> tuple[Tensor, Tensor]:
    """From (actions, rows): each row's action and its log-probability, by one random number."""
    sums = log_probabilities.softmax(0).cumsum_(0)
    chosen = (sums <= torch.rand_like(sums[-1]).mul_(_JUST_BELOW_ONE).mul_(sums[-1])).sum(0)
    return chosen, log_probabilities.gather(0, chosen[None])[0]


class Steps(NamedTuple):
    """Some streams' inputs over some steps in a row."""

    inputs: Tensor  # (steps, streams, features)
    memory: Tensor  # (streams, size), before the first
    began: Tensor  # (steps, streams, 1) bool: a new game, so the memory is wiped
    choosing: Tensor  # (steps, streams, 1) bool. A forced move leaves the memory as it is.

    def through(
        self, cell: Callable[[Tensor, Tensor], tuple[Any, Tensor]]
    ) -> list[tuple[Any, Tensor]]:
        """Each step's output and the memory after it, by `cell(inputs, memory)`."""
        each_step, memory = [], self.memory
        for inputs, began, choosing in zip(self.inputs, self.began, self.choosing, strict=True):
            output, new = cell(inputs, memory := memory.masked_fill(began, 0))
            each_step.append((output, memory := torch.where(choosing, new, memory)))
        return each_step


class Unrolled(NamedTuple):
    """What a policy makes of `Steps`. Rows are by step, and within a step by stream."""

    logits: Tensor  # (rows, actions)
    values: tuple[Tensor, ...]  # (rows,) from each critic; advantages come from the first
    memory: Tensor  # (rows, size), after each step
    extras: tuple[Any, ...] = ()  # whatever else a user's module returns


class Stacks(NamedTuple):
    actor: Stack
    critic: Stack

    def log_probabilities(self, inputs: Tensor, penalties: Tensor) -> tuple[Tensor, list[Tensor]]:
        """(actions, rows), and the actor's layers. `penalties` are added to the logits."""
        logits, layers = self.actor.forward(inputs)
        return logits.add_(penalties).log_softmax(0), layers

    def sample(self, inputs: Tensor, penalties: Tensor) -> tuple[Tensor, Tensor]:
        return sampled(self.log_probabilities(inputs, penalties)[0])

    def shared_gradient(self) -> tuple[Tensor, Tensor]:
        """A flat tensor that holds every `grad`, and one that is 0 for frozen parameters."""
        parameters = [*self.actor.parameters, *self.critic.parameters]
        learning = [torch.full_like(one, one.requires_grad).flatten() for one in parameters]
        flat = torch.cat(learning)
        for one, part in zip(parameters, torch.split(flat, [*map(len, learning)]), strict=True):
            one.grad = part.view_as(one) if one.requires_grad else None
        return flat, flat.clone()

    def refresh(self) -> None:
        self.actor.refresh()
        self.critic.refresh()


class FastPolicy(MaskableActorCriticPolicy):
    """It has the stock policy's parameters and methods, so it is saved and used as that is."""

    memory = 0  # its size

    def unroll(self, steps: Steps) -> Unrolled:
        """The ordinary way through it, with autograd."""
        inputs = steps.inputs.flatten(0, 1)
        return self._heads(inputs, inputs[:, :0])

    def critic(self, steps: Steps) -> Tensor:
        """The first of `unroll`'s values, with no gradient, and without the actor if it can."""
        if self.memory:
            return self.unroll(steps).values[0]
        stack = self.stacks(self.features_dim, torch.float32).critic
        return stack.forward(steps.inputs.flatten(0, 1))[0][0]

    def _heads(self, inputs: Tensor, memory: Tensor) -> Unrolled:
        actor, critic = self.mlp_extractor(inputs)
        return Unrolled(self.action_net(actor), (self.value_net(critic)[:, 0],), memory)

    @torch.no_grad()
    def inputs(self, observations: Any) -> Tensor:
        """(envs, features): a vector env's observations as the first layer takes them."""
        tensors = obs_as_tensor(observations, self.device)
        if is_vector(self.observation_space):
            return cast(Tensor, tensors)
        return BaseModel.extract_features(self, tensors, self.pi_features_extractor)

    @torch.no_grad()
    def values(self, observations: Any) -> Tensor:
        return self.predict_values(obs_as_tensor(observations, self.device)).flatten()

    def stacks(self, width: int, dtype: torch.dtype) -> Stacks:
        """Its actor and critic, for inputs of this type that are padded to this width."""
        sides = (
            [*self.mlp_extractor.policy_net, self.action_net],
            [*self.mlp_extractor.value_net, self.value_net],
        )
        linears = ([layer for layer in side if isinstance(layer, nn.Linear)] for side in sides)
        actor, critic = (Stack(side, self.activation_fn, width, dtype) for side in linears)
        return Stacks(actor, critic)


class FastMultiInputPolicy(FastPolicy, MaskableMultiInputActorCriticPolicy):
    """The same, for `Dict` observations."""
