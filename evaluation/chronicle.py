"""Playing finished games again in compiled code, for their full moves and their counts."""

from typing import NamedTuple

import numpy as np

from ..envs import rulebook
from ..envs.compiler import Array, kernel, records
from ..envs.game import Game
from ..envs.randomness import seed_key, stream_of
from ..envs.replay import Replay
from ..envs.rulebook import CHANCE, SIMULTANEOUS, TERMINAL
from .counting import count_columns, count_end, count_move
from .playing import Played

_MOVES_A_GAME = 256  # a first guess at the room needed


class Chronicle(NamedTuple):
    moves: Array  # all games' moves in a row: a byte a node, or a byte a seat where all act
    ends: Array  # (games + 1,): game i's moves are moves[ends[i] : ends[i + 1]]
    counts: Array  # (games, count_columns) float32


def chronicle(game: Game, seed: int, played: Played) -> Chronicle:
    games, seats = played.returns.shape
    world = records(game.state_type), game.board, seed_key(seed), played.first_game
    room = games * _MOVES_A_GAME
    while True:
        written = Chronicle(
            np.empty(room, np.uint8),
            np.zeros(games + 1, np.int64),
            np.zeros((games, count_columns(game)), np.float32),
        )
        if _play_again(*world, played.actions, np.zeros(seats, np.int64), *written):
            return written._replace(moves=written.moves[: written.ends[-1]])
        room *= 4


def replay_of(game: Game, moves: bytes) -> Replay:
    """One game of a `Chronicle`, checked move by move."""
    state, at = game.new_state(), 0
    while at < len(moves):
        together = state.kind == "simultaneous"
        state.apply(list(moves[at : at + game.num_players]) if together else moves[at])
        at += game.num_players if together else 1
    return state.replay()


@kernel
def _play_again(
    states: Array,
    boards: Array,
    key: int,
    first_game: int,
    actions: Array,
    move: Array,
    moves: Array,
    ends: Array,
    counts: Array,
) -> bool:
    """Returns False if `moves` is too short."""
    state, board, at = states[0], boards[0], 0
    for game in range(len(counts)):
        state.stream = stream_of(key, first_game + game)
        rulebook.start(state, board)
        step, kind = 0, rulebook.kind(state)
        while kind != TERMINAL:
            if at + board.players > len(moves):
                return False
            if kind == CHANCE:
                moves[at] = move[0] = rulebook.draw_outcome(state, board)
                at += 1
            else:
                for seat in range(board.players):
                    moves[at] = move[seat] = actions[step, game, seat]
                    at += (kind == SIMULTANEOUS) | (seat == state.seat)
                step += 1
            count_move(state, board, move, counts[game])
            rulebook.apply_move(state, board, move)
            kind = rulebook.kind(state)
        count_end(state, board, counts[game])
        ends[game + 1] = at
    return True
