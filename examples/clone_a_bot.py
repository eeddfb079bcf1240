"""Record a bot's games, clone it from the data, and rate the clone.

Given an NPZ file from `spellrace record` or `spellrace study`, it clones whoever played there.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from spellrace import envs, evaluation, training
from torch import nn

torch.manual_seed(0)
torch.set_num_threads(1)
with tempfile.TemporaryDirectory() as folder:
    file = Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "games.npz")
    if not sys.argv[1:]:
        print(evaluation.record("spellbook", "tactician", 3000, out=file))
    with np.load(file) as data:
        header, had_a_choice = json.loads(str(data["header"])), data["masks"].sum(axis=1) > 1
        observations, masks, actions = (
            torch.tensor(data[name][had_a_choice]) for name in ("observations", "masks", "actions")
        )

game = envs.load(header["game"], **header["settings"])
print(f"Cloning {len(actions):,} choices of {header['agents'][0]}.")
layers = nn.Linear(game.observation_size, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
clone = nn.Sequential(*layers, nn.Linear(64, game.num_actions))
optimiser = torch.optim.Adam(clone.parameters(), 3e-3)
for _ in range(10):
    for rows in torch.randperm(len(actions)).split(256):
        logits = clone(observations[rows]).masked_fill(~masks[rows], -1e8)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()

bots = {name: name for name in (game.registration.strongest_bot, "greedy")}
result = evaluation.tournament(game, {"clone": training.torch_agent(clone, game)} | bots, 30_000)
print(result)
if not sys.argv[1:]:
    assert result.summary["head_to_head"]["clone"]["greedy"]["low"] > 0.5
