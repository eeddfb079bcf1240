"""Stable-Baselines3 vector envs on the batch engine.

A stream follows one seat from each of its decisions to the next, and carries the rewards between.
"""

from .accompanied import AccompaniedVecEnv
from .base import BatchVecEnv
from .boards import BoardsVecEnv, parts_of
from .choice import EnvMaker, fitting_env
from .encoded import EncodedVecEnv
from .partners import PartnersVecEnv
from .seat import SeatVecEnv
from .team import TeamVecEnv
from .turns import TurnsVecEnv

__all__ = [
    "AccompaniedVecEnv",
    "BatchVecEnv",
    "BoardsVecEnv",
    "EncodedVecEnv",
    "EnvMaker",
    "PartnersVecEnv",
    "SeatVecEnv",
    "TeamVecEnv",
    "TurnsVecEnv",
    "fitting_env",
    "parts_of",
]
