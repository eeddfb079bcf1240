"""Bots, search, exact solvers and trained networks."""

from typing import TYPE_CHECKING

from ..common.moved import moved_attributes
from .exact import NoExactAnswerError
from .interface import Agent, Policy, Scorer
from .networks.base import Outputs
from .networks.mlp import Layer, Network, Normaliser
from .networks.recurrent import RecurrentNetwork
from .networks.weights import load_weights, save_weights
from .player import AgentError
from .population import Population
from .search import GuidedSearch
from .solving import Solution, solve
from .specs import load
from .text import Answers, TextAgent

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
    "save_weights",
    "solve",
]

if not TYPE_CHECKING:
    __getattr__ = moved_attributes(__name__)
