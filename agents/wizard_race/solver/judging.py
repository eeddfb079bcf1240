"""How mistakes in the race are grouped and told, whatever values show them."""

from ....common.arrays import Array
from ....envs.wizard_race import records as r
from ....envs.wizard_race.display.narration import place
from ....envs.wizard_race.game import WizardRace
from ...exact import NoExactAnswerError
from ...solving import Judge
from . import hands, iteration

_PLAIN_WORDS = {  # what an agent did, and what would have been better
    r.ROLL: ("just rolled", "just rolling"),
    r.STRIKE_FIRST: ("struck first", "striking first"),
    r.STRIKE_SECOND: ("struck second", "striking second"),
    r.ADVANCE: ("advanced", "advancing"),
    r.STAY: ("stayed", "staying"),
    r.TAKE_LOWER: ("took the lower die", "taking the lower"),
    r.TAKE_HIGHER: ("took the higher die", "taking the higher"),
}


class RaceJudge(Judge):
    game: WizardRace

    def places(self, observations: Array) -> Array:
        return hands.positions(self.game, observations)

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
