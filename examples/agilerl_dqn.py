"""Masked DQN in AgileRL, on the native Gymnasium vector env with flat observations."""

import gymnasium
import numpy as np
import torch
from agilerl.algorithms import DQN
from agilerl.components.data import Transition
from agilerl.components.replay_buffer import ReplayBuffer
from spellrace import envs, evaluation, training

ENVS = 128

torch.manual_seed(0)
np.random.seed(0)
torch.set_num_threads(1)
settings = {"players": 2, "rounds": 1, "fountain": 18, "glory": 0}
game = envs.load("alfea", **settings)
env = gymnasium.make_vec(
    "spellrace/Alfea-v0", ENVS, observation="flat", autoreset_mode="SameStep", **settings
)
agent = DQN(env.single_observation_space, env.single_action_space, lr=2e-3, tau=0.05, double=True)
memory = ReplayBuffer(100_000)

seen, info = env.reset(seed=0)
for _ in range(1000):
    actions = agent.get_action(seen, epsilon=0.3, action_mask=info["action_mask"])
    after, rewards, ended, _, info = env.step(actions)
    step = Transition(seen, actions, after, rewards, ended, batch_size=[ENVS])
    memory.add(step.to_tensordict())
    agent.learn(memory.sample(min(256, len(memory))))
    seen = after

trained, chance = (
    evaluation.match(game, [one, "random"]).wins[0]
    for one in (training.torch_agent(agent.actor, game), "random")
)
print(f"the team wins {trained.percent()}, and at random {chance.percent()}")
assert trained.low > chance.high
