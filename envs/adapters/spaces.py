"""Gymnasium spaces of a game."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ...common.settings import one_of
from ..engine.game import Game


def is_flat(observation: str) -> bool:
    """Whether an env's `observation` asks for a plain Box, with the mask in the info."""
    return one_of(("dict", "flat"), "observation")(observation) == "flat"


def seat_space(observation: spaces.Box, num_actions: int, flat: bool) -> spaces.Space[Any]:
    mask = spaces.Box(0, 1, (num_actions,), np.int8)
    return observation if flat else spaces.Dict(action_mask=mask, observation=observation)


def observation_box(game: Game) -> spaces.Box:
    return spaces.Box(game.layout.low, game.layout.high, dtype=np.float32)


def state_box(game: Game) -> spaces.Box:
    """All seats' observations in a row: between them they hold everything that is hidden."""
    low, high = (np.tile(bound, game.num_players) for bound in (game.layout.low, game.layout.high))
    return spaces.Box(low, high, dtype=np.float32)
