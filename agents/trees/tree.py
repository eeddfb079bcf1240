"""Exact returns and best responses in tiny Alfea games, by walking the engine's whole tree."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.progress import Report
from ...envs.engine.game import Game
from ...envs.engine.state import State, observations_of
from ..exact import ExactPolicy, NoExactAnswerError
from ..interface import has_memory
from ..player import Player
from ..solving import Outcome
from .responder import START, Responder

MAX_NODES = limits.TREE_NODES.most
_PROBES = 32


class _Node(NamedTuple):
    children: list[tuple[float | tuple[int, ...], "_Node"]]  # by probability, or by actions
    views: tuple[int, ...] = ()  # at a choice: each seat's `_View`, by number
    memories: tuple[int, ...] = ()  # and its information state, by number
    payoffs: Array | None = None  # at the end: each seat's return, and whether the team won


class _View(NamedTuple):
    """All that a policy's answer depends on."""

    seat: int
    observation: bytes
    mask: bytes
    earlier: int  # for an agent with memory, the number of its last view; else _NONE


class _Decision(NamedTuple):
    """One information set of the responder."""

    view: int
    stretches: dict[int, int]  # by action, the number of the one that follows


_NONE = -1
_Reached = list[tuple[_Node, float]]


def estimate_nodes(game: Game) -> float:
    """The size of the game tree, by Knuth's method: the mean over random paths."""
    rng, total = np.random.default_rng(0), 0.0
    for _ in range(_PROBES):
        state, width = game.new_state(), 1.0
        while state.kind != "terminal":
            if state.kind == "chance":
                options = [[outcome for outcome, _ in state.chance_outcomes()]]
            else:
                options = [state.legal_actions(seat) for seat in range(game.num_players)]
            width = min(width * math.prod(map(len, options)), 1e300)
            total += width
            move = [choices[rng.integers(len(choices))] for choices in options]
            state.apply(move[0] if state.kind == "chance" else move)
    return total / _PROBES


