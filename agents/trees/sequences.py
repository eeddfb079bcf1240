"""A seat's side of a game in sequence form, where plans and best responses are sums over lists."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from ...common.arrays import Array
from .nodes import NONE, Nodes

START = 0  # the empty sequence
_TIE = 1e-13


class Sequences:
    """The decisions of some seats, told apart by all their earlier ones and by a key.

    `keys` has for each seat the key of each node at which it acts, whose first item is its view.
    A sequence is a decision with one of its actions. Earlier decisions have lower numbers.
    """

    def __init__(
        self, nodes: Nodes, keys: Mapping[int, Mapping[int, Any]], masks: Array, ends: Array
    ) -> None:
        width = masks.shape[1]
        numbers: dict[tuple[int, Hashable], int] = {}
        parents, lasts = nodes.parents.tolist(), []
        for seat, by_node in keys.items():
            last, decisions = [START] * len(parents), [NONE] * len(parents)
            for node, (parent, action) in enumerate(
                zip(parents, nodes.moves[:, seat].tolist(), strict=True)
            ):
                made = decisions[parent]
                last[node] = last[parent] if made == NONE else 1 + made * width + action
                if node in by_node:
                    decisions[node] = numbers.setdefault((last[node], by_node[node]), len(numbers))
            lasts.append(np.array(last)[ends])
        self._lasts = np.array(lasts)  # (seats, ends): the last sequence on the way to each
        self.earlier = np.array([sequence for sequence, _ in numbers], np.int64)
        self.views = np.array([key[0] for _, key in numbers], np.int64)  # type: ignore[index]
        self._masks = masks[self.views]
        # The decision before each, and the decisions that have as many before them.
        self.before, depths = (self.earlier - 1) // width, [0] * len(numbers)
        for decision, before in enumerate(self.before.tolist()):
            depths[decision] = 0 if before == NONE else depths[before] + 1
        order = np.argsort(depths, kind="stable")
        self.generations = np.split(order, np.flatnonzero(np.diff(np.take(depths, order))) + 1)

    def plan(self, shares: Array) -> Array:
        """How likely each sequence is played, from (decisions, actions) probabilities."""
        plan = np.ones(1 + shares.size)
        by_decision = plan[1:].reshape(shares.shape)
        for rows in self.generations:
            by_decision[rows] = plan[self.earlier[rows], None] * shares[rows]
        return plan

    def reach(self, shares: Array) -> Array:
        """(seats, ends): each seat's own part of the chance of each end."""
        return np.asarray(self.plan(shares)[self._lasts])

    def best(self, worth: Array) -> Array:
        """The shares, all 0 or 1, that get the most of (seats, ends) `worth`. Ties go lowest."""
        totals = np.bincount(self._lasts.ravel(), worth.ravel(), 1 + self._masks.size)
        by_decision, shares = totals[1:].reshape(self._masks.shape), np.zeros(self._masks.shape)
        for rows in reversed(self.generations):
            values = np.where(self._masks[rows], by_decision[rows], -np.inf)
            most = values.max(axis=1, keepdims=True)
            shares[rows, (values >= most - _TIE * abs(most)).argmax(axis=1)] = 1
            np.add.at(totals, self.earlier[rows], most[:, 0])
        return shares
