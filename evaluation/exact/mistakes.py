"""An agent's costliest mistakes, in words."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ...agents.interface import Agent, only_actions
from ...agents.player import LabelledAgent
from ...agents.solving import Judge, Response
from ...common.arrays import Array
from ...common.showing import Part, TextTable
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ..playing import Played, play_unit, unit_ranges
from .luck import regrets

Values = Callable[[Array, Array], Array]  # of each action, from observations and masks

_GAMES_A_SEAT = 8192
_SHOWN = 8


class Mistake(NamedTuple):
    """One kind of mistake that an agent makes.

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

    def __str__(self) -> str:
        return self.words


def mistakes_part(mistakes: list[Mistake], against: str = "that response") -> Part:
    if not mistakes:
        return "It made no mistake in these games."
    rows = [[mistake.words, f"{mistake.times_a_game:.3f}"] for mistake in mistakes]
    return TextTable(
        f"Its costliest mistakes against {against}:", ["mistake", "times a game"], rows
    )


class MistakeLog:
    """Watches one agent. Costs come from action values; how often each arises is counted."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.games = self.choices = self.mistakes = 0
        self._losses: dict[tuple[int, int, int], list[float]] = defaultdict(list)
        self._watched: list[tuple[Array, Array, Array, Array]] = []

    def watch(self, seat: int, step: Step, actions: Array) -> None:
        slots = step.acting[:, seat].nonzero()[0]
        slots = slots[only_actions(step.masks[slots, seat])[1]]
        at = slots, seat
        self._watched.append((slots, step.observations[at], step.masks[at], actions[at]))

    def close_unit(self, played: Played, values: Values) -> Array:
        """Returns what the agent gave away in each of these games, by these action values."""
        judge, given_away = self._judge, np.zeros(len(played.returns))
        if cut_off := played.truncated.sum():
            raise judge.cut_off_error(f"{cut_off} games with this agent were cut off")
        for slots, observations, masks, chosen in self._watched:
            worth, places = values(observations, masks), judge.places(observations)
            lost = regrets(worth, chosen)
            given_away[slots] += lost
            for row in (wrong := np.flatnonzero(lost > 100 * judge.error_bound + 1e-9)):
                key = int(places[row]), int(chosen[row]), int(np.nanargmax(worth[row]))
                self._losses[key].append(lost[row])
            self.choices, self.mistakes = self.choices + len(slots), self.mistakes + len(wrong)
        self.games, self._watched = self.games + len(played.returns), []
        return given_away

    def costliest(self) -> list[Mistake]:
        """Ranked by cost a game."""
        ranked = sorted(self._losses.items(), key=lambda item: -sum(item[1]))[:_SHOWN]
        return [self._mistake(*key, lost) for key, lost in ranked]

    def _mistake(self, position: int, action: int, better: int, lost: list[float]) -> Mistake:
        points = 100 * float(np.mean(lost))
        amount = f"{points:.1f}" if points >= 0.1 else f"{points:.1g}"
        deed = self._judge.mistake_in_words(position, action, better)
        words = f"{deed} wins {amount} points more"
        return Mistake(words, position, action, better, points, len(lost) / self.games)


def costliest_mistakes(game: Game, agent: LabelledAgent, contest: Response) -> list[Mistake]:
    log = MistakeLog(contest)
    for seat in range(2):
        line_up = [LabelledAgent("the best response", cast(Agent, contest))] * 2
        line_up[seat], watch = agent, functools.partial(log.watch, seat)
        for numbers in unit_ranges(_GAMES_A_SEAT):
            played = play_unit(game, line_up, 0, numbers, watcher=watch)
            log.close_unit(played, contest.villains_values)
    return log.costliest()
