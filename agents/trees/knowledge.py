"""What a seat knows at each node of a game's tree."""

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ...envs.engine.rulebook import CHANCE, TERMINAL
from .nodes import NONE, Nodes, moves_seen, views_at
from .responder import view_key


def knowledge_of(game: Game, nodes: Nodes, seat: int) -> list[dict[int, int]]:
    """Numbers for the nodes before the end, the same wherever the seat knows the same.

    The first are for its information states: the moves that are not declared hidden, and all its
    views. If its views alone tell less, a second set follows for those.
    """
    inner = np.flatnonzero(nodes.kinds != TERMINAL)
    parents, views = nodes.parents[inner].tolist(), _views(game, nodes, inner, seat)
    moves = _numbered(moves_seen(game, nodes, seat)[inner])
    # No observation could tell actions apart that lead to one state, so they are taken as declared.
    states = _numbered(nodes.states[inner].view(np.uint8).reshape(len(inner), -1))
    siblings = _numbered(np.stack([parents, states], axis=1))
    is_alias = (np.bincount(siblings)[siblings] > 1) & (nodes.kinds[parents] != CHANCE)
    told, shown, last = {0: NONE}, {0: NONE}, {0: views[0]}
    numbers: dict[tuple[int, ...], int] = {}
    steps = zip(inner.tolist(), parents, moves.tolist(), views, is_alias.tolist(), strict=True)
    for node, parent, move, view, alias in list(steps)[1:]:
        told[node] = numbers.setdefault((told[parent], move, view), len(numbers))
        last[node], shown[node] = view, shown[parent]
        if alias or view != last[parent]:
            key = shown[parent], move if alias else NONE, view
            shown[node] = numbers.setdefault(key, len(numbers))
    acting = np.flatnonzero(nodes.legal[:, seat]).tolist()
    finer = len({(told[at], shown[at]) for at in acting}) > len({shown[at] for at in acting})
    return [told, shown] if finer else [told]


def _views(game: Game, nodes: Nodes, at: Array, seat: int) -> list[int]:
    numbers, views = dict[bytes, int](), views_at(game, nodes, at, seat)
    return [numbers.setdefault(view_key(*view), len(numbers)) for view in views]


def _numbered(rows: Array) -> Array:
    """The same number for equal rows."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.asarray(np.unique(whole.ravel(), return_inverse=True)[1])
