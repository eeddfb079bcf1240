"""Exact play against fixed agents in the two-player race."""

import numpy as np

from ....common.arrays import Array
from ....common.progress import progress_bar
from ....envs.wizard_race.game import WizardRace
from ...exact import ExactPolicy
from ...interface import Scorer
from ...solving import Response
from . import iteration
from .judging import RaceJudge
from .tables import HERO, TURN, VILLAIN, check_room, empty_tables, solvable
from .tabulation import tabulate


class Contest(RaceJudge, Response, Scorer):
    """A villain with a fixed policy, against a hero with another or with the best response.

    As an agent it plays the hero's best actions. Where hands are hidden, the hero is told the
    villain's, at once or `late`, so it is no legal agent.
    """

    game: WizardRace
    name = "responder"

    def __init__(
        self,
        game: WizardRace,
        hero: ExactPolicy | None,
        villain: ExactPolicy,
        progress: bool,
        late: bool = False,
    ) -> None:
        super().__init__(game)
        for fixed in filter(None, (hero, villain)):
            fixed.refuse_memory()
        iteration.check_turn_limit(solvable(game, float("inf"), with_secrets=True))
        check_room(game, fixed_sides=1 + (hero is not None))
        self._tables = empty_tables(game, (hero is not None, True), late)
        for side, policy in ((HERO, hero), (VILLAIN, villain)):
            if policy is not None:
                with progress_bar(f"asking {policy.label} everywhere", 1, progress) as report:
                    tabulate(game, self._tables, side, policy, report)
        tolerance = iteration.tolerance_for(game)
        with progress_bar("working out the values", 1, progress) as report:
            self.error_bound = iteration.converge_against(game, self._tables, tolerance, report)

    def hero_wins(self, seat: int) -> float:
        role = HERO if seat == self.game.settings.first_player else VILLAIN
        return min(float(self._tables.values[role, TURN, 0, 0, 0, 0, 0]), 1.0)

    def scores(self, observations: Array, masks: Array) -> Array:
        values = iteration.action_values(self.game, self._tables, HERO, observations, masks)
        return np.nan_to_num(values)

    def villains_values(self, observations: Array, masks: Array) -> Array:
        """The villain's chance of winning after each action, if it then plays on as ever."""
        return iteration.action_values(self.game, self._tables, VILLAIN, observations, masks)
