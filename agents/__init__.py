"""Bots, search, exact solvers and trained networks."""

from .answers import Answers
from .exact import NoExactAnswerError
from .interface import Agent, Policy, Scorer
from .networks.base import Outputs
from .networks.layers import Layer
from .networks.mlp import Network, Normaliser
from .networks.recurrent import RecurrentNetwork
from .networks.weights import load_weights, save_weights
from .player import AgentError
from .population import Population
from .search import GuidedSearch
from .solving import Solution, solve
from .specs import load
from .text import TextAgent, read_move

__all__ = [
    "Agent",
    "AgentError",
    "Answers",
    "GuidedSearch",
    "Layer",
    "Network",
    "NoExactAnswerError",
    "Normaliser",
    "Outputs",
    "Policy",
    "Population",
    "RecurrentNetwork",
    "Scorer",
    "Solution",
    "TextAgent",
    "load",
    "load_weights",
    "read_move",
    "save_weights",
    "solve",
]
