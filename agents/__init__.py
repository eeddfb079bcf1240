"""Bots, search, exact solvers and trained networks."""

from .interface import Agent, Policy
from .network import Network
from .player import AgentError
from .specs import load
from .weights import load_weights, save_weights
