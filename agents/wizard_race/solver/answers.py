"""The race's `Solver`."""

from collections.abc import Sequence

from ....common.errors import InputError
from ....envs.engine import registry
from ....envs.engine.game import Game
from ....envs.wizard_race.game import WizardRace
from ...exact import ExactPolicy
from ...solving import Outcome
from .bounds import legal_response as legal_response
from .bounds import told_responses as told_responses
from .expert import Expert
from .hands import revealed as revealed
from .response import Contest
from .solution import is_solved as is_solved
from .solution import solve as solve
from .tables import count_positions, solvable

_FEW_POSITIONS = 50_000

expert = Expert


def is_small(game: WizardRace) -> bool:
    return game.num_players == 2 and game.open_hands and count_positions(game) <= _FEW_POSITIONS


def outcome(game: WizardRace, policies: Sequence[ExactPolicy], progress: bool) -> Outcome:
    wins = Contest(solvable(game), policies[0], policies[1], progress).hero_wins(0)
    return Outcome([2 * wins - 1, 1 - 2 * wins], [wins, 1 - wins])


def best_responses(
    game: WizardRace, policies: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
) -> Contest:
    solvable(game, memory_limit_gb)
    if policies[0].agent is not policies[1].agent:
        raise InputError("in the race, exploit takes one agent")
    return Contest(game, None, policies[0], progress)


def without_secrets(game: WizardRace) -> Game:
    return game if game.open_hands else registry.load(game, open_hands=True)
