"""Taking the luck out of a two-player race, with its exact solution.

A chance node is worth the value after it minus the value before, which is zero on average. Summed
over a game these terms telescope: the result less the luck is the value of the start, less what
each of the seat's own choices gave away, plus what each of the opponent's did. Where hands are
hidden, the values are those of the game with open ones: the dice and the draws are the same there.
"""

import numpy as np

from ...agents.interface import only_actions
from ...agents.solving import Solution, secrets_solver_of
from ...common.arrays import Array
from ...envs.engine.batch import Step
from ...envs.engine.game import Game


class LuckMeter:
    """Watches a unit of games. `skill` is then seat 0's result with the luck taken out.

    If `game` has secrets that the solution's has not, it must be shown what every seat sees.
    """

    def __init__(self, solution: Solution, games: int, game: Game | None = None) -> None:
        self._solution, self._game = solution, game or solution.game
        self._secrets = None if self._game.open_hands else secrets_solver_of(self._game)
        starts = solution.game.new_state().seat == 0
        opening = solution.first_player_wins if starts else 1 - solution.first_player_wins
        self.skill = np.full(games, opening)

    def __call__(self, step: Step, actions: Array) -> None:
        slots, seats = step.acting.nonzero()
        _, open_rows = only_actions(step.masks[slots, seats])
        slots, seats = slots[open_rows], seats[open_rows]
        if self._secrets is None:
            observations = step.observations[slots, seats]
        else:
            observations = self._secrets.revealed(self._game, step.observations[slots], seats)
        values = self._solution.action_values(observations, step.masks[slots, seats])
        given_away = regrets(values, actions[slots, seats])
        self.skill[slots] += np.where(seats == 0, -given_away, given_away)


def regrets(values: Array, actions: Array) -> Array:
    """How much less than the best each chosen action is worth."""
    return np.asarray(np.fmax.reduce(values, axis=1) - values[np.arange(len(values)), actions])
