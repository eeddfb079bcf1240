"""Listing every node of a game, by the engine's own rules."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...envs.engine import rulebook
from ...envs.engine.game import Game
from ...envs.engine.rulebook import CHANCE, NOBODY, TERMINAL
from ...envs.jit.compiler import kernel, records, signed
from ...envs.jit.intrinsics import count_bits, nth_bit
from ..exact import NoExactAnswerError

MAX_NODES = limits.TREE_NODES.most
NONE = -1
ROWS_AT_ONCE = 4096  # of observations

_FIRST_ROOM, _GROWTH = 4096, 16
_PROBES, _PROBE_NODES, _COUNTLESS = 8, 2000, 1e100


class Nodes(NamedTuple):
    """Breadth first, so each node comes after its parent, and siblings lie together."""

    states: Array
    parents: Array  # the root is its own
    chances: Array  # of all the outcomes on the way to it
    moves: Array  # (nodes, seats): the actions that led to it, or the outcome in every column
    kinds: Array
    legal: Array  # (nodes, seats) bit sets
    returns: Array  # (nodes, seats)


def nodes_within(game: Game, most: int) -> Nodes | None:
    """None if the game has more than `most`. A number that overflows its field is refused."""
    game = game.strictly()
    room, seats = min(_FIRST_ROOM, most), game.num_players
    while True:
        needed = room * (game.state_type.itemsize + 16 * seats + 16)
        limits.check_memory(f"the tree of {game.label}", needed, "Make its state smaller")
        nodes = Nodes(
            records(game.state_type, room),
            np.zeros(room, np.int32),
            np.ones(room),
            np.zeros((room, seats), np.int16),
            np.zeros(room, np.int8),
            np.zeros((room, seats), np.int32),
            np.zeros((room, seats)),
        )
        scratch = np.zeros(game.num_outcomes, np.int64), np.zeros(seats, np.int64)
        if (count := _grow(game.board, *scratch, *nodes)) != NONE:
            return Nodes._make(column[:count] for column in nodes)
        if room == most:
            return None
        room = min(room * _GROWTH, most)


def all_nodes(game: Game) -> Nodes:
    if nodes := nodes_within(game, MAX_NODES):
        return nodes
    estimate = _estimated_nodes(game)
    about = 2 * MAX_NODES < estimate < _COUNTLESS
    size = f"about {estimate:.0e}" if about else f"more than {MAX_NODES:,}"
    raise NoExactAnswerError(
        f"{game.in_words()} has {size} nodes, which is too large: exact answers take at most "
        f"{MAX_NODES:,}. Try smaller settings, or `spellrace exploit --learn` for a lower bound"
    )


def observations_at(game: Game, nodes: Nodes, at: Array, seat: int) -> tuple[Array, Array]:
    """The seat's observations and masks at these nodes."""
    observations = np.empty((len(at), game.observation_size), np.float32)
    rows = np.empty((game.num_players, game.observation_size), np.float32)
    _observe(nodes.states, game.board, at, seat, rows, observations)
    return observations, nodes.legal[at, seat, None] >> np.arange(game.num_actions) & 1 > 0


def views_at(game: Game, nodes: Nodes, at: Array, seat: int) -> Iterator[tuple[Array, Array]]:
    """The same node by node, so that only a few are in memory at once."""
    for first in range(0, len(at), ROWS_AT_ONCE):
        some = at[first : first + ROWS_AT_ONCE]
        yield from zip(*observations_at(game, nodes, some, seat), strict=True)


def moves_seen(game: Game, nodes: Nodes, seat: int) -> Array:
    """`nodes.moves`, with NONE for each that is hidden from the seat."""
    seen = nodes.moves.copy()
    _hide(nodes.states, game.board, nodes.parents, nodes.legal, seat, seen)
    return seen


def _estimated_nodes(game: Game) -> float:
    """By Knuth's method: the mean over random paths."""
    rng, total = np.random.default_rng(0), 0.0
    for _ in range(_PROBES):
        state, width = game.new_state(), 1.0
        while state.kind != "terminal" and width < _COUNTLESS:
            if len(state.history) > _PROBE_NODES:
                return math.inf
            by_seat = filter(None, map(state.legal_actions, range(game.num_players)))
            options = list(by_seat) or [[outcome for outcome, _ in state.chance_outcomes()]]
            width *= math.prod(map(len, options))
            total += width
            move = [choices[rng.integers(len(choices))] for choices in options]
            state.apply(move if state.kind == "simultaneous" else move[0])
        if width >= _COUNTLESS:
            return math.inf
    return total / _PROBES


@kernel
def _grow(
    boards: Array,
    weights: Array,
    move: Array,
    states: Array,
    parents: Array,
    chances: Array,
    moves: Array,
    kinds: Array,
    legal: Array,
    returns: Array,
) -> int:
    """Returns the number of nodes, or NONE once there is no room for more."""
    board, node, count = boards[0], 0, 1
    rulebook.start(states[0], board)
    while node < count:
        state, branches, tickets = states[node], 1, 1
        kinds[node] = kind = rulebook.kind(state)
        for seat in range(board.players):
            legal[node, seat] = rulebook.legal_actions(state, board, seat)
            branches *= max(count_bits(signed(legal[node, seat])), 1)
            if kind == TERMINAL:
                returns[node, seat] = rulebook.final_return(state, board, seat)
        if kind == CHANCE:
            branches, tickets, weights[:] = len(weights), rulebook.ticket_count(state, board), 0
            for ticket in range(tickets):
                weights[rulebook.outcome_of(state, board, ticket)] += 1
        for branch in range(0 if kind == TERMINAL else branches):
            weight, rest = weights[branch] if kind == CHANCE else 1, branch
            if not weight:
                continue
            if count == len(states):
                return NONE
            for seat in range(board.players):
                move[seat], choices = branch if kind == CHANCE else 0, signed(legal[node, seat])
                if choices:
                    move[seat] = nth_bit(choices, rest % count_bits(choices))
                    rest //= count_bits(choices)
                moves[count, seat] = move[seat]
            states[count], parents[count] = state, node
            chances[count] = chances[node] * weight / tickets
            rulebook.apply_move(states[count], board, move)
            count += 1
        node += 1
    return count


@kernel
def _hide(
    states: Array, boards: Array, parents: Array, legal: Array, viewer: int, moves: Array
) -> None:
    for node in range(1, len(parents)):
        state = states[parents[node]]
        by_chance = rulebook.kind(state) == CHANCE
        for seat in range(moves.shape[1]):
            mover, move = NOBODY if by_chance else seat, signed(moves[node, seat])
            has_moved = by_chance or legal[parents[node], seat] != 0
            if has_moved and rulebook.is_hidden(state, boards[0], mover, move, viewer):
                moves[node, seat] = NONE


@kernel
def _observe(
    states: Array, boards: Array, at: Array, seat: int, rows: Array, observations: Array
) -> None:
    for row in range(len(at)):
        rulebook.observe(states[at[row]], boards[0], 1 << seat, rows)
        for index in range(rows.shape[1]):
            observations[row, index] = rows[seat, index]
