"""A tournament's plan: its agents in a canonical order, and its units of work."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...agents.interface import Agent
from ...agents.population import chances_of
from ...agents.specs import AgentSpec, distinctly_labelled
from ...agents.text.agent import TextAgent, model_digest
from ...agents.text.recognising import ask_digest
from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.fingerprints import code_digest, is_users
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed
from ...envs.traits.scoring import Seating
from ..agent_cache import AgentCache
from ..playing import UNIT_GAMES, games_too_long, unit_ranges
from ..results import mean_decisions
from ..statistics import ENOUGH_DEALS
from .schedule import cross_play_seatings, families, seatings

_POOLED_GAMES = 1024  # in a unit of several seatings; fewer are played slowly
_MOST_SMALL_UNITS = 16  # that are played for the sake of shared deals
_FEWEST_UNITS = 4  # for workers to share, and so that a failure loses only a part


class Unit(NamedTuple):
    """Games that are played side by side: these rounds of each of these seatings."""

    seatings: range  # indices into the plan's
    rounds: range

    @property
    def games(self) -> int:
        return len(self.seatings) * len(self.rounds)


@dataclass(frozen=True)
class Plan:
    """Every seating plays `rounds` games, and all play the same deals of `seed`.

    Where those would be too few for sharp intervals or fast batches, the seatings are `pooled`:
    each family has deals of its own, and a unit holds many seatings.
    """

    game: Game
    agents: list[AgentSpec]  # portable, and sorted by label
    descriptions: list[str]  # of the agents, so that a changed one is noticed on resuming
    code: list[str]  # a digest of each one's code, likewise
    attributes: list[str]  # and of its plain attributes
    lineups: list[Seating]
    rounds: int
    pooled: bool
    seed: int
    remove_luck: bool
    cache: AgentCache
    cross_play: bool = False

    @property
    def labels(self) -> list[str]:
        return [spec.label for spec in self.agents]

    @functools.cached_property
    def groups(self) -> list[list[Seating]]:
        """The seatings that share their deals."""
        return families(self.lineups) if self.pooled else [self.lineups]

    @functools.cached_property
    def seatings(self) -> list[Seating]:
        return [seating for group in self.groups for seating in group]

    @functools.cached_property
    def first_deals(self) -> Array:
        """Of each seating."""
        return self.rounds * np.arange(len(self.groups)).repeat(list(map(len, self.groups)))

    @property
    def games(self) -> int:
        return self.rounds * len(self.lineups)

    @property
    def version(self) -> int:
        """Of the formats that hold its games."""
        return 2 if self.pooled else 1

    def units(self) -> Iterator[Unit]:
        """In an order in which all games on the same dice come together."""
        every = range(len(self.lineups))
        most = min(_POOLED_GAMES // self.rounds, -(-len(every) // _FEWEST_UNITS))
        size = max(most, 1) if self.pooled else 1
        for rounds in unit_ranges(self.rounds):
            yield from (Unit(every[first : first + size], rounds) for first in every[::size])

    def deals_in(self, unit: Unit) -> Array:
        """The deal of each of its games."""
        return np.add.outer(self.first_deals[unit.seatings], unit.rounds).astype(np.int64).ravel()

    def seated_in(self, unit: Unit) -> Array:
        """(games, seats): who sits where in each of its games."""
        return np.repeat([self.seatings[at] for at in unit.seatings], len(unit.rounds), axis=0)

    def identity(self) -> dict[str, Any]:
        """All that decides the results."""
        return {
            **self.game.identity(),
            "agents": dict(zip(self.labels, self.descriptions, strict=True)),
            "seed": self.seed,
            "games": self.games,
            "deals": self.rounds * len(self.groups),
            "unit_games": _POOLED_GAMES if self.pooled else UNIT_GAMES,
            "remove_luck": self.remove_luck,
            **({"cross_play_only": True} if self.cross_play else {}),
        }


def make_plan(
    game: Game,
    agents: list[AgentSpec],
    games: int,
    seed: int,
    remove_luck: bool,
    progress: bool,
    cross_play: bool = False,
) -> Plan:
    games, seed = limits.GAMES.check("games", games), checked_seed(seed)
    named = sorted(_with_unique_labels(agents), key=lambda agent: agent.label)
    fewest, most = game.scoring.fewest_agents, limits.TOURNAMENT_AGENTS.most
    if not fewest <= len(named) <= most:
        raise InputError(f"a tournament takes {fewest} to {most} agents, not {len(named)}")
    if cross_play and fewest > 1:
        raise InputError(f"cross-play is for a cooperative game, and {game.label} is none")
    seated = (
        cross_play_seatings(game, len(named)) if cross_play else seatings(game, len(named), seed)
    )
    rounds = -(-games // len(seated))
    too_slow = 2 * rounds <= _POOLED_GAMES and len(seated) > _MOST_SMALL_UNITS
    pooled = (rounds < ENOUGH_DEALS or too_slow) and len(families(seated)) > 1
    most_at_once = min(games, _POOLED_GAMES) if pooled else min(rounds, UNIT_GAMES)
    _check_length(game, most_at_once)
    cache = AgentCache(game)
    if remove_luck:
        cache.solution(progress)  # solved here, so that workers find it cached
    named = [*map(cache.portable, named)]
    prints = [*map(cache.fingerprint, named)]
    descriptions, code = [one.description for one in prints], [one.code for one in prints]
    known_by = descriptions, code, [_attributes_digest(one.agent) for one in prints]
    luck, crossed = bool(remove_luck), bool(cross_play)
    return Plan(game, named, *known_by, seated, rounds, pooled, seed, luck, cache, crossed)


def _attributes_digest(agent: Agent) -> str:
    """All that tells two objects of one class apart, where their play cannot."""
    found: list[Any] = []
    for member, _ in chances_of(agent):
        if isinstance(member, TextAgent):
            found.append(model_digest(member) or ask_digest(member.ask))
        elif is_users(type(member)):
            held = sorted(getattr(member, "__dict__", {}).items())
            whole = (one for one in held if isinstance(one[1], int) and one[0][0] != "_")
            found += [ask_digest(getattr(member, "act", None)), *map(repr, whole)]
    return code_digest(found)[:16]


def _with_unique_labels(named: list[AgentSpec]) -> list[AgentSpec]:
    """An agent that is entered twice is numbered; two different specs may not share a label."""
    texts: dict[str, str] = {}
    for one in named:
        if one.text and (other := texts.setdefault(one.label, one.text)) != one.text:
            both = sorted([other, one.text])
            raise InputError(f"the label {one.label!r} is given to different agents: {both}")
    return distinctly_labelled(named)


def _check_length(game: Game, count: int) -> None:
    """Refuse at once where even a few random games show that a unit would be too long."""
    most = limits.UNIT_ACTIONS.most / count
    if game.max_length > most and mean_decisions(game) > most:
        raise games_too_long(game, count)
