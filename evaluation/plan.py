"""A tournament's plan: its agents in a canonical order, and its units of work."""

import hashlib
import uuid
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..agents.network import Network
from ..agents.specs import AgentsLike, Entrant, entrants, file_behind, load
from ..envs.errors import InputError, whole_number
from ..envs.game import Game
from .playing import UNIT_GAMES, unit_ranges
from .schedule import Seating, seatings

MAX_AGENTS = 64


class Unit(NamedTuple):
    seating: int  # an index into the plan's seatings
    deals: range


@dataclass(frozen=True)
class Plan:
    """Every seating plays deals 0 to `deals` - 1 of `seed`."""

    game: Game
    agents: list[Entrant]  # sorted by label; a file is already loaded, so it needs no shared disk
    descriptions: list[str]  # of the agents, so that a changed one is noticed on resuming
    seatings: list[Seating]
    deals: int
    seed: int
    remove_luck: bool
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # names it in workers' caches

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.agents]

    @property
    def games(self) -> int:
        return self.deals * len(self.seatings)

    def units(self) -> list[Unit]:
        """By deals first, so that all games on the same dice come together."""
        indices = range(len(self.seatings))
        return [Unit(seating, deals) for deals in unit_ranges(self.deals) for seating in indices]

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
        }


def make_plan(game: Game, agents: AgentsLike, games: int, seed: int, remove_luck: bool) -> Plan:
    games, seed = whole_number("games", games, 1), whole_number("seed", seed, 0)
    named = sorted(_with_unique_labels(entrants(agents)), key=lambda agent: agent.label)
    fewest = 1 if game.team_game else 2
    if not fewest <= len(named) <= MAX_AGENTS:
        raise InputError(f"a tournament takes {fewest} to {MAX_AGENTS} agents, not {len(named)}")
    loaded = [load(agent, game) for agent in named]
    descriptions = [_describe(*pair) for pair in zip(named, loaded, strict=True)]
    travelling = [
        Entrant(label, agent if file_behind(source) else source)
        for (label, source), agent in zip(named, loaded, strict=True)
    ]
    seated = seatings(game, len(named), seed)
    deals = -(-games // len(seated))
    return Plan(game, travelling, descriptions, seated, deals, seed, bool(remove_luck))


def _with_unique_labels(named: list[Entrant]) -> list[Entrant]:
    """An agent that is entered twice is numbered; two different specs may not share a label."""
    seen: Counter[str] = Counter()
    unique = []
    for label, source in named:
        specs = {other for name, other in named if name == label and isinstance(other, str)}
        if len(specs) > 1:
            raise InputError(f"the label {label!r} is given to different agents: {sorted(specs)}")
        seen[label] += 1
        unique.append(Entrant(label if seen[label] == 1 else f"{label} #{seen[label]}", source))
    return unique


def _describe(named: Entrant, agent: Any) -> str:
    if isinstance(agent, Network):
        weights = b"".join(np.ravel(part).tobytes() for layer in agent.layers for part in layer)
        return f"network {hashlib.sha256(weights).hexdigest()[:16]}, sample={agent.sample}"
    if isinstance(named.source, str):
        return named.source
    return f"object of {type(agent).__module__}.{type(agent).__qualname__}"
