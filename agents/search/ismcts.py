"""Information-set Monte Carlo search, on the engine's own rules.

Each simulation imagines a state that fits the observation. The tree holds the searcher's choices,
told apart only by what it would have seen; the other seats play the game's quick policy. At the
root, actions are compared on the same imagined states and dice, and the worse half is dropped
each round (sequential halving). Below it the search uses UCB1.

Where a game has no quick policy and hides nothing, the tree holds every seat's choices. With
secrets it cannot: all imagined states share the searcher's, which the others would learn.
"""

from typing import NamedTuple

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine import rulebook
from ...envs.engine.branching import can_imagine
from ...envs.engine.game import Game
from ...envs.engine.randomness import mix, stream_of
from ...envs.engine.rulebook import CHANCE, MAX_ACTIONS, NOBODY, TERMINAL
from ...envs.jit.compiler import Record, kernel, record_type, records, rule
from ...envs.jit.intrinsics import count_bits, lowest_bit
from ..interface import checked_rows, only_actions
from . import hooks
from .observation_check import check_imaginable

_EXPLORATION = 0.3
_BLIND_EXPLORATION = 0.6  # of the range of returns, where random play makes results noisy
_DEEPEST = 8  # of each seat's choices in one simulation's path

# An open-addressed hash table, keyed by what was seen so far and the action.
_EDGE = record_type(key=np.uint64, visits=np.int64, total=np.float64)
_STEP = record_type(edge=np.int64, seat=np.int64)


class _Tree(NamedTuple):
    edges: Array
    path: Array  # of the simulation under way
    for_all: bool  # whether the other seats choose in it too
    exploration: float


class Search:
    """Spends `simulations` on each choice."""

    def __init__(self, game: Game, simulations: int = 1000) -> None:
        self.game = game
        self.simulations = limits.SIMULATIONS.check("simulations", simulations)
        if not can_imagine(game):
            raise InputError(
                f"the agent 'search' needs the rule `imagine`, and {game.label} has none"
            )
        if not game.open_hands:
            game.check_secrets()
        make_guide = game.registration.part("search")
        self._guide = make_guide(game) if make_guide else np.zeros(0)
        self._for_all = not (make_guide or game.has_secrets)
        blind = _BLIND_EXPLORATION * float(np.ptp(game.return_range))
        self._exploration = _EXPLORATION if make_guide else blind

    def __reduce__(self) -> tuple[type, tuple[Game, int]]:
        return Search, (self.game, self.simulations)

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        game, simulations = self.game, limits.SIMULATIONS.check("simulations", self.simulations)
        observations, masks = checked_rows(game, observations, masks)
        actions, open_rows = only_actions(masks)
        check_imaginable(game, observations[open_rows], masks[open_rows])
        # A simulation adds one edge at most, and each action gets at least one simulation.
        edges = records(_EDGE, 4 << (simulations + 2 * game.num_actions).bit_length() - 1)
        path = records(_STEP, _DEEPEST * (game.num_players if self._for_all else 1))
        tree = _Tree(edges, path, self._for_all, self._exploration)
        moves = np.zeros(game.num_players, np.int64)
        world = records(game.state_type), game.board, self._guide
        for row, key in zip(open_rows, rng.integers(2**62, size=len(open_rows)), strict=True):
            root = observations[row], masks[row].copy(), np.zeros(game.num_actions)
            actions[row] = _search(*world, *root, simulations, key, tree, moves)
        return actions


