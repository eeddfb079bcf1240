"""OpenSpiel with hidden information: Deep CFR in `alfea_mini`, and IS-MCTS in `spellbook`."""

import random

import numpy as np
import pyspiel
import torch
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability, ismcts, mcts
from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver
from spellrace import envs, evaluation

random.seed(0)
np.random.seed(0)
torch.manual_seed(0)
torch.set_num_threads(1)

game = pyspiel.convert_to_turn_based(envs.openspiel_game("alfea_mini"))
solver = DeepCFRSolver(
    game,
    policy_network_layers=(64,),
    advantage_network_layers=(64,),
    num_iterations=12,
    num_traversals=100,
    learning_rate=5e-3,
    batch_size_advantage=256,
    batch_size_strategy=512,
    memory_capacity=100_000,
    policy_network_train_steps=500,
    advantage_network_train_steps=100,
)
solver.solve()
learned = policy.tabular_policy_from_callable(game, solver.action_probabilities)
theirs, chance = exploitability.nash_conv(game, learned), evaluation.exploit("alfea_mini", "random")
print(f"NashConv: Deep CFR {theirs:.3f}, random {chance.nash_conv:.3f}")
assert theirs < chance.nash_conv / 2


class Lead(mcts.Evaluator):
    """Who is ahead, and by how far. Random playouts in Python would be far slower."""

    def evaluate(self, state):
        first, second = state.node.record["positions"][0, :2].tolist()
        return np.tanh((first - second) / 15) * np.array([1, -1])

    def prior(self, state):
        actions = state.legal_actions()
        return [(action, 1 / len(actions)) for action in actions]


bot = ismcts.ISMCTSBot(envs.openspiel_game("spellbook"), Lead(), uct_c=0.5, max_simulations=40)
result = evaluation.tournament("spellbook", [bot, "random"], games=100)
print(result)
assert result.summary["head_to_head"]["ISMCTSBot"]["random"]["low"] > 0.5
