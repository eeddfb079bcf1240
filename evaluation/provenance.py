"""The learning behind an agent: how many steps, whom it met and where."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..agents.built_in import BUILT_IN
from ..agents.networks import run_files, weights
from ..agents.networks.base import BaseNetwork
from ..agents.population import Population, members_of, shares_of
from ..agents.search import GuidedSearch
from ..agents.specs import (
    AgentLike,
    file_behind,
    guide_behind,
    load,
    population_behind,
    split_options,
)
from ..common.errors import InputError
from ..envs.boards import Boards, BoardsLike, held_out_as
from ..envs.engine.game import Game


class Provenance(NamedTuple):
    steps: int = 0  # its own and those of all that it started from, as far as they are known
    complete: bool = True  # whether they are all known
    population_steps: int = 0
    met: frozenset[str] = frozenset()  # the marks of agents and boards in its past, however far
    branched_steps: int = 0  # only tried, by looking ahead

    def among(self, others: Iterable["Provenance"]) -> "Provenance":
        return self._replace(met=self.met.union(*(other.met for other in others)))

    def on_boards(self, game: Game, boards: BoardsLike = ()) -> "Provenance":
        """With the marks of any held-out boards that it learns on. No generator draws one."""
        played = Boards(game, boards).listed if boards else [game]
        return self._replace(met=self.met.union(*map(held_out_as, played)))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"met": sorted(self.met)}

    @classmethod
    def from_dict(cls, stored: Any) -> "Provenance":
        """What a file says. If that is damaged, nothing is known."""
        match stored:
            case {
                "steps": int(steps),
                "complete": bool(complete),
                "population_steps": int(population_steps),
                "met": list(met),
            } if min(steps, population_steps) >= 0:
                branched = _count(stored, "branched_steps")
                return cls(steps, complete, population_steps, frozenset(map(str, met)), branched)
        return UNKNOWN


UNKNOWN = Provenance(complete=False)


def provenance_of(game: Game, source: AgentLike, agent: Any) -> Provenance:
    """Of the agent that was loaded from `source`.

    A population has that of its costliest member, among those that can be drawn.
    """
    if isinstance(agent, GuidedSearch):
        return provenance_of(game, guide_behind(source), agent.guide)
    members, path = members_of(agent), file_behind(source)
    files = run_files.weight_files(path) if path and run_files.names_weights(str(path)) else []
    population, chances, found = population_behind(source), shares_of(agent), []
    for at, member in enumerate(members):
        if chances and not chances[at]:
            continue
        if population or isinstance(member, Population | GuidedSearch):
            found.append(
                provenance_of(game, population.members[at] if population else source, member)
            )
            continue
        if isinstance(member, BaseNetwork):
            origin = weights.stated_origin(member)
            own = _of_origin(game, origin, steps_of_run(files[at], origin) if files else 0)
        else:
            own = Provenance() if _is_built_in(source) else UNKNOWN
        found.append(own._replace(met=own.met | marks(member)))
    return Provenance(
        max(one.steps for one in found),
        all(one.complete for one in found),
        max(one.population_steps for one in found),
        branched_steps=max(one.branched_steps for one in found),
    ).among(found)


def marks(agent: Any) -> frozenset[str]:
    """What shows it as a partner under any name: its weights, or else its class and its bases."""
    if digest := weights.weights_digest(agent):
        return frozenset([digest])
    return frozenset(map(class_mark, type(agent).__mro__[:-1]))


def class_mark(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}.{kind.__qualname__}"  # a module may move


def steps_of_run(file: Path, origin: Mapping[str, Any]) -> int:
    """The best weights were chosen from a whole run, so all its steps lie behind them."""
    if file.name != run_files.BEST_WEIGHTS:
        return max(_count(origin, "steps"), _count(origin, "run_steps"))
    if (last := file.with_name(run_files.LAST_WEIGHTS)).exists():
        header, _ = weights.read_weights(last)  # read whole, so that its checksum is checked
        return _count(header.get("origin"), "steps")
    return _count(origin, "run_steps") or _count(origin.get("training"), "steps")


def is_named_by_step(file: Path, origin: Mapping[str, Any]) -> bool:
    """Whether it is a `RUN@STEPS`, or was exported from one, and so is meant to be early."""
    return file.parent.name == run_files.KEPT or origin.get("named_by_step") is True


def from_settings(game: Game, training: Any) -> Provenance:
    """What a run stands on, if it recorded only its settings, as those of early releases did.

    A file may not make us open others, so only a built-in start is followed up.
    """
    if not isinstance(training, Mapping):
        return Provenance()
    start, others, found = training.get("start_from"), training.get("others"), Provenance()
    if start:
        found = UNKNOWN
        if _is_built_in(start) and not any(map(_names_an_agent, split_options(start)[1].values())):
            with contextlib.suppress(InputError):
                found = provenance_of(game, start, load(start, game))
    named = frozenset(map(str, others)) if isinstance(others, list) else frozenset()
    return found._replace(met=found.met | named)


def _of_origin(game: Game, origin: Mapping[str, Any], run_steps: int) -> Provenance:
    if "behind" in origin and not origin.get("altered"):  # as `export` has summed it up
        return Provenance.from_dict(origin["behind"])
    training = origin.get("training")
    stated = origin.get("before")
    before = Provenance.from_dict(stated) if stated else from_settings(game, training)
    population = _count(training, "population") * _count(training, "population_steps")
    return Provenance(
        before.steps + max(_count(origin, "steps"), _count(origin, "run_steps"), run_steps),
        before.complete and isinstance(origin.get("steps"), int) and not origin.get("altered"),
        before.population_steps + population,
        before.met,
        before.branched_steps + _count(origin, "branched_steps"),
    )


def _count(stored: Any, name: str) -> int:
    value = stored.get(name) if isinstance(stored, Mapping) else None
    return max(value, 0) if isinstance(value, int) else 0


def _is_built_in(source: AgentLike) -> bool:
    return isinstance(source, str) and split_options(source)[0] in BUILT_IN


def _names_an_agent(value: Any) -> bool:
    return isinstance(value, str) and (":" in value or run_files.names_weights(value))
