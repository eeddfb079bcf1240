"""Gymnasium spaces of a game."""

import numpy as np
from gymnasium import spaces

from ..engine.game import Game


def observation_box(game: Game) -> spaces.Box:
    return spaces.Box(game.layout.low, game.layout.high, dtype=np.float32)


def masked_space(observation: spaces.Box, num_actions: int) -> spaces.Dict:
    return spaces.Dict(
        action_mask=spaces.Box(0, 1, (num_actions,), np.int8), observation=observation
    )


def state_box(game: Game) -> spaces.Box:
    """All seats' observations in a row: between them they hold everything that is hidden."""
    low, high = (np.tile(bound, game.num_players) for bound in (game.layout.low, game.layout.high))
    return spaces.Box(low, high, dtype=np.float32)
