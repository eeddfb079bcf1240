"""Looking back at a game: a seat's chances through it, and what its choices cost."""

from typing import NamedTuple

import numpy as np

from ...common.progress import progress_bar
from ...envs.display.replay import Replay
from ...envs.engine.state import State
from ..statistics import Estimate
from .adviser import Adviser, estimates

_MOST_SLIPS, _SHORT_LIST, _MOST_POINTS = 3, 4, 60
_LEAST_COST = 0.0005  # less would be shown as nothing


class Slip(NamedTuple):
    state: State
    action: int
    better: int
    cost: Estimate  # in the adviser's payoff


def decisions(replay: Replay, seat: int) -> list[tuple[State, int]]:
    """Each state in which the seat acted, with its action. Forced ones are among them."""
    state, found = replay.game.new_state(), []
    for move in replay.moves:
        if state.legal_actions(seat):
            found.append((state.clone(), move[seat] if state.seat is None else move))
        state.apply(move)
    return found


def chances_through(adviser: Adviser, replay: Replay, seat: int) -> dict[int, Estimate]:
    """Its payoff once it has chosen, for all that it knows, by the number of moves before."""
    made, found = decisions(replay, seat), {}
    for state, action in made[:: len(made) // _MOST_POINTS + 1]:
        wins = adviser.wins(state, seat, [action], adviser.games // 2)
        found[len(state.history)] = estimates(wins, adviser.payoff.bounds)[0]
    if (end := replay.state()).kind == "terminal":
        payoff = float(adviser.payoff.of(np.array([end.returns()]))[0, seat])
        found[len(replay.moves)] = Estimate(payoff, payoff, payoff)
    return found


def cost_of(adviser: Adviser, state: State, seat: int, action: int) -> Slip:
    """Against the adviser's choice. That is picked on other games, so the cost is not inflated."""
    better, *others = candidates = adviser.candidates(state, seat)
    if others:
        better = candidates[adviser.wins(state, seat, candidates, adviser.games).mean(1).argmax()]
    if better == action:
        return Slip(state, action, better, Estimate(0.0, 0.0, 0.0))
    wins = adviser.wins(state, seat, [better, action], adviser.games, seed=1 + len(state.history))
    return Slip(state, action, better, adviser.lead(*wins))


def review(adviser: Adviser, replay: Replay, seat: int) -> tuple[int, list[Slip]]:
    """How many choices the seat had, and the costliest of those that surely cost something.

    Estimates that are picked for being high are too high, so those are measured again afresh.
    """
    choices = [one for one in decisions(replay, seat) if len(one[0].legal_actions(seat)) > 1]

    def weighed(state: State, action: int, others: list[int], seed: int) -> Slip:
        *wins, own = adviser.wins(state, seat, [*others, action], adviser.games // 3, seed)
        best = int(np.mean(wins, axis=1).argmax())
        return Slip(state, action, others[best], adviser.lead(wins[best], own))

    slips = []
    with progress_bar("looking back", len(choices) + _SHORT_LIST) as report:
        for done, (state, action) in enumerate(choices):
            if others := [one for one in adviser.candidates(state, seat) if one != action]:
                slips.append(weighed(state, action, others, seed=done))
            report(done)
        slips = [
            Slip(
                state, action, better, adviser.sure_lead(state, seat, better, action, len(choices))
            )
            for state, action, better, _ in _costliest(slips)[:_SHORT_LIST]
        ]
    sure = [slip for slip in _costliest(slips) if slip.cost.low >= _LEAST_COST]
    return len(choices), sure[:_MOST_SLIPS]


def _costliest(slips: list[Slip]) -> list[Slip]:
    return sorted(slips, key=lambda slip: -slip.cost.value)
