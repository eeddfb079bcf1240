"""One line-up, as seated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..agents.answers import Answers, as_plain, counting_answers, in_sentences
from ..agents.player import LabelledAgent
from ..agents.specs import AgentsLike, AgentSpec, parse_agents
from ..common import limits
from ..common.errors import InputError, whole_number
from ..common.progress import progress_bar
from ..common.showing import Part, Shown, TextTable
from ..envs.engine import registry
from ..envs.engine.game import Game
from ..envs.engine.randomness import checked_seed
from .agent_cache import AgentCache
from .playing import play_series, sides_of, unit_ranges
from .results import (
    Results,
    as_dicts,
    bounds_of,
    figure_text,
    headings,
    payoff_of,
    results_of,
    results_table,
)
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
        by_game: In a series, a `Match` of all the first games, one of the second, and so on.
            Otherwise it has just the one.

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
    by_game: list["Match"] = field(default_factory=list)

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
        by_game = {"series": len(self.by_game), "by_game": [one._figures() for one in self.by_game]}
        return {
            **self.game.identity(),
            "agents": self.labels,
            "seed": self.seed,
            **self._figures(),
            "answers": as_plain(self.answers),
            **(by_game if len(self.by_game) > 1 else {}),
        }

    def _figures(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "win_rates": self.win_rates,
            "win_rate_intervals": [[low, high] for _, low, high in self.wins],
            "mean_returns": self.mean_returns,
            "mean_return_intervals": [[low, high] for _, low, high in self.returns],
            "truncated": self.truncated,
            "results": [as_dicts(figures) for figures in self.results],
        }

    def _parts(self) -> list[Part]:
        results = self.results or [
            {"wins": won, "mean_return": got}
            for won, got in zip(self.wins, self.returns, strict=True)
        ]
        in_series = f" in series of {len(self.by_game)}" * (len(self.by_game) > 1)
        table = results_table(
            f"{self.game.label}: {self.games:,} games{in_series}, with 95% intervals",
            self.game.scoring,
            ["seat", "agent"],
            [([str(seat), label], results[seat]) for seat, label in enumerate(self.labels)],
        )
        cut_off = f"{self.truncated:,} games were cut off by the turn limit; nobody won those."
        by_game = [self._by_game_table()] if in_series else []
        return [table, *by_game, *[cut_off] * bool(self.truncated), *in_sentences(self.answers)]

    def _by_game_table(self) -> TextTable:
        figure = "mean_return" if payoff_of(self.game).by_return else "wins"
        words = headings(self.game.scoring, [])[figure]
        header = [f"{seat}: {label}" for seat, label in enumerate(self.labels)]
        if self.game.team_game and figure == "wins":
            header = [words]
        return TextTable(
            f"{words.capitalize()} by game of the series",
            ["game", *header],
            [
                [str(at), *(figure_text(figure, own[figure]) for own in one.results[: len(header)])]
                for at, one in enumerate(self.by_game, start=1)
            ],
        )


class _Tally:
    """Running figures of games that come in series. Each series is one sample."""

    def __init__(self, game: Game) -> None:
        self._game, self._by_seat = game, dict[str, Moments]()
        self._over_seats, self._games, self._truncated = Moments(game.return_range), 0, 0

    def add(self, results: Results, games: int, truncated: int) -> None:
        for name, samples in results.items():
            self._by_seat.setdefault(name, Moments(bounds_of(self._game, name))).add(samples)
        self._over_seats.add(results["mean_return"].mean(axis=0)[None])
        self._games, self._truncated = self._games + games, self._truncated + truncated

    def as_match(self, labels: list[str], seed: int) -> Match:
        found = {name: moments.estimates() for name, moments in self._by_seat.items()}
        return Match(
            self._game,
            labels,
            self._games,
            seed,
            found["wins"],
            found["mean_return"],
            self._truncated,
            self._over_seats.estimates()[0],
            [{name: found[name][seat] for name in found} for seat in range(len(labels))],
        )


def match(
    game: registry.GameLike,
    agents: AgentsLike,
    games: int = 10_000,
    seed: int = 0,
    *,
    series: int = 1,
    afresh: int | Iterable[int] = (),
    progress: bool = True,
    **settings: Any,
) -> Match:
    """Play one line-up, as seated, and estimate each seat's results.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agents: One agent for every seat, or one for each: specs, objects or `{label: agent}`.
        games: How many to play: games 0, 1 and so on of the seed.
        seed: The same seed gives the same result.
        series: For so many games each seat keeps its member of a population, and its agent's
            memory goes on. `games` must be a multiple of it, and intervals are taken over series.
        afresh: The seats whose agents start each game of a series afresh, as co-players do.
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
    if games % (series := limits.SERIES.check("series", series)):
        raise InputError(
            f"games must be a whole number of series of {series}, such as {games + -games % series}"
        )
    listed = afresh if isinstance(afresh, Iterable) else [afresh]
    afresh = [whole_number("each seat in afresh", one, 0, game.num_players - 1) for one in listed]
    if afresh and series == 1:
        raise InputError("afresh would do nothing here: it needs a series")
    line_up = seated(game, parse_agents(agents))
    whole, *by_game = (_Tally(game) for _ in range(1 + series))
    with progress_bar("playing", games, progress) as report, counting_answers() as answers:
        for numbers in unit_ranges(games // series):
            sides, found, truncated = sides_of(game, line_up, seed, numbers), [], []
            for at, played in enumerate(play_series(game, sides, seed, numbers, series, afresh)):
                found.append(results_of(game, played.returns, played.truncated))
                truncated.append(int(played.truncated.sum()))
                by_game[at].add(found[-1], len(numbers), truncated[-1])
                report(numbers.start * series + (at + 1) * len(numbers))
            means = {name: np.mean([one[name] for one in found], axis=0) for name in found[0]}
            whole.add(means, series * len(numbers), sum(truncated))
    labels = [label for label, _ in line_up]
    each = [tally.as_match(labels, seed) for tally in by_game]
    return replace(whole.as_match(labels, seed), answers=answers, by_game=each)


def seated(game: Game, specs: Sequence[AgentSpec]) -> list[LabelledAgent]:
    """One loaded agent for each seat. A spec that is named twice is loaded once."""
    if len(specs) not in (1, game.num_players):
        raise InputError(
            f"{game.label} has {game.num_players} seats, but {len(specs)} agents were named: give "
            "one a seat, or one for all, or change the setting `players`"
        )
    line_up = [*map(AgentCache(game).labelled, specs)]
    return line_up * (game.num_players // len(line_up))
