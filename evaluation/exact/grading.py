"""Grading an agent choice by choice, against a game's exact solution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.answers import Answers, counting_answers
from ...agents.player import LabelledAgent
from ...agents.solving import MEMORY_LIMIT_GB, Optimal, Solution, solve
from ...agents.specs import AgentLike, parse_only_agent
from ...common import limits
from ...common.arrays import Array
from ...common.progress import Report, progress_bar
from ...common.showing import Part, Shown
from ...envs.engine import registry
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed
from ..playing import play_unit, unit_ranges
from ..statistics import Estimate, Moments
from .mistakes import Mistake, MistakeLog, mistakes_part


@dataclass(frozen=True, repr=False)
class Grade(Shown):
    """What `grade` returns.

    Attributes:
        game: The game.
        agent: The agent's label.
        games: How many it played, half of them in each seat.
        seed: Their seed.
        loss: The chance of winning that it gives away in a game, as a share of 1. Against perfect
            play it wins a half less this.
        choices_a_game: How often it had more than one legal action.
        mistakes_a_game: How often it then took one that is worth less than the best.
        mistakes: The kinds of mistake that cost it the most.
        answers: If it is or holds a `TextAgent`, how often that named no legal move.

    Examples:
        >>> evaluation.grade("wizard_race", "greedy").mistakes[0].words
        'on 27, advanced; staying wins 1.2 points more'
    """

    game: Game
    agent: str
    games: int
    seed: int
    loss: Estimate
    choices_a_game: float
    mistakes_a_game: float
    mistakes: list[Mistake]
    answers: Answers | None = None

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace grade --json` prints."""
        return {
            **self.game.identity(),
            "agent": self.agent,
            "games": self.games,
            "seed": self.seed,
            "loss": self.loss.to_dict(),
            "choices_a_game": self.choices_a_game,
            "mistakes_a_game": self.mistakes_a_game,
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
            "answers": self.answers and self.answers._asdict(),
        }

    def _parts(self) -> list[Part]:
        points = Estimate(*(100 * end for end in self.loss)).plain(2)
        return [
            f"In a game of {self.game.label}, {self.agent} gives away {points} points of its "
            "chance to win.",
            f"That is the mean of {self.games:,} games against perfect play, with a 95% interval.",
            f"It has {self.choices_a_game:.1f} choices a game, and gets "
            f"{self.mistakes_a_game:.1f} of them wrong.",
            *[f"Its answers: {self.answers}."] * bool(self.answers),
            "",
            mistakes_part(self.mistakes, "perfect play"),
        ]


def grade(
    game: registry.GameLike,
    agent: AgentLike,
    games: int = 1000,
    seed: int = 0,
    *,
    memory_limit_gb: float = MEMORY_LIMIT_GB,
    progress: bool = True,
    **settings: Any,
) -> Grade:
    """Play an agent against `optimal`, and add up the exact cost of each of its choices.

    The dice hardly matter to that sum, so some hundreds of games are enough. Unlike `exploit`, it
    takes any agent: slow ones, random ones and those with memory.

    Args:
        game: One that `agents.solve` takes, such as `wizard_race` or `spellbook_open`.
        agent: A spec or an object.
        games: How many to play. Each deal is played from both seats, so it is rounded up to even.
        seed: The same seed gives the same result.
        memory_limit_gb: A game whose value tables need more is refused.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change.

    Raises:
        NoExactAnswerError: If the game cannot be solved.
        AgentError: If the agent raises or answers illegally.

    Examples:
        >>> evaluation.grade("wizard_race", "random").loss.percent()
        '1.2% (1.1 to 1.4)'
    """
    game, seed = registry.load(game, **settings), checked_seed(seed)
    deals = -(-limits.GAMES.check("games", games) // 2)
    graded = parse_only_agent(agent, "grade takes").labelled(game)
    solution = solve(game, memory_limit_gb=memory_limit_gb, progress=progress)
    log, loss = MistakeLog(solution), Moments((0, 1))
    pair = [graded, LabelledAgent("optimal", Optimal(solution))]
    grading = progress_bar(f"grading {graded.label}", 2 * deals, progress)
    with grading as report, counting_answers() as answers:
        for numbers in unit_ranges(deals):
            lost = [
                _given_away(solution, pair, log, seat, seed, numbers, report) for seat in range(2)
            ]
            loss.add(np.mean(lost, axis=0)[None])
    a_game = log.choices / log.games, log.mistakes / log.games
    found = loss.estimates()[0], *a_game, log.costliest(), answers.get(graded.label)
    return Grade(game, graded.label, log.games, seed, *found)


def _given_away(
    solution: Solution,
    pair: list[LabelledAgent],
    log: MistakeLog,
    seat: int,
    seed: int,
    numbers: range,
    report: Report,
) -> Array:
    """By the first of the pair, in this seat, in each of these games."""

    def watch(step: Step, actions: Array) -> None:
        log.watch(seat, step, actions)
        report(log.games + len(numbers) - int(step.acting.any(axis=1).sum()))

    line_up = pair[::-1] if seat else pair
    played = play_unit(solution.game, line_up, seed, numbers, seat, watch)
    return log.close_unit(played, solution.action_values)
