"""Bots, search, exact solvers and trained networks."""

from .exact import NoExactAnswerError
from .interface import Agent, Policy
from .network import Network
from .player import AgentError
from .specs import load
from .weights import load_weights, save_weights
from .wizard_race.solution import Solution, solve

__all__ = [
    "Agent",
    "AgentError",
    "Network",
    "NoExactAnswerError",
    "Policy",
    "Solution",
    "load",
    "load_weights",
    "save_weights",
    "solve",
]
