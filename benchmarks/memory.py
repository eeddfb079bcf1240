"""What is memory worth among strangers? Measured alone among the validation set's.

A guesser learns, from labels, which stranger it is with. A player then weighs the best known
responses by that guess. So the worth of remembering is found apart from how well RL finds it.
"""

import argparse
from typing import Any, NamedTuple

import numpy as np
import recipes
import torch
from shipped import team_wins
from spellrace import agents, envs
from spellrace.agents.alfea import strangers
from spellrace.agents.player import Player, Side, decisions
from spellrace.training import Muon
from torch import Tensor, nn

GAME = envs.load("alfea")
ENCODER = GAME.encoders["alfea-partners-v1"]
NAMES = [name for name, one in strangers.STRANGERS.items() if one.split == "validation"]
WATCHED_GAMES, SCORED_GAMES = 4000, 12_000  # with each stranger
MEMORY, WIDTH, EPOCHS, GAMES_A_BATCH, RATE = 32, 128, 3, 128, 0.002


class Watched(NamedTuple):
    """`teammate-v2`'s games, by step and then by game."""

    features: Tensor
    memories: Tensor  # its own, after each step
    choosing: Tensor
    strangers: Tensor


class Guesser(nn.Module):
    """It has the shape of a network with `--memory`, or of one without."""

    def __init__(self, inputs: int, memory: int = 0) -> None:
        super().__init__()
        self.memory, self.cell = memory, nn.GRU(inputs, memory) if memory else None
        hidden = nn.Linear(inputs + memory, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(WIDTH, len(NAMES)))

    def forward(self, steps: Tensor, before: Tensor | None = None) -> tuple[Tensor, Tensor]:
        memories = self.cell(steps, before)[0] if self.cell else steps[..., :0]
        return self.layers(torch.cat([steps, memories], 2)), memories


class ByGuess:
    """Look-ahead makes logits follow actions' values, so they are averaged over the guess."""

    def __init__(self, guesser: Guesser) -> None:
        self.guesser, self.memory_size = guesser, guesser.memory
        self.responses = [agents.load(f"response-v2:to={name}", GAME) for name in NAMES]

    @torch.no_grad()
    def act_with_memory(
        self, observations: np.ndarray, masks: np.ndarray, rng: Any, memory: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        features = torch.tensor(ENCODER.encode(observations)[0])
        guess, memories = self.guesser(features[None], torch.tensor(memory)[None])
        logits = [response.logits(observations, masks) for response in self.responses]
        legal_logits = np.where(masks, logits, 0)
        mean = np.einsum("rs,sra->ra", guess[0].softmax(1).numpy(), legal_logits)
        return np.where(masks, mean, -np.inf).argmax(axis=1), memories[0].numpy()


def diagnose(arguments: argparse.Namespace) -> None:
    torch.manual_seed(0)
    learned, unseen = watch(seed=0), watch(seed=1)
    print("| it goes by | names the stranger | score alone |\n| --- | --- | --- |")
    for name, memory in (("one observation", 0), ("a memory that learned from labels", MEMORY)):
        guesser = taught(Guesser(ENCODER.size, memory), learned)
        print(f"| {name} | {accuracy(guesser, unseen):.0%} | {score(ByGuess(guesser)):.3f} |")
    learned, unseen = (
        one._replace(features=torch.cat([one.features, one.memories], 2))
        for one in (learned, unseen)
    )
    guesser = taught(Guesser(learned.features.shape[2]), learned)
    print(f"| `teammate-v2`'s memory | {accuracy(guesser, unseen):.0%} | |")


def watch(seed: int) -> Watched:
    count, rng = WATCHED_GAMES * len(NAMES), np.random.default_rng(seed)
    met, seats = np.divmod(np.arange(count) % (len(NAMES) * GAME.num_players), GAME.num_players)
    own = np.arange(GAME.num_players) == seats[:, None]
    where = {"teammate-v2": own}
    where |= {f"stranger:name={name}": ~own & (met == at)[:, None] for at, name in enumerate(NAMES)}
    sides = [
        Side(Player(spec, agents.load(spec, GAME), GAME, count), rng, places)
        for spec, places in where.items()
    ]
    batch, teammate = envs.BatchEnv(GAME, count, seed, autoreset=False), sides[0].player
    steps = [
        (
            ENCODER.encode(step.observations[own])[0],
            teammate.memory[own],
            step.masks[own].sum(1) > 1,
        )
        for step, _ in decisions(batch, batch.reset(), sides)
    ]
    columns = (torch.from_numpy(np.array(column)) for column in zip(*steps, strict=True))
    return Watched(*columns, torch.tensor(met).expand(len(steps), -1))


def taught(guesser: Guesser, watched: Watched) -> Guesser:
    orders = (torch.randperm(watched.features.shape[1]) for _ in range(EPOCHS))
    batches = [games for order in orders for games in order.split(GAMES_A_BATCH)]
    optimiser = Muon(guesser.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for games in batches:
        features, _, choosing, met = (column[:, games] for column in watched)
        optimiser.zero_grad()
        nn.functional.cross_entropy(guesser(features)[0][choosing], met[choosing]).backward()
        optimiser.step()
        schedule.step()
    return guesser


@torch.no_grad()
def accuracy(guesser: Guesser, watched: Watched) -> float:
    right = guesser(watched.features)[0].argmax(2) == watched.strangers
    return right[watched.choosing].float().mean().item()


def score(agent: Any) -> float:
    """On the scale of `alfea_strangers-v2`, where to be told the stranger scores 1."""
    scores = []
    for name in NAMES:
        chance, best = (strangers.anchors(2)[name]["1"][one] for one in ("random", "best"))
        scores.append((team_wins(agent, name, 1, SCORED_GAMES) - chance) / (best - chance))
    return float(np.mean(scores))


if __name__ == "__main__":
    recipes.main(__doc__, diagnose)
