"""Playing games again in compiled code: from actions to full moves and counts, and back."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...envs.display.replay import Replay
from ...envs.engine import rulebook
from ...envs.engine.game import Game
from ...envs.engine.randomness import seed_key, stream_of
from ...envs.engine.rulebook import CHANCE, TERMINAL, count_end, count_move
from ...envs.jit.compiler import Record, kernel, records, rule

_MOVES_AN_ACTION, _MOVES_A_GAME = 3, 64  # a first guess at the room needed


class Chronicle(NamedTuple):
    moves: Array  # all games' moves in a row: a byte a node, or a byte a seat where all act
    ends: Array  # (games + 1,): game i's moves are moves[ends[i] : ends[i + 1]]
    counts: Array  # (games, the width of the game's counts) float32
    returns: Array  # (games, seats) float32
    truncated: Array  # (games,) bool


class Script(NamedTuple):
    """The actions of stored games, game by game and within a node by seat."""

    actions: Array  # uint8
    starts: Array  # (games + 1,)


def chronicle(game: Game, seed: int, numbers: range | Array, steps: list[Array]) -> Chronicle:
    """`steps` holds the actions of the acting seats at each step of a finished batch."""
    actions = np.concatenate([np.zeros(0, np.uint8), *steps])
    starts = np.cumsum([0, *map(len, steps)])[:-1]
    room = _MOVES_AN_ACTION * len(actions) + _MOVES_A_GAME * len(numbers)
    while True:
        story = _blank(game, np.empty(room, np.uint8), np.zeros(len(numbers) + 1, np.int64))
        if _write_moves(*_world(game, seed, numbers), actions, starts.copy(), *story):
            return story._replace(moves=story.moves[: story.ends[-1]])
        # The games that fitted show how much the rest will need.
        fitted = int(np.count_nonzero(story.ends)) / len(numbers)
        room = int(1.1 * room / max(fitted, 1 / 8))
        del story


def read_moves(
    game: Game, seed: int, numbers: range | Array, moves: Array, ends: Array
) -> tuple[Chronicle, Script] | None:
    """What stored moves hold, or None unless they are whole games of this seed by these rules."""
    if len(ends) != len(numbers) + 1 or (np.diff([0, *ends, len(moves)]) < 0).any():
        return None
    story = _blank(game, np.require(moves, np.uint8, ("C", "W")), np.array(ends, np.int64))
    script = Script(np.empty(len(moves), np.uint8), np.zeros(len(ends), np.int64))
    if not _follow_moves(*_world(game, seed, numbers), *script, *story):
        return None
    return story, script._replace(actions=script.actions[: script.starts[-1]])


def replay_of(game: Game, moves: bytes) -> Replay:
    """One game of a `Chronicle`, checked move by move."""
    state, at = game.new_state(), 0
    while at < len(moves):
        together = state.kind == "simultaneous"
        state.apply(list(moves[at : at + game.num_players]) if together else moves[at])
        at += game.num_players if together else 1
    return Replay(game, state.history)


def _world(game: Game, seed: int, numbers: range | Array) -> tuple[Array, Array, int, Array, Array]:
    move = np.zeros(game.num_players, np.int64)
    return records(game.state_type), game.board, seed_key(seed), np.array(numbers, np.int64), move


def _blank(game: Game, moves: Array, ends: Array) -> Chronicle:
    games = len(ends) - 1
    return Chronicle(
        moves,
        ends,
        np.zeros((games, game.counts.width), np.float32),
        np.zeros((games, game.num_players), np.float32),
        np.zeros(games, np.bool_),
    )


@kernel
def _write_moves(
    states: Array,
    boards: Array,
    key: int,
    deals: Array,
    move: Array,
    actions: Array,
    next_of_step: Array,
    moves: Array,
    ends: Array,
    counts: Array,
    returns: Array,
    truncated: Array,
) -> bool:
    """Returns False if `moves` is too short."""
    state, board, at = states[0], boards[0], 0
    for game in range(len(counts)):
        state.stream = stream_of(key, deals[game])
        rulebook.start(state, board)
        step, kind = 0, rulebook.kind(state)
        while kind != TERMINAL:
            if at + board.players > len(moves):
                return False
            if kind == CHANCE:
                moves[at] = move[0] = rulebook.draw_outcome(state, board)
                at += 1
            else:
                for seat in rulebook.acting_seats(state, board):
                    moves[at] = move[seat] = actions[next_of_step[step]]
                    at += 1
                    next_of_step[step] += 1
                step += 1
            count_move(state, board, move, counts[game])
            rulebook.apply_move(state, board, move)
            kind = rulebook.kind(state)
        ends[game + 1], truncated[game] = at, state.truncated
        _sum_up(state, board, counts[game], returns[game])
    return True


@kernel
def _follow_moves(
    states: Array,
    boards: Array,
    key: int,
    deals: Array,
    move: Array,
    actions: Array,
    starts: Array,
    moves: Array,
    ends: Array,
    counts: Array,
    returns: Array,
    truncated: Array,
) -> bool:
    """Returns False at the first move that the rules or the dice do not allow."""
    state, board, taken = states[0], boards[0], 0
    for game in range(len(counts)):
        state.stream = stream_of(key, deals[game])
        rulebook.start(state, board)
        at, end = ends[game], ends[game + 1]
        while rulebook.kind(state) != TERMINAL:
            if rulebook.kind(state) == CHANCE:
                move[0] = rulebook.draw_outcome(state, board)
                if at == end or moves[at] != move[0]:
                    return False
                at += 1
            for seat in rulebook.acting_seats(state, board):
                legal = rulebook.legal_actions(state, board, seat)
                if at == end or moves[at] >= rulebook.MAX_ACTIONS or not legal >> moves[at] & 1:
                    return False
                actions[taken] = move[seat] = moves[at]
                at, taken = at + 1, taken + 1
            count_move(state, board, move, counts[game])
            rulebook.apply_move(state, board, move)
        if at != end:
            return False
        starts[game + 1], truncated[game] = taken, state.truncated
        _sum_up(state, board, counts[game], returns[game])
    return True


@rule
def _sum_up(state: Record, board: Record, counts: Array, returns: Array) -> None:
    count_end(state, board, counts)
    for seat in range(board.players):
        returns[seat] = rulebook.final_return(state, board, seat)
