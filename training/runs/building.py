"""The Stable-Baselines3 env and model that a run's settings ask for."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import get_device

from ...agents.networks.base import encoder_for
from ...agents.rewards import Reward
from ...common.errors import InputError
from ...envs.boards import Boards
from ...envs.engine.game import Game
from ...envs.traits.encoding import Encoder
from ..algorithms.lookahead import Lookahead
from ..algorithms.ppo.autograd import AutogradPPO, OverlappedAutogradPPO
from ..algorithms.ppo.fast import FastPPO
from ..algorithms.magnet import MirrorDescent
from ..models.muon import Muon
from ..algorithms.ppo.overlap import OverlappedPPO
from ..models.asymmetric import AsymmetricPolicy
from ..models.own_models import ModulePolicy
from ..vec_envs import AccompaniedVecEnv, EnvMaker
from .settings import TrainSettings, plays_both_sides

_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}


def training_env(game: Game, settings: TrainSettings, remembers: bool) -> Any:
    """Its co-players are seated when learning begins."""
    sees_all = game.open_hands or settings.central_critic
    both_sides = plays_both_sides(game, settings) and sees_all and not remembers
    alone = both_sides or (settings.mode == "self" and game.simultaneous)
    maker = EnvMaker(
        Reward.of(game, settings.plain()),
        None if alone else [],
        settings.own_seats,
        settings.draw,
        settings.encoder,
        all_seats=settings.central_critic,
    )
    boards = Boards(game, settings.boards) if settings.boards else None
    return maker.env(maker.games_for(settings.streams, game), 0, boards)


def build_model(
    game: Game,
    env: Any,
    settings: TrainSettings,
    module: Any,
    loss: Any,
    rate: Callable[[float], float],
) -> MaskablePPO:
    # Whole minibatches only: a last one of a single row would have no spread to normalise by.
    decisions = env.num_envs * settings.rollout
    batches = max(round(decisions / settings.batch_size), 1)
    while decisions % batches:
        batches -= 1
    encoder = encoder_for(game, settings.encoder)
    policy, options = _policy(encoder, settings, module)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You are trying to run .* on the GPU")
        model: MaskablePPO = _algorithm(env, settings, module is not None or loss is not None)(
            policy,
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
                "optimizer_class": Muon if settings.optimiser == "muon" else torch.optim.Adam,
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
                **options,
            },
            device=_usable_device(settings.device),
            **({"loss": loss} if loss else {}),
            **({"temperature": settings.temperature} if settings.looks_ahead else {}),
        )
    if isinstance(model, FastPPO) and (settings.magnet or settings.proximal):
        model.mirror_descent = MirrorDescent(
            settings.magnet, settings.magnet_rate, settings.proximal
        )
    return model


def _policy(encoder: Encoder, settings: TrainSettings, module: Any) -> tuple[Any, dict[str, Any]]:
    critic = [*(settings.critic or settings.hidden)]
    if module is not None:
        central = critic if settings.central_critic else None
        return ModulePolicy, {"encoder": encoder, "module": module, "central": central}
    layers = {
        "net_arch": {"pi": [*settings.hidden], "vf": critic},
        "activation_fn": _ACTIVATIONS[settings.activation],
    }
    if not (settings.memory or settings.central_critic):
        return "MlpPolicy", layers
    return AsymmetricPolicy, layers | {"own": encoder.size, "memory": settings.memory}


def _algorithm(env: Any, settings: TrainSettings, runs_own_code: bool) -> Any:
    if settings.learner == "stock":
        return MaskablePPO
    if settings.looks_ahead:
        return Lookahead
    if runs_own_code:  # it may draw random numbers, so it stays on one thread
        return AutogradPPO
    thread_safe = not settings.device.startswith("mps")  # torch aborts if two threads use MPS
    if settings.threads > 1 and thread_safe and isinstance(env.unwrapped, AccompaniedVecEnv):
        return OverlappedAutogradPPO if settings.memory else OverlappedPPO
    return AutogradPPO if settings.memory else FastPPO


def _usable_device(name: str) -> torch.device:
    try:
        device = get_device("auto") if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each backend fails in its own way
        cause = str(error).splitlines()[0]
        raise InputError(f"device {name!r} cannot be used here: {cause}") from None
    return device
