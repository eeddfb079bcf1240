"""Bots, search, exact solvers and trained networks."""

from typing import TYPE_CHECKING

from ..common.moved import moved_attributes
from .exact import NoExactAnswerError
from .interface import Agent, Policy
from .networks.mlp import Network
from .networks.weights import load_weights, save_weights
from .player import AgentError
from .specs import load
from .wizard_race.solver.solution import Solution, solve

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

if not TYPE_CHECKING:
    __getattr__ = moved_attributes(__name__)
