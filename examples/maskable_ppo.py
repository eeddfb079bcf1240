"""MaskablePPO through `gymnasium.make`, then imported and rated.

One env at a time is the familiar way, and slow: `spellrace.training.vec_env` is the fast one.
"""

import tempfile
from pathlib import Path

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from spellrace import evaluation, training

torch.set_num_threads(1)
env = gymnasium.make("spellrace.envs:spellrace/Alfea-v0", others="greedy", players=2, fountain=18)
model = MaskablePPO(
    "MultiInputPolicy", env, n_steps=512, batch_size=128, learning_rate=2e-3, seed=0
)
model.learn(4096)

game = env.unwrapped.game
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder, "model.zip"))
    agent = training.import_sb3(Path(folder, "model.zip"), game, Path(folder, "model.safetensors"))
for name, player in {"trained": agent, "random": "random"}.items():
    print(f"{name} with greedy: {evaluation.match(game, [player, 'greedy']).wins[0].percent()}")
