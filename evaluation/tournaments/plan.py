"""A tournament's plan: its agents in a canonical order, and its units of work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...agents.specs import AgentsLike, Entrant, carried, distinctly_labelled, entrants
from ...common import limits
from ...common.errors import InputError
from ...envs.engine.game import Game
from ...envs.engine.playouts import random_playouts
from ...envs.engine.randomness import checked_seed
from ...envs.traits.scoring import Seating
from ..playing import UNIT_GAMES, games_too_long, unit_ranges
from ..roster import Roster
from .schedule import cross_play_seatings, seatings

_TRIAL_GAMES = 16


class Unit(NamedTuple):
    seating: int  # an index into the plan's seatings
    deals: range


@dataclass(frozen=True)
class Plan:
    """Every seating plays deals 0 to `deals` - 1 of `seed`."""

    game: Game
    agents: list[Entrant]  # sorted by label, and `carried`
    descriptions: list[str]  # of the agents, so that a changed one is noticed on resuming
    code: list[str]  # a digest of each one's code, likewise
    seatings: list[Seating]
    deals: int
    seed: int
    remove_luck: bool
    roster: Roster
    cross_play: bool = False

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.agents]

    @property
    def games(self) -> int:
        return self.deals * len(self.seatings)

    def units(self) -> Iterator[Unit]:
        """By deals first, so that all games on the same dice come together."""
        indices = range(len(self.seatings))
        return (Unit(seating, deals) for deals in unit_ranges(self.deals) for seating in indices)

    def identity(self) -> dict[str, Any]:
        """All that decides the results."""
        return {
            **self.game.identity(),
            "agents": dict(zip(self.labels, self.descriptions, strict=True)),
            "seed": self.seed,
            "games": self.games,
            "deals": self.deals,
            "unit_games": UNIT_GAMES,
            "remove_luck": self.remove_luck,
            **({"cross_play_only": True} if self.cross_play else {}),
        }


def make_plan(
    game: Game,
    agents: AgentsLike,
    games: int,
    seed: int,
    remove_luck: bool,
    progress: bool,
    cross_play: bool = False,
) -> Plan:
    games, seed = limits.GAMES.check("games", games), checked_seed(seed)
    named = sorted(_with_unique_labels(entrants(agents)), key=lambda agent: agent.label)
    fewest, most = game.scoring.fewest_agents, limits.TOURNAMENT_AGENTS.most
    if not fewest <= len(named) <= most:
        raise InputError(f"a tournament takes {fewest} to {most} agents, not {len(named)}")
    if cross_play and fewest > 1:
        raise InputError(f"cross-play is for a cooperative game, and {game.label} is none")
    seated = (
        cross_play_seatings(game, len(named)) if cross_play else seatings(game, len(named), seed)
    )
    deals = -(-games // len(seated))
    _check_length(game, min(deals, UNIT_GAMES))
    roster = Roster(game)
    if remove_luck:
        roster.solution(progress)  # solved here, so that workers find it cached
    named = [carried(one, game) for one in named]
    prints = [roster.fingerprint(*one) for one in named]
    descriptions, code = [one.description for one in prints], [one.code for one in prints]
    luck, crossed = bool(remove_luck), bool(cross_play)
    return Plan(game, named, descriptions, code, seated, deals, seed, luck, roster, crossed)


def _with_unique_labels(named: list[Entrant]) -> list[Entrant]:
    """An agent that is entered twice is numbered; two different specs may not share a label."""
    specs: dict[str, str] = {}
    for label, source in named:
        if isinstance(source, str) and specs.setdefault(label, source) != source:
            both = sorted([specs[label], source])
            raise InputError(f"the label {label!r} is given to different agents: {both}")
    return distinctly_labelled(named)


def _check_length(game: Game, count: int) -> None:
    """Refuse at once where even a few random games show that a unit would be too long."""
    most = limits.UNIT_ACTIONS.most / count
    if game.max_length > most and random_playouts(game, _TRIAL_GAMES).decisions.mean() > most:
        raise games_too_long(game, count)
