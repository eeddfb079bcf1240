"""An asymmetric actor-critic, whose critic sees more than its actor, or one with memory."""

from typing import Any

import torch
from stable_baselines3.common.torch_layers import MlpExtractor
from torch import Tensor, nn

from .policies import FastPolicy, Steps


class AsymmetricPolicy(FastPolicy):
    """Its inputs are the seat's `own` values, then its `memory`, then what only the critic sees.

    The last are whatever the env shows beyond the first.
    """

    def __init__(self, *args: Any, own: int, memory: int = 0, **kwargs: Any) -> None:
        self.own, self.memory = own, memory
        super().__init__(*args, **kwargs)

    def _inputs(self, steps: Steps) -> tuple[Tensor, Tensor]:
        if not self.memory:
            return super()._inputs(steps)
        own, rest = steps.inputs.tensor_split([self.own], dim=2)
        each_step = steps._replace(inputs=own).through(lambda *both: (None, self.cell(*both)))
        memory = torch.stack([memory for _, memory in each_step])
        return torch.cat([own, memory, rest], 2).flatten(0, 1), memory.flatten(0, 1)

    def _build_mlp_extractor(self) -> None:
        acted_on, sides = self.own + self.memory, self.net_arch
        assert isinstance(sides, dict)
        self.mlp_extractor, actor = (
            MlpExtractor(width, {side: sides[side]}, self.activation_fn, self.device)
            for width, side in ((self.features_dim + self.memory, "vf"), (acted_on, "pi"))
        )
        self.mlp_extractor.policy_net = nn.Sequential(FirstColumns(acted_on), *actor.policy_net)
        self.mlp_extractor.latent_dim_pi = actor.latent_dim_pi
        if self.memory:
            self.cell = nn.GRUCell(self.own, self.memory)


class FirstColumns(nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs[:, : self.count]
