"""One line-up, as seated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..agents.answers import Answers, as_plain, counting_answers, in_sentences
from ..agents.player import LabelledAgent
from ..agents.specs import AgentsLike, AgentSpec, parse_agents
from ..common import limits
from ..common.errors import InputError
from ..common.progress import progress_bar
from ..common.showing import Part, Shown
from ..envs.engine import registry
from ..envs.engine.game import Game
from ..envs.engine.randomness import checked_seed
from .agent_cache import AgentCache
from .playing import play_unit, unit_ranges
from .results import as_dicts, bounds_of, results_of, results_table
from .statistics import Estimate, Moments


@dataclass(frozen=True, repr=False)
class Match(Shown):
    """What `match` returns. In a cooperative game every seat's win rate is the team's.

    Attributes:
        game: The game.
        labels: Each seat's agent.
        games: How many were played.
        seed: Their seed.
        wins: How often each seat won outright.
        returns: Each seat's mean return.
        truncated: How many games the turn limit cut off.
        seats_return: The mean return over all seats.
        results: For each seat its `wins`, `drawn`, `cut_off`, `win_share` and `mean_return`.
        answers: For each label that has a `TextAgent` behind it, how often that named no move.

    Examples:
        >>> len(evaluation.match("alfea", "greedy", games=100).win_rates)
        4
    """

    game: Game
    labels: list[str]
    games: int
    seed: int
    wins: list[Estimate]
    returns: list[Estimate]
    truncated: int
    seats_return: Estimate | None = None
    results: list[dict[str, Estimate]] = field(default_factory=list)
    answers: dict[str, Answers] = field(default_factory=dict)

    @property
    def win_rates(self) -> list[float]:
        """`wins` with no intervals."""
        return [estimate.value for estimate in self.wins]

    @property
    def mean_returns(self) -> list[float]:
        """`returns` with no intervals."""
        return [estimate.value for estimate in self.returns]

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace match --json` prints."""
        return {
            **self.game.identity(),
            "agents": self.labels,
            "games": self.games,
            "seed": self.seed,
            "win_rates": self.win_rates,
            "win_rate_intervals": [[low, high] for _, low, high in self.wins],
            "mean_returns": self.mean_returns,
            "mean_return_intervals": [[low, high] for _, low, high in self.returns],
            "truncated": self.truncated,
            "results": [as_dicts(figures) for figures in self.results],
            "answers": as_plain(self.answers),
        }

    def _parts(self) -> list[Part]:
        results = self.results or [
            {"wins": won, "mean_return": got}
            for won, got in zip(self.wins, self.returns, strict=True)
        ]
        table = results_table(
            f"{self.game.label}: {self.games:,} games, with 95% intervals",
            self.game.scoring,
            ["seat", "agent"],
            [([str(seat), label], results[seat]) for seat, label in enumerate(self.labels)],
        )
        cut_off = f"{self.truncated:,} games were cut off by the turn limit; nobody won those."
        return [table, *[cut_off] * bool(self.truncated), *in_sentences(self.answers)]


def match(
    game: registry.GameLike,
    agents: AgentsLike,
    games: int = 10_000,
    seed: int = 0,
    *,
    progress: bool = True,
    **settings: Any,
) -> Match:
    """Play one line-up, as seated, and estimate each seat's results.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agents: One agent for every seat, or one for each: specs, objects or `{label: agent}`.
        games: How many to play: games 0, 1 and so on of the seed.
        seed: The same seed gives the same result.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change.

    Raises:
        InputError: If an agent cannot play this game, or there are too few or too many.
        AgentError: If an agent raises or answers illegally.

    Examples:
        >>> evaluation.match("alfea", "polite").wins[0].percent()
        '33.3% (32.3 to 34.2)'
    """
    game = registry.load(game, **settings)
    games, seed = limits.GAMES.check("games", games), checked_seed(seed)
    line_up = seated(game, parse_agents(agents))
    by_seat: dict[str, Moments] = {}
    over_seats, truncated = Moments(game.return_range), 0
    with progress_bar("playing", games, progress) as report, counting_answers() as answers:
        for numbers in unit_ranges(games):
            played = play_unit(game, line_up, seed, numbers)
            for name, samples in results_of(game, played.returns, played.truncated).items():
                by_seat.setdefault(name, Moments(bounds_of(game, name))).add(samples)
            over_seats.add(played.returns.mean(axis=1)[None])
            truncated += int(np.sum(played.truncated))
            report(numbers.stop)
    found = {name: moments.estimates() for name, moments in by_seat.items()}
    return Match(
        game,
        [label for label, _ in line_up],
        games,
        seed,
        found["wins"],
        found["mean_return"],
        truncated,
        over_seats.estimates()[0],
        [{name: found[name][seat] for name in found} for seat in range(game.num_players)],
        answers,
    )


def seated(game: Game, specs: Sequence[AgentSpec]) -> list[LabelledAgent]:
    """One loaded agent for each seat. A spec that is named twice is loaded once."""
    if len(specs) not in (1, game.num_players):
        raise InputError(
            f"{game.label} has {game.num_players} seats, but {len(specs)} agents were named: give "
            "one a seat, or one for all, or change the setting `players`"
        )
    line_up = [*map(AgentCache(game).labelled, specs)]
    return line_up * (game.num_players // len(line_up))
