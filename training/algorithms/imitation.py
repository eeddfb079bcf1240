"""A network that learns to play as any agent does, for training to go on from."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch

from ...agents.networks.layers import Layer
from ...agents.networks.mlp import Network
from ...agents.player import LabelledAgent, Player, Side, decisions
from ...common.arrays import Array
from ...common.progress import Report
from ...envs.adapters.spaces import observation_box
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..models.muon import Muon
from ..models.precision import bfloat16_matmuls, fits_bfloat16
from .global_state import seed_cpu, training_conditions

_GAMES, _BATCH, _EPOCHS, _RATE = 512, 1024, 8, 3e-3
_STRAYING = 0.1  # the share of random moves, so that it also sees where other play leads
_DOUBT = 0.03  # the share that is spread over all legal actions, so that training can explore
_MOST_IDLE_STEPS = 10_000


def imitate(
    game: Game, agent: LabelledAgent, hidden: Sequence[int], choices: int, seed: int, report: Report
) -> Network:
    """Learn from about this many of the agent's choices. `report` is told the share done."""
    seed = derive_seed(seed, "imitation")
    with training_conditions():  # the agent may draw from the global generators
        seed_cpu(seed % 2**32)
        shown = _demonstrations(game, agent, choices, seed, report)
    observations, masks, actions = map(torch.as_tensor, shown)
    targets = _DOUBT * masks / masks.sum(1, keepdim=True)
    targets[torch.arange(len(actions)), actions] += 1 - _DOUBT
    with training_conditions(), bfloat16_matmuls(fits_bfloat16(observation_box(game))):
        torch.set_num_threads(1)
        seed_cpu(seed % 2**32)
        widths = itertools.pairwise((game.observation_size, *hidden, game.num_actions))
        linears = [torch.nn.Linear(*pair) for pair in widths]
        model = torch.nn.Sequential(
            *[part for one in linears for part in (one, torch.nn.ReLU())][:-1]
        )
        batches = [
            rows for _ in range(_EPOCHS) for rows in torch.split(torch.randperm(len(masks)), _BATCH)
        ]
        optimiser = Muon(model.parameters(), _RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
        for done, rows in enumerate(batches):
            logits = model(observations[rows]).masked_fill(~masks[rows], -1e8)
            optimiser.zero_grad()
            torch.autograd.backward(torch.nn.functional.cross_entropy(logits, targets[rows]))
            optimiser.step()
            schedule.step()
            report(0.5 + 0.5 * done / len(batches))
    layers = [Layer(one.weight.detach().numpy().T, one.bias.detach().numpy()) for one in linears]
    return Network(game, layers)


def _demonstrations(
    game: Game, agent: LabelledAgent, choices: int, seed: int, report: Report
) -> list[Array]:
    """Observations, masks and actions from its games with itself, where it had a choice."""
    games = min(_GAMES, -(-choices // 64))  # a slow agent is asked little more than is needed
    batch, rng = BatchEnv(game, games, seed), np.random.default_rng(seed)
    sides, rows, count = [Side(Player(*agent, game, games), rng)], [], 0
    for steps, (step, actions) in enumerate(decisions(batch, batch.reset(), sides)):
        at = step.acting.nonzero()
        is_open = step.masks[at].sum(axis=1) > 1
        rows.append([part[at][is_open] for part in (step.observations, step.masks, actions)])
        straying = rng.random(len(is_open)) < _STRAYING
        actions[at] = np.where(straying, batch.random_actions()[at], actions[at])
        count += int(is_open.sum())
        report(0.5 * min(count / choices, 1))
        if count >= choices or (not count and steps >= _MOST_IDLE_STEPS):
            break
    return [np.concatenate(part) for part in zip(*rows, strict=True)]