class Tree:
    """A whole game, with a policy in each seat."""

    def __init__(self, game: Game, policies: Sequence[ExactPolicy], report: Report) -> None:
        self._game, self._report, self._nodes = game, report, 0
        self._seats, self._estimate = range(game.num_players), estimate_nodes(game)
        if self._estimate > MAX_NODES:
            raise self._too_large()
        self._views: dict[_View, int] = {}
        self._remembers = [has_memory(policy.agent) for policy in policies]
        self._root = self._grow(game.new_state())
        self._shares = self._ask(policies).tolist()

    def _ask(self, policies: Sequence[ExactPolicy]) -> Array:
        """The probabilities at every view. Those with memory are asked turn by turn."""
        observations = np.array([np.frombuffer(one.observation, np.float32) for one in self._views])
        masks = np.array([np.frombuffer(one.mask, np.bool_) for one in self._views])
        seats, earlier = np.array([(one.seat, one.earlier) for one in self._views]).T
        shares = np.zeros(masks.shape)
        for seat, policy in enumerate(policies):
            rows = np.flatnonzero((seats == seat) & (earlier == _NONE))
            if not self._remembers[seat]:
                shares[rows] = policy(observations[rows], masks[rows])
                continue
            Player(policy.label, policy.agent, self._game, len(masks))  # checks its memory's size
            memory = np.zeros((len(rows), policy.agent.memory_size), np.float32)
            while len(rows):
                shares[rows], memory = policy.with_memory(observations[rows], masks[rows], memory)
                following = np.flatnonzero(np.isin(earlier, rows))
                rows, memory = following, memory[np.searchsorted(rows, earlier[following])]
        return shares

    def outcome(self, responder: int | None = None, agent: Responder | None = None) -> Outcome:
        """What the policies get, with one seat playing its best response if it is named.

        That response is added to the plan of `agent`.
        """
        # A game can be too deep to recurse over, so stretches are listed and then summed backwards.
        stretches: list[_Reached] = [[(self._root, 1.0)]]
        totals: list[Array] = []
        decisions: list[list[_Decision]] = []  # for each stretch, the choices that it leads to
        for reached in stretches:
            total, choices = self._follow(reached, responder)
            totals.append(total)
            decisions.append([])
            for view, options in choices:
                places = range(len(stretches), len(stretches) + len(options))
                decisions[-1].append(_Decision(view, dict(zip(options, places, strict=True))))
                stretches += options.values()

        def best(options: dict[int, int]) -> int:
            return max(options, key=lambda action: totals[options[action]][responder])

        for at in reversed(range(len(totals))):
            for _, places_by_action in decisions[at]:
                totals[at] += totals[places_by_action[best(places_by_action)]]
        views, waiting = list(self._views), [(0, START)]
        while agent is not None and waiting:
            at, course = waiting.pop()
            for view, following in decisions[at]:
                action, after = agent.plan(course, views[view].observation, best(following))
                waiting.append((following[action], after))
        *returns, team_wins = totals[0].tolist()
        return Outcome(returns, [team_wins] * len(returns))

    def _grow(self, start: State) -> _Node:
        top = _Node([])
        numbers: dict[tuple[int, Any], int] = {}  # by what a seat knew before, and what it saw
        nothing = (_NONE,) * self._game.num_players
        waiting: list[tuple[_Node, Any, State, tuple[int, ...], tuple[int, ...]]] = [
            (top, 1.0, start, nothing, nothing)
        ]
        while waiting:
            parent, edge, state, memories, views = waiting.pop()
            node, moves = self._node(state, memories, views)
            parent.children.append((edge, node))
            for move, edge in reversed(moves):
                child = state.clone() if len(moves) > 1 else state
                seen = [move if state.witness in (None, seat) else None for seat in self._seats]
                known = [
                    numbers.setdefault(pair, len(numbers))
                    for pair in zip(memories, seen, strict=True)
                ]
                child.apply(move)
                waiting.append((node, edge, child, tuple(known), node.views or views))
        return top

    def _node(
        self, state: State, memories: tuple[int, ...], earlier: tuple[int, ...]
    ) -> tuple[_Node, list[tuple[Any, Any]]]:
        """A node with no children yet, and each move from it with its edge."""
        self._nodes += 1
        if self._nodes % 4096 == 0:
            self._report(min(self._nodes / self._estimate, 1))
            if self._nodes > 2 * MAX_NODES:
                self._estimate = self._nodes
                raise self._too_large()
        if state.kind == "terminal":
            return _Node([], payoffs=np.array([*state.returns(), max(state.returns()) > 0])), []
        if state.kind == "chance":
            return _Node([]), state.chance_outcomes()
        rows = observations_of(self._game, state.record)
        views = [
            _View(
                seat,
                rows[seat].tobytes(),
                state.action_mask(seat).tobytes(),
                last if kept else _NONE,
            )
            for seat, (last, kept) in enumerate(zip(earlier, self._remembers, strict=True))
        ]
        numbered = tuple(self._views.setdefault(view, len(self._views)) for view in views)
        moves = itertools.product(*map(state.legal_actions, self._seats))
        return _Node([], numbered, memories), [(move, move) for move in moves]

    def _follow(
        self, reached: _Reached, responder: int | None
    ) -> tuple[Array, list[tuple[int, dict[int, _Reached]]]]:
        """Play on from whole information sets until the responder must choose.

        Returns the weighted payoffs met on the way, and for each of those choices its view and
        what each of its actions reaches.
        """
        total = np.zeros(self._game.num_players + 1)
        choices: dict[tuple[int, int], dict[int, _Reached]] = defaultdict(dict)
        while reached:
            node, reach = reached.pop()
            if node.payoffs is not None:
                total += reach * node.payoffs
            for edge, child in node.children:
                if not isinstance(edge, tuple):
                    reached.append((child, reach * edge))
                    continue
                share = math.prod(
                    self._shares[view][action]
                    for seat, (view, action) in enumerate(zip(node.views, edge, strict=True))
                    if seat != responder
                )
                if share and responder is None:
                    reached.append((child, reach * share))
                elif share and responder is not None:
                    by_action = choices[node.memories[responder], node.views[responder]]
                    by_action.setdefault(edge[responder], []).append((child, reach * share))
        return total, [(view, by_action) for (_, view), by_action in choices.items()]

    def _too_large(self) -> NoExactAnswerError:
        return NoExactAnswerError(
            f"{self._game.label} has about {self._estimate:.1e} nodes, which is too large: exact "
            f"answers take at most {MAX_NODES:,}. Use alfea_mini, or `spellrace exploit --learn` "
            "for a lower bound"
        )
