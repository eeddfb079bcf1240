"""Learners outside a run, for tests that look inside an update."""

import torch
from spellrace import envs
from spellrace.training.algorithms.global_state import training_conditions
from spellrace.training.runs.learner import Learner
from spellrace.training.runs.own_code import OwnCode
from spellrace.training.runs.settings import tuned_settings
from support import TINY


def learner_for(game, co_players=(), loss=None, **settings):
    """In float32, with a policy that is far from uniform: that would hide mistakes."""
    game = envs.load(game)
    with training_conditions():
        learner = Learner(
            game, tuned_settings(game, TINY | settings), co_players, OwnCode(loss=loss)
        )
    learner.policy.in_bfloat16 = False
    with torch.no_grad():
        learner.policy.action_net.weight.mul_(60)
    return learner


def as_vector(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach().clone()
