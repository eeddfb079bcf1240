"""Checking that observations are real ones, before compiled code rebuilds states from them."""

from ...common.arrays import Array
from ...envs.engine.branching import checked_observations
from ...envs.engine.game import Game
from ..interface import checked_rows


def check_imaginable(game: Game, observations: Array, masks: Array) -> tuple[Array, Array]:
    """The rows as kernels take them, if each is what an acting seat could see in `game`."""
    observations, masks = checked_rows(game, observations, masks)
    return checked_observations(game, observations, masks), masks
