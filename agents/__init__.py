"""Bots, search, exact solvers and trained networks."""

import importlib
from typing import TYPE_CHECKING, Any

from .answers import Answers
from .exact import NoExactAnswerError
from .interface import Agent, Policy, Scorer
from .networks.base import Outputs
from .networks.layers import Layer
from .networks.mlp import Network, Normaliser
from .networks.recurrent import RecurrentNetwork
from .networks.weights import load_weights, onnx_agent, save_weights
from .player import AgentError
from .population import Population
from .search import GuidedSearch
from .search import hooks as search_hooks
from .solving import Deviations, Outcome, Solution, solve
from .specs import load
from .text import TextAgent, read_move

if TYPE_CHECKING:
    from .trees import answers as tree_solver


def __getattr__(name: str) -> Any:
    if name != "tree_solver":  # which is slow to import
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(".trees.answers", __name__)


__all__ = [
    "Agent",
    "AgentError",
    "Answers",
    "Deviations",
    "GuidedSearch",
    "Layer",
    "Network",
    "NoExactAnswerError",
    "Normaliser",
    "Outcome",
    "Outputs",
    "Policy",
    "Population",
    "RecurrentNetwork",
    "Scorer",
    "Solution",
    "TextAgent",
    "load",
    "load_weights",
    "onnx_agent",
    "read_move",
    "save_weights",
    "search_hooks",
    "solve",
    "tree_solver",
]
