"""Record a bot's games, clone it from the data, and rate the clone."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from spellrace import evaluation, training
from torch import nn

torch.manual_seed(0)
torch.set_num_threads(1)
with tempfile.TemporaryDirectory() as folder:
    recording = evaluation.record("spellbook", "tactician", 3000, out=Path(folder, "games.npz"))
    print(recording)
    with np.load(recording.path) as data:
        had_a_choice = data["masks"].sum(axis=1) > 1
        observations, masks, actions = (
            torch.tensor(data[name][had_a_choice]) for name in ("observations", "masks", "actions")
        )

game = recording.game
layers = nn.Linear(game.observation_size, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
clone = nn.Sequential(*layers, nn.Linear(64, game.num_actions))
optimiser = torch.optim.Adam(clone.parameters(), 3e-3)
for _ in range(10):
    for rows in torch.randperm(len(actions)).split(256):
        logits = clone(observations[rows]).masked_fill(~masks[rows], -1e8)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()

entered = {"clone": training.torch_agent(clone, game), "tactician": "tactician", "greedy": "greedy"}
result = evaluation.tournament(game, entered, games=30_000)
print(result)
assert result.summary["head_to_head"]["clone"]["greedy"]["low"] > 0.5
