"""Agents that read: a language model plays from words."""

from .agent import TextAgent
from .replies import read_move

__all__ = ["TextAgent", "read_move"]
