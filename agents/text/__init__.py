"""Agents that read: a language model plays from words."""

from .agent import Answers, TextAgent, counting_answers

__all__ = ["Answers", "TextAgent", "counting_answers"]
