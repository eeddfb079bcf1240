"""Exact play against fixed agents in the two-player race."""

import numpy as np

from ....common.arrays import Array
from ....common.progress import progress_bar
from ....envs.wizard_race import records as r
from ....envs.wizard_race.display.narration import place
from ....envs.wizard_race.game import WizardRace
from ...exact import ExactPolicy, NoExactAnswerError
from ...interface import Scorer
from . import iteration
from .tables import HERO, TURN, VILLAIN, check_room, empty_tables, solvable
from .tabulation import tabulate

_PLAIN_WORDS = {  # what an agent did, and what would have been better
    r.ROLL: ("just rolled", "just rolling"),
    r.STRIKE_FIRST: ("struck first", "striking first"),
    r.STRIKE_SECOND: ("struck second", "striking second"),
    r.ADVANCE: ("advanced", "advancing"),
    r.STAY: ("stayed", "staying"),
    r.TAKE_LOWER: ("took the lower die", "taking the lower"),
    r.TAKE_HIGHER: ("took the higher die", "taking the higher"),
}


class Contest(Scorer):
    """A villain with a fixed policy, against a hero with another or with the best response.

    As an agent it plays the hero's best actions. Where hands are hidden, the hero is told the
    villain's, at once or `late`, so it is no legal agent.
    """

    game: WizardRace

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

    def places(self, observations: Array) -> Array:
        shares = observations[:, self.game.layout["position[0]"].start]
        return np.asarray(np.rint(shares * self.game.settings.hat), np.int64)

    def mistake_in_words(self, position: int, action: int, better: int) -> str:
        return (
            f"on {place(self.game, position)}, {self._words(action)[0]}; {self._words(better)[1]}"
        )

    def cut_off_error(self, evidence: str) -> NoExactAnswerError:
        return iteration.limit_matters(self.game, evidence)

    def _words(self, action: int) -> tuple[str, str]:
        name = self.game.action_names[action]
        name = name.replace("seat +1", "the opponent").replace("self", "itself")
        return _PLAIN_WORDS.get(action, (name, name.replace("cast", "casting", 1)))
