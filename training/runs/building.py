"""The env and the policy that a run's settings ask for."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import get_device

from ...agents.networks.base import encoder_for
from ...agents.networks.trials import real_positions
from ...agents.rewards import Reward
from ...common.errors import InputError
from ...envs.adapters.spaces import observation_box
from ...envs.boards import Boards
from ...envs.engine.game import Game
from ..models.asymmetric import AsymmetricPolicy
from ..models.muon import Muon
from ..models.own_models import ModulePolicy
from ..models.policies import FastPolicy
from ..models.precision import LARGEST_IN_BFLOAT16, fits_bfloat16, has_bfloat16
from ..vec_envs import EnvMaker
from .settings import TrainSettings, are_duels, may_follow_every_seat

_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}
_POSITIONS_TRIED = 64


def training_env(game: Game, settings: TrainSettings, remembers: bool) -> Any:
    """Its co-players are seated when learning begins."""
    every_seat = may_follow_every_seat(game, settings) and not remembers
    sees_all = game.open_hands or settings.central_critic
    opposed = every_seat and sees_all and are_duels(game, settings)
    # A critic can tell an afterstate from a decision only if the observation does.
    alone = opposed or (every_seat and "acting" in game.layout)
    alone = alone or (settings.mode == "self" and game.simultaneous)
    maker = EnvMaker(
        Reward.of(game, settings.plain()),
        None if alone else [],
        settings.own_seats,
        settings.draw,
        settings.encoder,
        settings.series,
        all_seats=settings.central_critic,
        opposed=opposed,
    )
    boards = Boards(game, settings.boards) if settings.boards else None
    return maker.env(maker.games_for(settings.streams, game), 0, boards)


def build_policy(game: Game, env: Any, settings: TrainSettings, module: Any) -> FastPolicy:
    """Our network or the user's `module`, on its device and with its optimiser."""
    device, encoder = _usable_device(settings.device), encoder_for(game, settings.encoder)
    critic = [*(settings.critic or settings.hidden)]
    shared = env.observation_space, env.action_space, lambda _: settings.learning_rate
    options: dict[str, Any] = {
        "optimizer_class": Muon if settings.optimiser == "muon" else torch.optim.Adam,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    policy: FastPolicy
    if module is not None:
        central = critic if settings.central_critic else None
        policy = ModulePolicy(*shared, encoder=encoder, module=module, central=central, **options)
    else:
        options["net_arch"] = {"pi": [*settings.hidden], "vf": critic}
        options["activation_fn"] = _ACTIVATIONS[settings.activation]
        if settings.memory or settings.central_critic:
            policy = AsymmetricPolicy(*shared, own=encoder.size, memory=settings.memory, **options)
        else:
            policy = FastPolicy(*shared, **options)
    policy.in_bfloat16 = _has_small_numbers(game, settings) and has_bfloat16(device)
    return policy.to(device)


def _has_small_numbers(game: Game, settings: TrainSettings) -> bool:
    """Whether bfloat16 is fine enough for the network's inputs and values."""
    largest = np.abs(game.return_range).max()
    if settings.encoder:  # features state no bounds
        observations, _ = real_positions(encoder_for(game, False), _POSITIONS_TRIED)
        (encoder := encoder_for(game, settings.encoder)).check(observations)
        largest = max(largest, np.abs(encoder.encoded(observations).features).max())
    return bool(largest <= LARGEST_IN_BFLOAT16) and fits_bfloat16(observation_box(game))


def _usable_device(name: str) -> torch.device:
    try:
        device = get_device("auto") if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each backend fails in its own way
        cause = str(error).splitlines()[0]
        raise InputError(f"device {name!r} cannot be used here: {cause}") from None
    return device
