"""Taking the luck out of a two-player race, with its exact solution.

A chance node is worth the value after it minus the value before, which is zero on average. Summed
over a game these terms telescope: the result less the luck is the value of the start, less what
each of the seat's own choices gave away, plus what each of the opponent's did.
"""

import numpy as np

from ...agents.interface import only_actions
from ...agents.solving import Solution
from ...common.arrays import Array
from ...envs.engine.batch import Step


class LuckMeter:
    """Watches a unit of games. `skill` is then seat 0's result with the luck taken out."""

    def __init__(self, solution: Solution, games: int) -> None:
        self._solution = solution
        starts = solution.game.new_state().seat == 0
        opening = solution.first_player_wins if starts else 1 - solution.first_player_wins
        self.skill = np.full(games, opening)

    def __call__(self, step: Step, actions: Array) -> None:
        slots, seats = step.acting.nonzero()
        _, open_rows = only_actions(step.masks[slots, seats])
        slots, seats = slots[open_rows], seats[open_rows]
        values = self._solution.action_values(
            step.observations[slots, seats], step.masks[slots, seats]
        )
        given_away = regrets(values, actions[slots, seats])
        self.skill[slots] += np.where(seats == 0, -given_away, given_away)


def regrets(values: Array, actions: Array) -> Array:
    """How much less than the best each chosen action is worth."""
    return np.asarray(np.fmax.reduce(values, axis=1) - values[np.arange(len(values)), actions])
