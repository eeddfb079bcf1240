"""Stable-Baselines3 vector envs on the batch engine.

A stream follows one seat from each of its decisions to the next, and carries the rewards between.
"""

from .accompanied import AccompaniedVecEnv
from .boards import parts_of
from .choice import EnvMaker

__all__ = ["AccompaniedVecEnv", "EnvMaker", "parts_of"]
