"""An agent's costliest mistakes against its best response, in words."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ...agents.interface import only_actions
from ...agents.solving import Response
from ...agents.specs import Entrant
from ...common.arrays import Array
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ..playing import play_unit, unit_ranges
from .luck import regrets

_GAMES_A_SEAT = 8192
_SHOWN = 8


class Mistake(NamedTuple):
    """One kind of mistake that an agent makes against its best response.

    Attributes:
        words: The mistake as a sentence.
        position: Where on the board it is made.
        action: What the agent does.
        better_action: What it should do.
        points: The winning chance that it costs each time, in percent.
        times_a_game: How often it arises.

    Examples:
        >>> evaluation.exploit("wizard_race", "greedy").mistakes[0].words
        'on 27, advanced; staying wins 1.2 points more'
    """

    words: str
    position: int
    action: int
    better_action: int
    points: float
    times_a_game: float


def costliest_mistakes(game: Game, agent: Entrant, contest: Response) -> list[Mistake]:
    """Ranked by cost a game. Each cost is exact; how often it arises is counted in play."""
    losses: dict[tuple[int, int, int], list[float]] = defaultdict(list)
    long_games = 0
    for seat in range(2):

        def watch(step: Step, actions: Array, seat: int = seat) -> None:
            slots = step.acting[:, seat].nonzero()[0]
            slots = slots[only_actions(step.masks[slots, seat])[1]]
            observations, chosen = step.observations[slots, seat], actions[slots, seat]
            values = contest.villains_values(observations, step.masks[slots, seat])
            positions = contest.places(observations)
            lost = regrets(values, chosen)
            for row in np.flatnonzero(lost > 100 * contest.error_bound + 1e-9):
                key = int(positions[row]), int(chosen[row]), int(np.nanargmax(values[row]))
                losses[key].append(lost[row])

        line_up: list[tuple[str, Any]] = [("the best response", contest)] * 2
        line_up[seat] = agent
        for numbers in unit_ranges(_GAMES_A_SEAT):
            played = play_unit(game, line_up, 0, numbers, watcher=watch)
            long_games += played.truncated.sum()
    if long_games:
        raise contest.cut_off_error(f"{long_games} games with this agent were cut off")
    costliest = sorted(losses.items(), key=lambda item: -sum(item[1]))[:_SHOWN]
    return [_mistake(contest, *key, lost) for key, lost in costliest]


def _mistake(
    contest: Response, position: int, action: int, better: int, lost: list[float]
) -> Mistake:
    points = 100 * float(np.mean(lost))
    amount = f"{points:.1f}" if points >= 0.1 else f"{points:.1g}"
    words = f"{contest.mistake_in_words(position, action, better)} wins {amount} points more"
    return Mistake(words, position, action, better, points, len(lost) / (2 * _GAMES_A_SEAT))
