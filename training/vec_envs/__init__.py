"""Stable-Baselines3 vector envs on the batch engine.

A stream follows one seat from each of its decisions to the next, and carries the rewards between.
"""

from .base import BatchVecEnv
from .seat import SeatVecEnv
from .team import TeamVecEnv

__all__ = ["BatchVecEnv", "SeatVecEnv", "TeamVecEnv"]
