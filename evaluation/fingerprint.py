"""Digests of rules and agents, from what they do in fixed trial games."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..agents.networks.mlp import Network
from ..agents.networks.recurrent import RecurrentNetwork
from ..agents.networks.weights import network_tensors
from ..agents.player import Player
from ..agents.population import members_of
from ..common.fingerprints import code_digest
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game

_TRIAL_GAMES, _TRIAL_STEPS = 256, 64


def rules_digest(game: Game) -> str:
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        seen = step.observations[step.acting].round(4) + np.float32(0)  # -0.0 is 0.0
        digest.update(seen.tobytes() + step.masks.tobytes() + step.rewards.tobytes())
    return digest.hexdigest()[:16]


def weights_digest(agent: Any) -> str | None:
    """Of a network of ours, or a population of them. None for any other agent."""
    members = members_of(agent)
    if any(type(member) not in (Network, RecurrentNetwork) for member in members):
        return None
    parts = [
        [getattr(member, "activation", "relu"), list(network_tensors(member).values())]
        for member in members
    ]
    return code_digest(parts[0] if len(parts) == 1 else parts)[:16]


def answers_digest(game: Game, label: str, agent: Any) -> str | None:
    """Of an agent's choices. None if it does not make the same ones twice."""
    first, second = (_answers(game, label, agent) for _ in range(2))
    return first if first == second else None


def _trial_steps(game: Game) -> Iterator[Step]:
    batch = BatchEnv(game, _TRIAL_GAMES)
    yield batch.reset()
    for _ in range(_TRIAL_STEPS):
        yield batch.step(batch.random_actions())


def _answers(game: Game, label: str, agent: Any) -> str:
    player, rng = Player(label, agent, game, _TRIAL_GAMES), np.random.default_rng(0)
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        player.forget(step.terminated | step.truncated)
        slots, seats = step.acting.nonzero()
        digest.update(player.choose(step, slots, seats, rng).tobytes())
    return digest.hexdigest()[:16]