@kernel
def _search(
    states: Array,
    boards: Array,
    guide: Array,
    observation: Array,
    alive: Array,
    totals: Array,
    simulations: int,
    key: int,
    tree: _Tree,
    actions: Array,
) -> int:
    state, board = states[0], boards[0]
    for edge in range(len(tree.edges)):
        tree.edges[edge].visits = 0
    count = rounds = done = 0
    for action in range(len(alive)):
        count += alive[action]
    while 1 << rounds < count:
        rounds += 1
    while count > 1:
        each = max(simulations // (rounds * count), done == 0)
        for trial in range(done, done + each):
            for action in range(len(alive)):
                if alive[action]:
                    state.stream = stream_of(key, trial)
                    seat = rulebook.imagine(state, board, observation)
                    totals[action] += _simulate(state, board, guide, seat, action, tree, actions)
        done += each
        for _ in range(count // 2):
            alive[_worst(alive, totals)] = False
        count -= count // 2
    return _worst(alive, totals)


@rule
def _worst(alive: Array, totals: Array) -> int:
    worst = -1
    for action in range(len(alive)):
        if alive[action] and (worst < 0 or totals[action] <= totals[worst]):
            worst = action
    return worst


@rule
def _simulate(
    state: Record,
    board: Record,
    guide: Array,
    searcher: int,
    first_action: int,
    tree: _Tree,
    actions: Array,
) -> float:
    edges, path = tree.edges, tree.path
    chapter, seen = hooks.chapter(state, board), np.uint64(0)
    depth, at_root, in_tree = 0, True, True
    dice, clock = state.stream, hooks.clock(state, board)
    while rulebook.kind(state) != TERMINAL and hooks.chapter(state, board) == chapter:
        if hooks.clock(state, board) != clock:
            clock = hooks.clock(state, board)
            state.stream = _and_then(dice, clock)
        if rulebook.kind(state) == CHANCE:
            outcome = rulebook.draw_outcome(state, board)
            if in_tree and not rulebook.is_hidden(state, board, NOBODY, outcome, searcher):
                seen = _and_then(seen, outcome)
            rulebook.take_outcome(state, board, outcome)
            rulebook.reach_node(state, board)
            continue
        before = seen
        for seat in range(board.players):
            legal = rulebook.legal_actions(state, board, seat)
            if not legal:
                continue
            if seat == searcher and at_root:
                actions[seat] = first_action
            else:
                # Always asked, so that the dice stay in step between the root's actions.
                actions[seat] = hooks.quick_action(state, board, seat)
                if (seat == searcher or tree.for_all) and in_tree and count_bits(legal) > 1:
                    node = before if seat == searcher else _and_then(before, MAX_ACTIONS + seat)
                    actions[seat], edge = _select(tree, node, legal, actions[seat])
                    path[depth].edge, path[depth].seat = edge, seat
                    in_tree = edges[edge].visits > 0 and depth + 1 < len(path)
                    depth += 1
            hidden = rulebook.is_hidden(state, board, seat, actions[seat], searcher)
            seen = _and_then(seen, MAX_ACTIONS if hidden else actions[seat])
        rulebook.take_actions(state, board, actions)
        rulebook.reach_node(state, board)
        at_root = False
    result = _result(state, board, searcher, guide)
    for step in path[:depth]:
        taken = edges[step.edge]
        worth = result if step.seat == searcher else _result(state, board, step.seat, guide)
        taken.total = worth + (taken.total if taken.visits else 0.0)
        taken.visits += 1
    return result


@rule
def _result(state: Record, board: Record, seat: int, guide: Array) -> float:
    if rulebook.kind(state) == TERMINAL:
        return rulebook.final_return(state, board, seat)
    return hooks.estimate(state, board, seat, guide)


@rule
def _and_then(seen: np.uint64, move: int) -> np.uint64:
    return mix(np.add(seen, np.uint64(move + 1)))


@rule
def _find(edges: Array, seen: np.uint64, action: int) -> int:
    """The edge's slot, or the free one where it would go."""
    key = _and_then(seen, action)
    slot = int(np.int64(key >> np.uint64(1))) & len(edges) - 1
    while edges[slot].visits and edges[slot].key != key:
        slot = slot + 1 & len(edges) - 1
    edges[slot].key = key
    return slot


@rule
def _select(tree: _Tree, seen: np.uint64, legal: int, favourite: int) -> tuple[int, int]:
    """UCB1's action and its edge. A new node tries the quick policy's action first."""
    edges, best = tree.edges, favourite
    if edges[_find(edges, seen, favourite)].visits:
        visits, untallied, highest = 0, legal, -np.inf
        while untallied:
            visits += edges[_find(edges, seen, lowest_bit(untallied))].visits
            untallied &= untallied - 1
        while legal:
            edge = edges[_find(edges, seen, lowest_bit(legal))]
            bound = np.inf
            if edge.visits:
                bound = edge.total / edge.visits + tree.exploration * np.sqrt(
                    np.log(visits) / edge.visits
                )
            if bound > highest:
                best, highest = lowest_bit(legal), bound
            legal &= legal - 1
    return best, _find(edges, seen, best)
