"""A policy as a network that plays without torch, and a network's weights into a policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...agents.networks.base import BaseNetwork
from ...agents.networks.layers import Layer
from ...agents.networks.mlp import Network
from ...agents.networks.recurrent import RecurrentNetwork
from ...envs.engine.game import Game


def network_of(
    game: Game, policy: Any, sample: bool = False, encoded: bool | str = False
) -> BaseNetwork:
    """A copy of its actor and its critic."""
    if hasattr(policy, "tracer"):  # a user's module
        traced: BaseNetwork = policy.tracer.network(sample)
        return traced
    actor, critic = (
        [_as_layer(*pair) for pair in _parameters(*side)]
        for side in (
            (policy.mlp_extractor.policy_net, policy.action_net),
            (policy.mlp_extractor.value_net, policy.value_net),
        )
    )
    if not hasattr(policy, "cell"):
        activation = policy.activation_fn.__name__.lower()
        return Network(game, actor, activation, sample=sample, critic=critic, encoded=encoded)
    cell = [_as_layer(*pair) for pair in _cell_parameters(policy)]
    return RecurrentNetwork(game, cell, actor, sample=sample, critic=critic, encoded=encoded)


def copy_actor(source: Any, policy: Any) -> None:
    """A network with no memory can start one that has some, which at first goes unread."""
    _copy(source.layers, _parameters(policy.mlp_extractor.policy_net, policy.action_net))
    if hasattr(source, "cell"):
        _copy(source.cell, _cell_parameters(policy))


def copy_critic(source: Any, policy: Any) -> None:
    """If it has the widths of the policy's, and reads the same inputs or all of them but memory."""
    targets = _parameters(policy.mlp_extractor.value_net, policy.value_net)
    shapes = [(weight.shape[1], weight.shape[0]) for weight, _ in targets]
    if source.critic_seats == 1 and policy.features_dim == source.encoder.size:
        shapes[0] = len(source.critic[0].weight), shapes[0][1]
    if shapes == [layer.weight.shape for layer in source.critic]:
        _copy(source.critic, targets)


@torch.no_grad()
def _copy(layers: Sequence[Layer], targets: list[tuple[torch.Tensor, torch.Tensor]]) -> None:
    for layer, (weight, bias) in zip(layers, targets, strict=True):
        unread = (0, weight.shape[1] - len(layer.weight))
        weight.copy_(torch.tensor(np.pad(layer.weight.T, [(0, 0), unread])))
        bias.copy_(torch.tensor(layer.bias))


def _parameters(hidden: torch.nn.Sequential, head: Any) -> list[tuple[torch.Tensor, torch.Tensor]]:
    linears = (one for one in (*hidden, head) if isinstance(one, torch.nn.Linear))
    return [(linear.weight, linear.bias) for linear in linears]


def _cell_parameters(policy: Any) -> list[tuple[torch.Tensor, torch.Tensor]]:
    cell = policy.cell
    return [(cell.weight_ih, cell.bias_ih), (cell.weight_hh, cell.bias_hh)]


def _as_layer(weight: torch.Tensor, bias: torch.Tensor) -> Layer:
    return Layer(weight.detach().cpu().numpy().T, bias.detach().cpu().numpy())
