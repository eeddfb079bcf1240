"""Two bounds on how far an agent is from perfect, where its hand or its member is hidden.

A responder who is told more than the rules allow wins at least as often as the best legal one, and
its value is exact. Any legal response wins that value less what its own choices give away, by the
same tables. Counting only that leaves out the luck of the dice, so few games measure it well.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...agents.answers import Answers, as_plain, in_sentences
from ...agents.exact import NoExactAnswerError, mixture_of
from ...agents.interface import Agent
from ...agents.player import LabelledAgent
from ...agents.solving import ToldResponse, secrets_solver_of
from ...agents.specs import AgentSpec
from ...common import limits
from ...common.arrays import Array
from ...common.progress import progress_bar
from ...common.showing import Part, Shown
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed, derive_seed
from ..playing import play_unit, unit_ranges
from ..statistics import Estimate, Moments
from .mistakes import Mistake, MistakeLog, mistakes_part
from .prompts import check_model_prompts

GAMES = 8192


@dataclass(frozen=True, repr=False)
class ExploitBounds(Shown):
    """How often the best response to an agent wins, averaged over both seats, with no turn limit.

    Attributes:
        game: The game.
        agent: The agent's label.
        told: What the responder of the upper bound is told.
        told_wins_by_seat: How often that responder wins in each seat, exactly.
        legal_wins: How often `response` wins.
        games: How many games that was measured on.
        error_bound: How far the exact values may be from the truth.
        mistakes: The agent's costliest mistakes.
        response: The legal response, as an agent for any function.
        members: How many agents a population may turn out to be; 1 for any other agent.
        answers: For each label that has a `TextAgent` behind it, how often that named no move.

    Examples:
        >>> small = {"tiles": 12, "events": [], "hand_limit": 1, "games": 200}
        >>> found = evaluation.exploit("spellbook", "greedy", bounds=True, **small)
        >>> 0.5 <= found.best_response_wins_at_least < found.best_response_wins_at_most
        True
    """

    game: Game
    agent: str
    told: str
    told_wins_by_seat: list[float]
    legal_wins: Estimate
    games: int
    error_bound: float
    mistakes: list[Mistake]
    response: Any = field(repr=False, compare=False)
    members: int = 1
    answers: dict[str, Answers] = field(default_factory=dict)

    @property
    def exact(self) -> bool:
        """Whether nothing is hidden, so that both bounds are the exact value."""
        return bool(self.game.open_hands) and self.members == 1

    @property
    def best_response_wins_at_most(self) -> float:
        """The upper bound."""
        return float(np.mean(self.told_wins_by_seat))

    @property
    def best_response_wins_at_least(self) -> float:
        """The low end of the interval of `legal_wins`, or the half that the agent's copy wins."""
        return min(max(self.legal_wins.low, 0.5), self.best_response_wins_at_most)

    @property
    def methods(self) -> dict[str, str]:
        """How the `upper` and the `lower` bound were got, in words."""
        upper = f"the exact best response of a player who is told {self.told}"
        if self.exact:
            return {"upper": upper, "lower": "the same response, which is legal"}
        hidden = ["member"] * (self.members > 1) + ["hand"] * (not self.game.open_hands)
        lower = (
            f"a legal response that keeps a belief over the agent's {' and '.join(hidden)}, "
            f"measured on {self.games:,} games with the luck taken out"
        )
        return {"upper": upper, "lower": lower}

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace exploit --bounds --json` prints."""
        return {
            **self.game.identity(),
            "agent": self.agent,
            "members": self.members,
            "exact": self.exact,
            "best_response_wins_at_least": self.best_response_wins_at_least,
            "best_response_wins_at_most": self.best_response_wins_at_most,
            "legal_response_wins": self.legal_wins.to_dict(),
            "told_response_wins_by_seat": self.told_wins_by_seat,
            "methods": self.methods,
            "games": self.games,
            "error_bound": self.error_bound,
            "ignores_max_turns": True,
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
            "answers": as_plain(self.answers),
        }

    def _parts(self) -> list[Part]:
        least, most = self.best_response_wins_at_least, self.best_response_wins_at_most
        value, low, high = self.legal_wins
        return [
            f"The best response to {self.agent} wins at least {least:.2%} and at most {most:.2%}.",
            "",
            f"At most: {self.methods['upper']}.",
            f"At least: {self.methods['lower']}. It wins {value:.2%} ({low:.2%} to {high:.2%}).",
            f"Values are exact to within {self.error_bound:.0e}; the turn limit is ignored.",
            *in_sentences(self.answers),
            "",
            mistakes_part(self.mistakes),
        ]


def bounds_on(
    game: Game, spec: AgentSpec, games: int, seed: int, memory_limit_gb: float, progress: bool
) -> ExploitBounds:
    deals, seed = -(-limits.GAMES.check("games", games) // 2), checked_seed(seed)
    if (solver := secrets_solver_of(game)) is None:
        raise NoExactAnswerError(
            f"bounds need a game of two that could be solved with nothing hidden, and {game.label} "
            "is none. A small game needs no --bounds, and --learn gives a lower bound in any game"
        )
    members, chances = mixture_of(*spec.labelled(game))
    check_model_prompts(game, (one.agent for one in members))
    contests = solver.told_responses(game, members, memory_limit_gb, progress)
    response = solver.legal_response(contests, chances)
    wins = np.dot(chances, [[one.hero_wins(seat) for seat in range(2)] for one in contests])
    most, found, log = float(wins.mean()), Moments((0, 1), adjusted=True), MistakeLog(contests[0])
    with progress_bar("playing the legal response", deals, progress) as report:
        for at, numbers in _units_by_member(chances, deals, seed):
            member = LabelledAgent(members[at].label, members[at].agent)
            lost = [
                _given_away(member, response, contests[at], log, seat, seed, numbers)
                for seat in range(2)
            ]
            found.add(most - np.mean(lost, axis=0)[None])
            report(numbers.stop)
    legal = Estimate(*(min(end, most) for end in found.estimates()[0]))
    secrets = ["which member it plays against"] * (len(members) > 1) + [contests[0].told]
    if not (told := ", and ".join(filter(None, secrets))):
        told = "nothing, as nothing is hidden"
        legal = Estimate(legal.value, legal.value, legal.value)  # it gives nothing away
    exact = contests[0].error_bound, log.costliest(), response, len(members)
    return ExploitBounds(game, spec.label, told, wins.tolist(), legal, 2 * deals, *exact)


def _units_by_member(
    chances: Sequence[float], deals: int, seed: int
) -> Iterator[tuple[int, range]]:
    """A member is drawn for each deal. Deals are alike, so each member's can come in a row."""
    rng, first = np.random.default_rng(derive_seed(seed, "members")), 0
    for member, count in enumerate(rng.multinomial(deals, chances).tolist()):
        for numbers in unit_ranges(count):
            yield member, range(first + numbers.start, first + numbers.stop)
        first += count


def _given_away(
    agent: LabelledAgent,
    response: Agent,
    contest: ToldResponse,
    log: MistakeLog,
    seat: int,
    seed: int,
    numbers: range,
) -> Array:
    """By the legal response in this seat, in each of these games."""
    meter, line_up = contest.meter(seat, len(numbers)), [agent, agent]
    line_up[seat] = LabelledAgent("the legal response", response)

    def watch(step: Step, actions: Array) -> None:
        meter(step, actions)
        log.watch(1 - seat, step, actions)

    played = play_unit(contest.game, line_up, seed, numbers, watcher=watch, observe_all=True)
    log.close_unit(played, contest.villains_values)
    return meter.given_away
