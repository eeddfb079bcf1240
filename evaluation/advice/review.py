"""A seat's costliest choices in a game that was played."""

from typing import NamedTuple

import numpy as np

from ...common.progress import progress_bar
from ...envs.display.replay import Replay
from ...envs.engine.state import State
from ..statistics import Estimate
from .adviser import Adviser

_MOST_SLIPS, _SHORT_LIST = 3, 4
_LEAST_COST = 0.0005  # less would be shown as nothing


class Slip(NamedTuple):
    state: State
    action: int
    better: int
    cost: Estimate  # in the adviser's payoff


def review(adviser: Adviser, replay: Replay, seat: int) -> tuple[int, list[Slip]]:
    """How many choices the seat had, and the costliest of those that surely cost something.

    Estimates that are picked for being high are too high, so those are measured again afresh.
    """
    state, choices = replay.game.new_state(), []
    for move in replay.moves:
        if len(state.legal_actions(seat)) > 1:
            choices.append((state.clone(), move[seat] if state.seat is None else move))
        state.apply(move)

    def weighed(state: State, action: int, others: list[int], games: int, seed: int) -> Slip:
        *wins, own = adviser.wins(state, seat, [*others, action], games, seed)
        best = int(np.mean(wins, axis=1).argmax())
        return Slip(state, action, others[best], adviser.lead(wins[best], own))

    slips = []
    with progress_bar("looking back", len(choices) + _SHORT_LIST) as report:
        for done, (state, action) in enumerate(choices):
            if others := [one for one in adviser.candidates(state, seat) if one != action]:
                slips.append(weighed(state, action, others, adviser.games // 3, seed=done))
            report(done)
        slips = [
            weighed(slip.state, slip.action, [slip.better], 2 * adviser.games, seed=len(choices))
            for slip in _costliest(slips)[:_SHORT_LIST]
        ]
    sure = [slip for slip in _costliest(slips) if slip.cost.low >= _LEAST_COST]
    return len(choices), sure[:_MOST_SLIPS]


def _costliest(slips: list[Slip]) -> list[Slip]:
    return sorted(slips, key=lambda slip: -slip.cost.value)
