"""The games, and every way to play them. Importing this registers their ids."""

from typing import TYPE_CHECKING, Any

from ..common.errors import InputError, require_extra
from ..common.moved import moved_attributes
from .adapters.aec import AecEnv
from .adapters.parallel import ParallelEnv
from .adapters.registration import register_all
from .display.replay import Replay
from .engine.batch import BatchEnv, Step
from .engine.game import Game
from .engine.playouts import random_playouts
from .engine.registry import GameLike, load
from .engine.state import State

aec_env = AecEnv
parallel_env = ParallelEnv
batch_env = BatchEnv


def openspiel_game(game: GameLike, **settings: Any) -> Any:
    """The game as a `pyspiel.Game`. Needs the `openspiel` extra."""
    require_extra("openspiel", "The OpenSpiel adapter", "pyspiel")
    from .adapters.openspiel import load_game

    return load_game(game, **settings)


register_all()

__all__ = [
    "Game",
    "InputError",
    "Replay",
    "State",
    "Step",
    "aec_env",
    "batch_env",
    "load",
    "openspiel_game",
    "parallel_env",
    "random_playouts",
]

if not TYPE_CHECKING:
    __getattr__ = moved_attributes(__name__)
