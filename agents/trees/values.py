"""What each move is worth in a small game, where that does not depend on the choice of players."""

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ...envs.engine.rulebook import CHANCE, TERMINAL
from ..exact import NoExactAnswerError
from .nodes import ROWS_AT_ONCE, Nodes, all_nodes, observations_at
from .responder import view_key

_ALIKE = 1e-9


class MoveCosts:
    """By backward induction, as shares of the range of returns.

    Seats must take turns, and be two opponents or one team. A move must also cost the same wherever
    the seat sees the same, as it otherwise depends on which equilibrium is played.
    """

    def __init__(self, game: Game) -> None:
        self._game, nodes = game, all_nodes(game)
        self._costs: dict[bytes, Array] = {}
        if (np.count_nonzero(nodes.legal & (nodes.legal - 1), axis=1) > 1).any():
            raise self._refusal("its seats choose at the same time")
        signs = self._signs(nodes.returns[nodes.kinds == TERMINAL])
        choosers = (nodes.legal & (nodes.legal - 1)).argmax(axis=1)
        values = _first_seats_values(nodes, signs[choosers]) / np.ptp(game.return_range)
        for seat, sign in enumerate(signs):
            at = np.flatnonzero(nodes.legal[:, seat] & (nodes.legal[:, seat] - 1))
            for first in range(0, len(at), ROWS_AT_ONCE):
                self._keep(nodes, at[first : first + ROWS_AT_ONCE], seat, sign, values)

    def __call__(self, observations: Array, masks: Array) -> Array:
        """(n, actions), with NaN for an illegal action. Each row must have a choice."""
        found = [self._costs[view_key(*view)] for view in zip(observations, masks, strict=True)]
        return np.array(found).reshape(masks.shape)

    def _signs(self, returns: Array) -> Array:
        """Whether each seat wants the first seat's return high or low."""
        self._game.check_returns(returns)
        if np.ptp(returns, axis=1).max() <= _ALIKE:
            return np.ones(returns.shape[1])
        if returns.shape[1] == 2 and np.ptp(returns.sum(axis=1)) <= _ALIKE:
            return np.array([1.0, -1.0])
        raise self._refusal("its seats are neither one team nor two opponents")

    def _keep(self, nodes: Nodes, at: Array, seat: int, sign: float, values: Array) -> None:
        observations, masks = observations_at(self._game, nodes, at, seat)
        firsts = np.searchsorted(nodes.parents[1:], at) + 1
        children = firsts[:, None] + masks.cumsum(axis=1) - 1  # siblings are in the actions' order
        costs = np.where(masks, sign * (values[at, None] - values[children]), np.nan) + 0.0
        for view, own in zip(map(view_key, observations, masks), costs, strict=True):
            if np.nanmax(abs(self._costs.setdefault(view, own) - own)) > _ALIKE:
                raise self._refusal(f"it depends on what seat {seat} cannot see")

    def _refusal(self, cause: str) -> NoExactAnswerError:
        return NoExactAnswerError(
            f"a move in {self._game.label} has no exact cost of its own, as {cause}. "
            "`spellrace exploit` judges a whole policy instead"
        )


def _first_seats_values(nodes: Nodes, signs: Array) -> Array:
    values, chances = nodes.returns[:, 0].tolist(), nodes.chances.tolist()
    firsts = (np.searchsorted(nodes.parents[1:], np.arange(len(values) + 1)) + 1).tolist()
    for node in np.flatnonzero(nodes.kinds != TERMINAL)[::-1].tolist():
        children = range(firsts[node], firsts[node + 1])
        if nodes.kinds[node] == CHANCE:
            values[node] = sum(chances[at] * values[at] for at in children) / chances[node]
        else:
            values[node] = (max if signs[node] > 0 else min)(values[at] for at in children)
    return np.array(values)
