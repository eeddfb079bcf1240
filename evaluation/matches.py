"""One line-up, as seated."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..agents.specs import AgentsLike, Entrant, entrants
from ..common import limits
from ..common.errors import InputError
from ..common.progress import progress_bar
from ..common.showing import Part, Shown, TextTable
from ..envs.engine import registry
from ..envs.engine.game import Game
from ..envs.engine.randomness import checked_seed
from .playing import play_unit, unit_ranges
from .roster import Roster
from .statistics import Estimate, Moments


@dataclass(frozen=True, repr=False)
class Match(Shown):
    """What `match` returns. In a cooperative game every seat's win rate is the team's.

    Attributes:
        game: The game.
        labels: Each seat's agent.
        games: How many were played.
        seed: Their seed.
        wins: Each seat's share of games won.
        returns: Each seat's mean return.
        truncated: How many games the turn limit cut off.
        seats_return: The mean return over all seats.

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
        }

    def _parts(self) -> list[Part]:
        figures = enumerate(zip(self.labels, self.wins, self.returns, strict=True))
        table = TextTable(
            f"{self.game.label}: {self.games:,} games, with 95% intervals",
            ["seat", "agent", self.game.scoring.wins_word, "mean return"],
            [[str(seat), name, won.percent(), got.plain()] for seat, (name, won, got) in figures],
        )
        cut_off = f"{self.truncated:,} games were cut off by the turn limit; nobody won those."
        return [table, *[cut_off] * bool(self.truncated)]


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
    line_up = seated(game, agents)
    won, returned, truncated = Moments((0, 1)), Moments(game.return_range), 0
    with progress_bar("playing", games, progress) as report:
        for numbers in unit_ranges(games):
            played = play_unit(game, line_up, seed, numbers)
            won.add(game.scoring.wins(played.returns).T)
            returned.add(np.vstack([played.returns.T, played.returns.mean(axis=1)]))
            truncated += int(np.sum(played.truncated))
            report(numbers.stop)
    labels = [label for label, _ in line_up]
    *returns, seats_return = returned.estimates()
    return Match(game, labels, games, seed, won.estimates(), returns, truncated, seats_return)


def seated(game: Game, agents: AgentsLike) -> list[Entrant]:
    """One loaded agent for each seat. A spec that is named twice is loaded once."""
    named = entrants(agents)
    if len(named) not in (1, game.num_players):
        raise InputError(
            f"{game.label} has {game.num_players} seats, but {len(named)} agents were named: give "
            "one a seat, or one for all, or change the setting `players`"
        )
    roster = Roster(game)
    line_up = [Entrant(label, roster.agent(source)) for label, source in named]
    return line_up * (game.num_players // len(line_up))
