"""A player of hidden hands who knows the open game's solution."""

import numpy as np

from ....common.arrays import Array
from ....envs.engine import registry
from ....envs.engine.batch import BatchEnv
from ....envs.wizard_race.game import WizardRace
from ...interface import Scorer
from ...player import Player, Side, decisions
from ...solving import MEMORY_LIMIT_GB, Optimal
from . import hands, iteration
from .bellman import THE_MOVER
from .solution import RaceSolution, solve
from .tables import solvable

_WATCHED_GAMES = 8192
_PRIOR_SIGHTINGS = 20  # how much a position leans on the hands seen anywhere


class Expert(Scorer):
    """Averages the open game's exact values over the hands that its opponent may hold.

    Each hand of the right size counts as often as optimal players hold it on that position.
    """

    game: WizardRace

    def __init__(self, game: WizardRace) -> None:
        super().__init__(solvable(game, float("inf"), with_secrets=True))
        solution = solve(registry.load(game, open_hands=True), True, MEMORY_LIMIT_GB, progress=True)
        assert isinstance(solution, RaceSolution)
        self._solution, self._held = solution, _hands_held(solution)

    def scores(self, observations: Array, masks: Array) -> Array:
        game, beliefs = self.game, None
        if not game.open_hands:
            observations, masks = hands.check_tabulated(game, observations, masks)
            weights = self._held[hands.positions(game, observations, wizard=1)]
            beliefs = hands.beliefs_by_size(game, observations, weights)
        seen = observations, masks, beliefs
        return np.nan_to_num(iteration.action_values(game, self._solution.tables, THE_MOVER, *seen))


def _hands_held(solution: RaceSolution) -> Array:
    """(positions, hands): how often a wizard holds each while the other one has a choice."""
    game, agent = solution.game, Optimal(solution)
    prior = hands.dealt_chances(game)
    counts = np.zeros((game.settings.hat, len(prior)))
    batch = BatchEnv(game, _WATCHED_GAMES, autoreset=False, observe_all=True, skip_forced=True)
    side = Side(Player("optimal", agent, game, _WATCHED_GAMES), np.random.default_rng(0))
    for step, _ in decisions(batch, batch.reset(), [side]):
        waiting = step.observations[step.acting[:, ::-1]]
        seen = hands.positions(game, waiting), hands.own_hands(game, solution.tables, waiting)
        np.add.at(counts, seen, 1)
    anywhere = counts.sum(axis=0) + prior
    return np.asarray(counts + _PRIOR_SIGHTINGS * anywhere / anywhere.sum())
