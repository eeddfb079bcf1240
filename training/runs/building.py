"""The PPO model that a run's settings ask for, and its weights as a network that NumPy plays."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import get_device

from ...agents.networks.mlp import Layer, Network
from ...agents.networks.recurrent import AnyNetwork, RecurrentNetwork
from ...common.errors import InputError, differences
from ...envs.engine.game import Game
from ..algorithms.ppo.fast import FastPPO
from ..algorithms.ppo.muon import Muon
from ..algorithms.ppo.overlap import OverlappedPPO
from ..algorithms.ppo.recurrent import OverlappedRecurrentPPO, RecurrentPPO
from ..models.asymmetric import AsymmetricPolicy
from ..vec_envs import AccompaniedVecEnv
from .settings import TrainSettings, shape_of

_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}


def build_model(env: Any, settings: TrainSettings, rate: Callable[[float], float]) -> MaskablePPO:
    # Whole minibatches only: a last one of a single row would have no spread to normalise by.
    decisions = env.num_envs * settings.rollout
    batches = max(round(decisions / settings.batch_size), 1)
    while decisions % batches:
        batches -= 1
    plain = not (settings.memory or settings.central_critic)
    asymmetry = {} if plain else {"own": env.game.observation_size, "memory": settings.memory}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You are trying to run .* on the GPU")
        return _kind_of_model(env, settings)(
            "MlpPolicy" if plain else AsymmetricPolicy,
            env,
            learning_rate=rate,
            n_steps=settings.rollout,
            batch_size=decisions // batches,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            policy_kwargs={
                "net_arch": {
                    "pi": [*settings.hidden],
                    "vf": [*(settings.critic or settings.hidden)],
                },
                "optimizer_class": Muon if settings.optimiser == "muon" else torch.optim.Adam,
                "activation_fn": _ACTIVATIONS[settings.activation],
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
                **asymmetry,
            },
            device=_usable_device(settings.device),
        )


def network_of(game: Game, policy: Any, sample: bool = False) -> AnyNetwork:
    """A copy of the actor."""
    layers = [_as_layer(linear.weight, linear.bias) for linear in _linears(policy)]
    if not hasattr(policy, "cell"):
        return Network(game, layers, policy.activation_fn.__name__.lower(), sample=sample)
    cell = [_as_layer(*pair) for pair in _cell_parameters(policy)]
    return RecurrentNetwork(game, cell, layers, sample=sample)


@torch.no_grad()
def copy_weights(source: Any, policy: Any, settings: TrainSettings) -> None:
    """A network with no memory can start one that has some, which at first goes unread."""
    if (shape := shape_of(source)) is None:
        raise InputError(
            f"start_from {settings.start_from!r} must be a ReLU network, or a Tanh one, that has "
            "hidden layers and reads observations alone"
        )
    wanted = {name: getattr(settings, name) for name in shape}
    if changed := differences(shape | {"memory": shape["memory"] or settings.memory}, wanted):
        raise InputError(f"start_from {settings.start_from!r} does not fit: {'; '.join(changed)}")
    targets: list[tuple[torch.Tensor, torch.Tensor]] = [
        (linear.weight, linear.bias) for linear in _linears(policy)
    ]
    pairs = list(zip(targets, source.layers, strict=True))
    if shape["memory"]:
        pairs += zip(_cell_parameters(policy), source.cell, strict=True)
    for (weight, bias), layer in pairs:
        unread = (0, weight.shape[1] - len(layer.weight))
        weight.copy_(torch.tensor(np.pad(layer.weight.T, [(0, 0), unread])))
        bias.copy_(torch.tensor(layer.bias))


def _kind_of_model(env: Any, settings: TrainSettings) -> type[MaskablePPO]:
    if settings.learner == "stock":
        return MaskablePPO
    thread_safe = not settings.device.startswith("mps")  # torch aborts if two threads use MPS
    if settings.threads > 1 and thread_safe and isinstance(env, AccompaniedVecEnv):
        return OverlappedRecurrentPPO if settings.memory else OverlappedPPO
    return RecurrentPPO if settings.memory else FastPPO


def _linears(policy: Any) -> list[torch.nn.Linear]:
    modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    return [module for module in modules if isinstance(module, torch.nn.Linear)]


def _cell_parameters(policy: Any) -> list[tuple[torch.Tensor, torch.Tensor]]:
    cell = policy.cell
    return [(cell.weight_ih, cell.bias_ih), (cell.weight_hh, cell.bias_hh)]


def _as_layer(weight: torch.Tensor, bias: torch.Tensor) -> Layer:
    return Layer(weight.detach().cpu().numpy().T, bias.detach().cpu().numpy())


def _usable_device(name: str) -> torch.device:
    try:
        device = get_device("auto") if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each backend fails in its own way
        cause = str(error).splitlines()[0]
        raise InputError(f"device {name!r} cannot be used here: {cause}") from None
    return device
