"""Checking that observations are real ones, before compiled code rebuilds states from them."""

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine import rulebook
from ...envs.engine.game import Game
from ...envs.jit.compiler import kernel, records
from ..interface import checked_rows


def check_imaginable(game: Game, observations: Array, masks: Array) -> tuple[Array, Array]:
    """The rows as kernels take them, if each is what an acting seat could see in `game`."""
    observations, masks = checked_rows(game, observations, masks)
    in_range = (observations >= game.layout.low) & (observations <= game.layout.high)
    fits = np.asarray(in_range.all(axis=1))
    if fits.all():
        rows = np.empty((game.num_players, game.observation_size), np.float32)
        _round_trip(records(game.state_type), game.board, observations, masks, rows, fits)
    if not fits.all():
        raise InputError(
            f"row {fits.argmin()} is not what an acting seat sees in {game.in_words()}"
        )
    return observations, masks


@kernel
def _round_trip(
    states: Array, boards: Array, observations: Array, masks: Array, rows: Array, fits: Array
) -> None:
    state, board = states[0], boards[0]
    for row in range(len(observations)):
        seat = rulebook.imagine(state, board, observations[row])
        if not rulebook.is_sound(state, board):
            fits[row] = False
            return
        rulebook.observe(state, board, 1 << seat, rows)
        legal = rulebook.legal_actions(state, board, seat)
        for index in range(observations.shape[1]):
            fits[row] &= abs(rows[seat, index] - observations[row, index]) < 1e-4
        for action in range(masks.shape[1]):
            fits[row] &= masks[row, action] <= legal >> action & 1
