"""Our own training rates. They run on the baseline too, so use only what it has as well."""

import itertools
import shutil
import tempfile
import time
from typing import Any

import probes
import torch
from spellrace import envs, evaluation, training
from spellrace.training.algorithms.global_state import training_conditions
from spellrace.training.runs.folder import RunFolder
from spellrace.training.runs.learner import Learner
from spellrace.training.runs.settings import tuned_settings
from timing import rate

_GAMES, _SEED = 100_000, 2026
_STRETCH = 12 * 2**15  # whole rollouts, and as many as lie between two checkpoints of a usual run


class Mlp(torch.nn.Module):
    """The default network, as a user would write it for `model=`."""

    def __init__(self, game: envs.Game) -> None:
        super().__init__()
        settings, size = tuned_settings(game, {}), game.observation_size
        self.actor = _stack(size, *settings.hidden, game.num_actions)
        self.critic = _stack(size, *settings.critic, 1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.actor(observations), self.critic(observations)


def _stack(*widths: int) -> torch.nn.Module:
    pairs = itertools.pairwise(widths)
    layers = [part for pair in pairs for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    return torch.nn.Sequential(*layers[:-1])


def whole_run(name: str, steps: int) -> list[dict[str, float]]:
    """Each checkpoint's steps, processor time and strength, in a run with the tuned defaults."""
    checkpoints: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        training.train(name, f"{folder}/warm", steps=1, progress=False)  # compiles
        write_evaluations, began = RunFolder.write_evaluations, time.process_time()

        def write_and_keep(run: RunFolder, history: list[dict[str, Any]]) -> None:
            write_evaluations(run, history)  # once a checkpoint's weights are written
            checkpoints.append(
                {"steps": history[-1]["steps"], "seconds": time.process_time() - began}
            )
            shutil.copy(run.last, f"{folder}/{len(history)}.safetensors")

        RunFolder.write_evaluations = write_and_keep
        training.train(name, f"{folder}/timed", steps=steps, progress=False)
        for number, checkpoint in enumerate(checkpoints, start=1):
            checkpoint["wins"] = _wins(name, f"{folder}/{number}.safetensors")
    return checkpoints


def default_run(name: str, given: dict[str, Any]) -> dict[str, float]:
    """The steps a second of processor time, and the last weights' strength."""
    with tempfile.TemporaryDirectory() as folder:
        training.train(name, f"{folder}/warm", progress=False, **given | {"steps": 1})  # compiles
        began = time.process_time()
        run = training.train(name, f"{folder}/timed", progress=False, **given)
        speed = run.history[-1]["steps"] / (time.process_time() - began)
        return {"rate": speed, "wins": _wins(name, f"{folder}/timed/last.safetensors")}


def _wins(name: str, weights: str) -> float:
    """A team of its copies in Alfea; else against `tactician`, from both seats."""
    if name == "alfea":
        return float(evaluation.match(name, weights, _GAMES, _SEED).win_rates[0])
    first = evaluation.match(name, [weights, "tactician"], _GAMES // 2, _SEED).win_rates[0]
    second = evaluation.match(name, ["tactician", weights], _GAMES // 2, _SEED).win_rates[1]
    return float(first + second) / 2


def steps_a_second(name: str, given: dict[str, Any]) -> float:
    """Self-play steps a second between checkpoints, with these settings changed."""
    game = envs.load(name)
    settings = tuned_settings(game, given)
    with training_conditions():
        learner = Learner(game, settings, [])
        learner.learn(1, lambda _: None)  # compiles
        steps, began = _STRETCH // settings.epochs, time.perf_counter()
        learner.learn(steps, lambda _: None)
        return steps / (time.perf_counter() - began)


def arithmetic(name: str) -> dict[str, float]:
    """The learner's operations a step, and the most a second that torch's products reach."""
    game = envs.load(name)
    settings = tuned_settings(game, {})
    sides = (*settings.hidden, game.num_actions), (*(settings.critic or settings.hidden), 1)
    layers = (itertools.pairwise((game.observation_size, *side)) for side in sides)
    weights = sum(inputs * outputs for inputs, outputs in itertools.chain(*layers))
    with training_conditions():
        dtype = Learner(game, settings, []).model.rollout_buffer.inputs.dtype
        square = torch.randn(1024, 1024).to(dtype)
        most = max(rate(lambda: 2 * 1024 * (square @ square).numel()) for _ in range(3))
    # Once forwards to play, and in each epoch once forwards and twice as much backwards.
    return {"a_step": 2 * weights * (1 + 3 * settings.epochs), "a_second": most}


if __name__ == "__main__":
    probes.serve(globals())
