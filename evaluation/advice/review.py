"""A seat's costliest choices in a game that was played."""

from typing import NamedTuple

from ...common.progress import progress_bar
from ...envs.display.replay import Replay
from ...envs.engine.state import State
from ..statistics import Estimate
from .adviser import Adviser, estimates

_MOST_SLIPS, _SHORT_LIST = 3, 4
_LEAST_COST = 0.0005  # less would be shown as nothing


class Slip(NamedTuple):
    state: State
    action: int
    better: int
    cost: Estimate  # in chances of winning


def review(adviser: Adviser, replay: Replay, seat: int) -> tuple[int, list[Slip]]:
    """How many choices the seat had, and the costliest of those that surely cost something.

    Estimates that are picked for being high are too high, so those are measured again afresh.
    """
    state, choices = replay.game.new_state(), []
    for move in replay.moves:
        if len(state.legal_actions(seat)) > 1:
            choices.append((state.clone(), move[seat] if state.seat is None else move))
        state.apply(move)

    def weighed(state: State, action: int, better: int, games: int, seed: int) -> Slip:
        wins = adviser.wins(state, seat, [better, action], games, seed)
        return Slip(state, action, better, estimates(wins[:1] - wins[1:], (-1, 1))[0])

    slips = []
    with progress_bar("looking back", len(choices) + _SHORT_LIST) as report:
        for done, (state, action) in enumerate(choices):
            if (better := adviser.choice(state, seat)) != action:
                slips.append(weighed(state, action, better, adviser.games // 3, seed=done))
            report(done)
        suspects = _costliest(slips)[:_SHORT_LIST]
        slips = [weighed(*slip[:3], 2 * adviser.games, seed=len(choices)) for slip in suspects]
    sure = [slip for slip in _costliest(slips) if slip.cost.low >= _LEAST_COST]
    return len(choices), sure[:_MOST_SLIPS]


def _costliest(slips: list[Slip]) -> list[Slip]:
    return sorted(slips, key=lambda slip: -slip.cost.value)
