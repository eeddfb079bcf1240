"""Whole training runs. They are timed on the last release too, so use only public names."""

import itertools
import tempfile
import time
from typing import Any

import probes
import torch
from sb3_contrib import MaskablePPO
from spellrace import envs, evaluation, training

_GAMES, _SEED = 100_000, 2026


class Mlp(torch.nn.Module):
    """The default network, as a user would write it for `model=`."""

    def __init__(self, game: envs.Game) -> None:
        super().__init__()
        settings, size = training.TrainSettings(), game.observation_size
        self.actor = _stack(size, *settings.hidden, game.num_actions)
        self.critic = _stack(size, *settings.critic, 1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.actor(observations), self.critic(observations)


def _stack(*widths: int) -> torch.nn.Module:
    pairs = itertools.pairwise(widths)
    layers = [part for pair in pairs for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    return torch.nn.Sequential(*layers[:-1])


def whole_run(name: str, given: dict[str, Any]) -> dict[str, float]:
    """Its processor time with its checkpoints, and the strength of its best weights."""
    with tempfile.TemporaryDirectory() as folder:
        warm_up = given | {"steps": 1, "evaluation_games": 8}  # compiles and imports
        training.train(name, f"{folder}/warm", progress=False, **warm_up)
        began = time.process_time()
        run = training.train(name, f"{folder}/timed", progress=False, **given)
        seconds = time.process_time() - began
        return {"seconds": seconds, "wins": _wins(run.game, f"{folder}/timed")}


def _wins(game: envs.Game, weights: str) -> float:
    """A team of its copies in Alfea; else among `tactician`s, from every seat."""
    if game.name == "alfea":
        return float(evaluation.match(game, weights, _GAMES, _SEED).win_rates[0])
    seats, wins = game.num_players, 0.0
    for own in range(seats):
        line_up = [weights if seat == own else "tactician" for seat in range(seats)]
        wins += evaluation.match(game, line_up, _GAMES // seats, _SEED).win_rates[own] / seats
    return wins


def outside_a_run(kind: str) -> float:
    """Steps a second of processor time, of `FastPPO` or `MaskablePPO` on our env."""
    torch.set_num_threads(1)
    model = (training.FastPPO if kind == "FastPPO" else MaskablePPO)(
        "MlpPolicy",
        training.vec_env("alfea", 512),
        n_steps=16,
        batch_size=4096,
        n_epochs=1,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
    ).learn(1)
    began = time.process_time()
    return model.learn(500_000).num_timesteps / (time.process_time() - began)


if __name__ == "__main__":
    probes.serve(globals())
