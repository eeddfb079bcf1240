"""An OpenSpiel policy that reads information states, as a table over observations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.game import Game
from ...envs.engine.rulebook import CHANCE, TERMINAL
from ..interface import Policy
from .nodes import Nodes, all_nodes, observations_at
from .responder import view_key

_ALIKE = 1e-6


class Table(Policy):
    """`spiel` is the policy's own game, which must number all moves as ours does."""

    def __init__(self, game: Game, policy: Any, spiel: Any) -> None:
        super().__init__(game)
        self.name, nodes = type(policy).__name__, all_nodes(game)
        self._shares: dict[bytes, Array] = {}
        asked_at: dict[bytes, str] = {}
        for node, seat, state in _choices(nodes, spiel):
            (observation,), (mask,) = observations_at(game, nodes, np.array([node]), seat)
            if state.legal_actions(seat) != np.flatnonzero(mask).tolist():
                raise _other_game(state)
            shares, key = np.zeros(game.num_actions), view_key(observation, mask)
            asked = (state, seat) if state.is_simultaneous_node() else (state,)
            for action, share in policy.action_probabilities(*asked).items():
                shares[action] = share
            known = f"{state.information_state_string(seat)!r} of player {seat}"
            if abs(shares.sum() - 1) > _ALIKE:
                raise InputError(f"it has no policy for the information state {known}")
            first = asked_at.setdefault(key, known)
            if abs(self._shares.setdefault(key, shares) - shares).max() > _ALIKE:
                raise InputError(
                    f"it plays differently in the information states {first} and {known}, which "
                    "have the same observation. Agents are given no history, so the observation "
                    "must tell them apart"
                )

    def distribution(self, observations: Array, masks: Array) -> Array:
        found = [
            self._shares.get(view_key(*view)) for view in zip(observations, masks, strict=True)
        ]
        if unknown := [row for row, shares in enumerate(found) if shares is None]:
            raise InputError(
                f"row {unknown[0]} is not what an acting seat sees in {self.game.in_words()}"
            )
        return np.array(found).reshape(masks.shape)


def _choices(nodes: Nodes, spiel: Any) -> Iterator[tuple[int, int, Any]]:
    """Each node and seat that acts there, with OpenSpiel's state after the same moves."""
    firsts = np.searchsorted(nodes.parents[1:], np.arange(len(nodes.parents) + 1)) + 1
    waiting = [(0, spiel.new_initial_state())]
    while waiting:
        node, state = waiting.pop()
        if state.is_terminal() or state.is_chance_node() != (nodes.kinds[node] == CHANCE):
            raise _other_game(state)
        seats, asked = np.flatnonzero(nodes.legal[node]).tolist(), state
        for seat in seats:
            if not asked.is_simultaneous_node() and asked.current_player() != seat:
                raise _other_game(asked)
            yield node, seat, asked
            if not asked.is_simultaneous_node() and seat != seats[-1]:  # the turn-based form
                asked = asked.child(asked.legal_actions()[0])
        for child in range(firsts[node], firsts[node + 1]):
            if nodes.kinds[child] != TERMINAL:
                waiting.append((child, _after(state, nodes.moves[child, seats or [0]].tolist())))


def _after(state: Any, moves: list[int]) -> Any:
    child = state.clone()
    if child.is_simultaneous_node():
        child.apply_actions(moves)
        return child
    for move in moves:
        if move not in child.legal_actions():
            raise _other_game(child)
        child.apply_action(move)
    return child


def _other_game(state: Any) -> InputError:
    return InputError(
        f"it was made for {state.get_game()}, which goes on differently after the moves "
        f"{state.history()}"
    )
