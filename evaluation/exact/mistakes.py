"""An agent's costliest mistakes against its best response, in words."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ...agents.interface import only_actions
from ...agents.specs import Entrant
from ...agents.wizard_race.solver.iteration import limit_matters
from ...agents.wizard_race.solver.response import Contest
from ...common.arrays import Array
from ...envs.engine.batch import Step
from ...envs.wizard_race import records as r
from ...envs.wizard_race.game import WizardRace
from ...envs.wizard_race.narration import place
from ..playing import play_unit, unit_ranges
from .luck import regrets

_GAMES_A_SEAT = 8192
_SHOWN = 8
_PLAIN_WORDS = {  # what it did, and what would have been better
    r.ROLL: ("just rolled", "just rolling"),
    r.STRIKE_FIRST: ("struck first", "striking first"),
    r.STRIKE_SECOND: ("struck second", "striking second"),
    r.ADVANCE: ("advanced", "advancing"),
    r.STAY: ("stayed", "staying"),
    r.TAKE_LOWER: ("took the lower die", "taking the lower"),
    r.TAKE_HIGHER: ("took the higher die", "taking the higher"),
}


class Mistake(NamedTuple):
    words: str
    position: int
    action: int
    better_action: int
    points: float  # of winning chance each time, on average
    times_a_game: float


def costliest_mistakes(game: WizardRace, agent: Entrant, contest: Contest) -> list[Mistake]:
    """Ranked by cost a game. Each cost is exact; how often it arises is counted in play."""
    losses: dict[tuple[int, int, int], list[float]] = defaultdict(list)
    long_games = 0
    for seat in range(2):

        def watch(step: Step, actions: Array, seat: int = seat) -> None:
            slots = step.acting[:, seat].nonzero()[0]
            slots = slots[only_actions(step.masks[slots, seat])[1]]
            observations, chosen = step.observations[slots, seat], actions[slots, seat]
            values = contest.villains_values(observations, step.masks[slots, seat])
            positions = observations[:, game.layout["position[0]"].start] * game.settings.hat
            lost = regrets(values, chosen)
            for row in np.flatnonzero(lost > 100 * contest.error_bound + 1e-9):
                key = round(positions[row]), int(chosen[row]), int(np.nanargmax(values[row]))
                losses[key].append(lost[row])

        line_up: list[tuple[str, Any]] = [("the best response", contest)] * 2
        line_up[seat] = agent
        for numbers in unit_ranges(_GAMES_A_SEAT):
            played = play_unit(game, line_up, 0, numbers, watcher=watch)
            long_games += played.truncated.sum()
    if long_games:
        raise limit_matters(game, f"{long_games} games with this agent were cut off")
    costliest = sorted(losses.items(), key=lambda item: -sum(item[1]))[:_SHOWN]
    return [_mistake(game, *key, lost) for key, lost in costliest]


def _mistake(
    game: WizardRace, position: int, action: int, better: int, lost: list[float]
) -> Mistake:
    points = 100 * float(np.mean(lost))
    amount = f"{points:.1f}" if points >= 0.1 else f"{points:.1g}"
    words = (
        f"on {place(game, position)}, {_words(game, action)[0]}; "
        f"{_words(game, better)[1]} wins {amount} points more"
    )
    return Mistake(words, position, action, better, points, len(lost) / (2 * _GAMES_A_SEAT))


def _words(game: WizardRace, action: int) -> tuple[str, str]:
    name = game.action_names[action].replace("seat +1", "the opponent").replace("self", "itself")
    return _PLAIN_WORDS.get(action, (name, name.replace("cast", "casting", 1)))
