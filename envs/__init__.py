"""The games, and every way to play them."""

from .batch import BatchEnv, Step
from .catalogue import CATALOGUE, GameLike, load
from .errors import InputError
from .game import Game
from .playouts import random_playouts
from .state import State

batch_env = BatchEnv
