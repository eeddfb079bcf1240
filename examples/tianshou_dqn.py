"""Masked DQN in Tianshou, through its `PettingZooEnv`: one fairy learns beside a random one."""

import logging

import numpy as np
import torch
from spellrace import envs, evaluation, training
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

logging.getLogger("tianshou").setLevel(logging.ERROR)  # it remarks on returns by seat
torch.manual_seed(0)
np.random.seed(0)
torch.set_num_threads(1)
game = envs.load("alfea", players=2, rounds=1, fountain=18, glory=0)


def make_env() -> PettingZooEnv:
    return PettingZooEnv(envs.aec_env(game, illegal_action="raise"))


env, many = make_env(), DummyVectorEnv([make_env] * 32)
many.seed(0)
net = Net(state_shape=game.observation_size, action_shape=game.num_actions, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.3)
# Twelve steps, with the turns of both fairies, reach the end of any game.
learner = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=2e-3),
    n_step_return_horizon=12,
    target_update_freq=50,
)
partner = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
team = MultiAgentOffPolicyAlgorithm(algorithms=[learner, partner], env=env)
team.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            team, many, VectorReplayBuffer(40_000, 32), exploration_noise=True
        ),
        max_epochs=1,
        epoch_num_steps=40_000,
        collection_step_num_env_steps=640,
        update_step_num_gradient_steps_per_sample=0.01,
        batch_size=512,
        multi_agent_return_reduction=lambda returns: returns[:, 0],
        show_progress=False,
        verbose=False,
    )
)

trained, chance = (
    evaluation.match(game, [one, "random"]).wins[0]
    for one in (training.torch_agent(net.model, game), "random")
)
print(f"the team wins {trained.percent()}, and at random {chance.percent()}")
assert trained.low > chance.high
