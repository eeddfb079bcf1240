"""The games, every way to play them, and what it takes to add one.

Importing this registers the built-in games and all installed ones, here and with PettingZoo and
Gymnasium.
"""

import contextlib
import importlib
import pkgutil
import sys
from typing import Any

from ..common.errors import InputError, MissingExtraError, require_extra
from ..common.settings import Settings, ranged, setting
from . import counting
from .adapters.aec import AecEnv
from .adapters.parallel import ParallelEnv
from .adapters.registration import register
from .boards import draw_boards
from .checking import check_game
from .display import panels
from .display.replay import Replay
from .engine.batch import BatchEnv, Step
from .engine.branching import imagine
from .engine.game import Game
from .engine.layout import Field, Layout
from .engine.playouts import Playouts, random_playouts
from .engine.randomness import draw_below
from .engine.registry import CATALOGUE, GameLike, import_installed_games, load, unloaded_games
from .engine.rulebook import implements
from .engine.state import State
from .plain_game import Node, PlainGame
from .traits.encoding import Encoder
from .traits.registration import Bot, Piece, Preset, Task
from .traits.scoring import Competitive, Cooperative

aec_env = AecEnv
parallel_env = ParallelEnv
batch_env = BatchEnv


def names() -> list[str]:
    """The name of every registered game and preset.

    Examples:
        >>> envs.names()[:3]
        ['alfea', 'alfea_mini', 'wizard_race']
    """
    unloaded_games()
    return list(CATALOGUE)


def openspiel_game(game: GameLike, **settings: Any) -> Any:
    """The game as a `pyspiel.Game`, with real chance and simultaneous nodes.

    From the first call on, `pyspiel.load_game` knows every game, as `spellrace_alfea` and so on.

    Args:
        game: A name, a preset, a board file or a `Game` that is registered.
        **settings: Game settings to change.

    Raises:
        InputError: If the game or a setting is unknown.
        MissingExtraError: Without the `openspiel` extra.

    Examples:
        >>> envs.openspiel_game("spellbook", players=3).num_players()
        3
    """
    require_extra("openspiel", "The OpenSpiel adapter", "pyspiel")
    from .adapters.openspiel import load_game

    return load_game(game, **settings)


def jax_env(
    game: GameLike,
    *,
    others: Any = None,
    own_seats: int = 1,
    draw: str = "seat",
    illegal_action: str = "replace",
    **settings: Any,
) -> Any:
    """The game as a JaxMARL `MultiAgentEnv`, for `jit`, `vmap` and `scan`. It steps on the host.

    Args:
        game: A name, a preset, a board file or a `Game`.
        others: Agents for the other seats, drawn for each game, as `training.vec_env` takes them.
            By default every seat is an agent of the env.
        own_seats: How many agents the env has among `others`. Their seats are drawn for each game.
        draw: Whether one of `others` is drawn for each `"seat"`, or one for the whole `"game"`.
        illegal_action: `"replace"` plays the lowest legal one and warns once; `"raise"` raises.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong.
        MissingExtraError: Without the `jax` extra.

    Examples:
        >>> import jax
        >>> observations, state = envs.jax_env("alfea", others="polite").reset(jax.random.key(0))
        >>> observations["agent_0"].shape
        (97,)
    """
    require_extra("jax", "The JAX adapter", "jaxmarl")
    from .adapters.jax_host import Host, Seating

    # JaxMARL's import replaces both streams with the original ones, which would lose a notebook's.
    with contextlib.redirect_stdout(None), contextlib.redirect_stderr(sys.stderr):
        from .adapters.jaxmarl import JaxEnv

    game = load(game, **settings)
    if others is None and (own_seats, draw) != (1, "seat"):
        raise InputError("own_seats and draw need `others` for the rest of the seats")
    seating = Seating(game)
    if others is not None:  # by name, as agents are a layer above
        keyed_seats = pkgutil.resolve_name("spellrace.agents.single_seat.keyed_seats:KeyedSeats")
        seating = keyed_seats(game, others, own_seats, draw)
    return JaxEnv(Host(game, seating, illegal_action))


__all__ = [
    "Bot",
    "Competitive",
    "Cooperative",
    "Encoder",
    "Field",
    "Game",
    "InputError",
    "Layout",
    "MissingExtraError",
    "Node",
    "Piece",
    "PlainGame",
    "Playouts",
    "Preset",
    "Replay",
    "Settings",
    "State",
    "Step",
    "Task",
    "aec_env",
    "batch_env",
    "check_game",
    "counting",
    "draw_below",
    "draw_boards",
    "imagine",
    "implements",
    "jax_env",
    "load",
    "names",
    "openspiel_game",
    "panels",
    "parallel_env",
    "random_playouts",
    "ranged",
    "register",
    "setting",
]

# Last, as a game's package may use any of the names above.
for _built_in in (".alfea", ".wizard_race"):
    importlib.import_module(_built_in, __name__)
import_installed_games()
