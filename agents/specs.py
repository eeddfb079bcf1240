"""Agents as users name them, parsed once into specs that load them and travel to workers."""

import copy
import functools
import hashlib
import itertools
import json
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from ..common import limits
from ..common.errors import InputError, brief, errors_in, suggest
from ..common.fingerprints import source_digest
from ..common.reading import as_text
from ..envs.engine import registry
from ..envs.engine.game import Game
from .built_in import BUILT_IN, maker_of, names_for
from .interface import Agent
from .networks.run_files import names_weights, weight_files
from .networks.weights import load_weights, weights_digest
from .objects import agent_from, moved_to, plays
from .player import LabelledAgent
from .population import Population, as_one, chances_of, checked_weights, is_weight, members_of
from .search.guided import guide_of
from .spec_text import (
    POPULATION,
    check_options,
    has_broken_options,
    import_factory,
    names_factory,
    spec_of,
    split_label,
    split_options,
)

AgentLike: TypeAlias = object  # a spec, a path, or an object with `act` or `act_with_memory`
AgentsLike: TypeAlias = object  # one of those, several, `{label: agent}` or `{agent: weight}`

_A_POPULATION = f"{POPULATION}:of=[greedy,random]"


@dataclass(frozen=True, eq=False)
class AgentSpec(ABC):
    """A kind of agent is a subclass with `make`, and a line in `parse_spec`."""

    label: str
    text: str = ""  # `what[:option=value,...]`, as it was written. An object has none
    what: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    held: object = None  # what it loads as, with nothing read or made again

    @abstractmethod
    def make(self, game: Game) -> object: ...

    def digests(self) -> Iterable[str]:
        """Of the files that it names, for the fingerprint of an agent that has it as a part."""
        return ()

    @functools.cached_property
    def parts(self) -> Sequence["AgentSpec"]:
        """The agents that it may be made from, as in `responder:to=runs/mine`."""
        found = []
        for value in self.options.values():
            with suppress(InputError):  # it only looks like a spec
                found += [] if isinstance(value, int | float) else [parse_agent(str(value))]
        return found

    def all_parts(self) -> Iterator["AgentSpec"]:
        """However deep, each before its own parts."""
        waiting = list(self.parts)
        while waiting:
            yield (part := waiting.pop(0))
            waiting[:0] = part.parts

    def load(self, game: Game) -> Agent:
        if self.held is not None:
            return agent_from(moved_to(game, self.held), game)
        try:
            return agent_from(self.make(game), game, self.what)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"agent {self.what!r} could not be made: {error!r}") from error

    def labelled(self, game: Game) -> LabelledAgent:
        return LabelledAgent(self.label, self.load(game))

    def holding(self, loaded: Agent) -> Self:
        """Ready for any worker and any board: networks go along, and code is made anew there."""
        return replace(self, held=loaded) if weights_digest(guide_of(loaded)) else self

    def on_board(self, board: Game) -> LabelledAgent:
        """Loaded for one of many boards. An object that would misread it is refused."""
        with errors_in(f"{self.label} cannot play all the boards"):
            agent = self.load(board)
        for one, _ in chances_of(agent):
            made_for = getattr(one, "game", None)
            if isinstance(made_for, Game) and made_for != board and not hasattr(one, "for_board"):
                raise InputError(
                    f"{self.label} was made for one board. For many, name it by its spec, such as "
                    "module:factory, or give it a method `for_board(game)`"
                )
        return LabelledAgent(self.label, agent)

    def _call(self, maker: Callable[..., object], game: Game) -> object:
        check_options(f"agent {self.what!r}", maker, self.options)
        return maker(game, **copy.deepcopy(self.options))


class ObjectSpec(AgentSpec):
    def make(self, game: Game) -> object:
        return self.held


class BuiltInSpec(AgentSpec):
    """Any name that is of no other kind, as only the game knows all its bots."""

    def make(self, game: Game) -> object:
        if maker := maker_of(self.what, game):
            return self._call(maker, game)
        raise _unknown(self.what, game)


class WeightsSpec(AgentSpec):
    """A weights file, a run, `RUN@STEPS` or a folder of seeds."""

    @property
    def path(self) -> Path:
        return Path(self.what).expanduser()

    def make(self, game: Game) -> object:
        def from_files(game: Game, sample: bool | None = None, strict: bool = True) -> object:
            return as_one(
                [load_weights(one, game, sample, strict) for one in weight_files(self.what)]
            )

        return self._call(from_files, game)

    def digests(self) -> Iterator[str]:
        with suppress(InputError, OSError):  # a folder that is no run
            for file in filter(Path.is_file, weight_files(self.what)):
                with file.open("rb") as opened:
                    yield hashlib.file_digest(opened, "sha256").hexdigest()


class FactorySpec(AgentSpec):
    """`module:factory`. Loading it imports the user's code."""

    def make(self, game: Game) -> object:
        if self.what.partition(":")[0] in names_for(game):
            raise _unknown(self.what, game)
        return self._call(import_factory(self.what), game)

    def digests(self) -> Iterator[str]:
        if module := sys.modules.get(self.what.partition(":")[0]):
            yield source_digest([module])


@dataclass(frozen=True, eq=False)
class PopulationSpec(AgentSpec):
    """`population:of=[A,B],weights=[3,1]`, or `{A: 3, B: 1}`."""

    members: Sequence[AgentSpec] = ()
    weights: Sequence[float] = ()

    @functools.cached_property
    def parts(self) -> Sequence[AgentSpec]:
        return self.members

    def make(self, game: Game) -> object:
        return Population([member.load(game) for member in self.members], self.weights)

    def holding(self, loaded: Agent) -> Self:
        pairs = zip(self.members, members_of(loaded), strict=True)
        return replace(self, members=[member.holding(agent) for member, agent in pairs])


def load(agent: AgentLike, game: registry.GameLike, **settings: Any) -> Agent:
    """Make an agent from its spec.

    Args:
        agent: `[label=]what[:option=value,...]`, where `what` is a built-in name, else a weights
            file, a run folder, `RUN@STEPS` or a folder of seeds, else `module:factory`. A path or
            an agent itself will do too. `population:of=[A,B],weights=[3,1]` and `{A: 3, B: 1}`
            make a `Population`.
        game: The game that it is to play: a name, a preset, a board file or a `Game`.
        **settings: Game settings to change.

    Raises:
        InputError: If the spec is unknown, an option is wrong, or the agent cannot play this game.

    Examples:
        >>> agents.load("search:simulations=50", "spellbook").simulations
        50
    """
    return parse_agent(agent).load(registry.load(game, **settings))


def can_play(spec: AgentSpec, game: Game) -> bool:
    with suppress(InputError):
        return spec.load(game) is not None
    return False


def parse_spec(text: str, label: str = "") -> AgentSpec:
    """Of text that has no label in it. It is its own label by default."""
    what, options = split_options(text)
    named = label or text, text, what, options
    if what == POPULATION:
        check_options(f"agent {what!r}", lambda game, of, weights: None, options)
        if not (isinstance(names := options.get("of"), list) and names):
            raise InputError(f"agent {what!r} needs a list of members, as in {_A_POPULATION}")
        checked_weights(weights := options.get("weights", [1] * len(names)), len(names))
        return PopulationSpec(*named, members=parse_agents(map(str, names)), weights=weights)
    if what not in BUILT_IN and names_weights(what):
        return WeightsSpec(*named)
    return FactorySpec(*named) if names_factory(what) else BuiltInSpec(*named)


def parse_agent(agent: AgentLike) -> AgentSpec:
    if isinstance(agent, AgentSpec):
        return agent
    if isinstance(agent, LabelledAgent):
        return ObjectSpec(agent.label, held=agent.agent)
    if isinstance(agent, os.PathLike):
        return parse_spec(spec_of(agent), _label(os.fspath(agent)))
    if isinstance(agent, str):
        label, text = split_label(_checked_length(agent))
        return parse_spec(text, _label(label))
    if isinstance(agent, Mapping) and not plays(agent) and any(map(is_weight, agent.values())):
        return _weighted(agent)
    return ObjectSpec(_label(getattr(agent, "name", type(agent).__name__)), held=agent)


def parse_agents(agents: AgentsLike) -> list[AgentSpec]:
    specs = list(itertools.islice(_each_spec(agents, 0), limits.AGENTS.most + 1))
    if len(specs) > limits.AGENTS.most:
        raise InputError(f"more agents are named than the limit of {limits.AGENTS.most:,}")
    return specs


def parse_only_agent(agents: AgentsLike, refusal: str) -> AgentSpec:
    """`refusal` begins the error, as in "grade takes"."""
    if len(specs := parse_agents(agents)) != 1:
        raise InputError(f"{refusal} one agent, not {len(specs)}")
    return specs[0]


def distinctly_labelled(
    specs: Sequence[AgentSpec], reserved: Iterable[str] = ()
) -> list[AgentSpec]:
    """A label that is used again, or `reserved`, gets the first number that leaves it unique."""
    given, used, unique = {spec.label for spec in specs}, set(reserved), []
    for spec in specs:
        if (label := spec.label) in used:
            numbered = (f"{label} #{number}" for number in itertools.count(2))
            label = next(name for name in numbered if name not in used and name not in given)
        used.add(label)
        unique.append(replace(spec, label=label))
    return unique


def _each_spec(agents: AgentsLike, depth: int) -> Iterator[AgentSpec]:
    if isinstance(agents, str | LabelledAgent) or not isinstance(agents, Iterable) or plays(agents):
        yield parse_agent(agents)
    elif isinstance(agents, Mapping):
        if any(map(is_weight, agents.values())):
            yield _weighted(agents)
        else:
            yield from (replace(parse_agent(one), label=_label(key)) for key, one in agents.items())
    elif depth > limits.NESTING.most:
        raise InputError(f"agents are nested deeper than the limit of {limits.NESTING.most} lists")
    else:
        for agent in agents:
            yield from _each_spec(agent, depth + 1)


def _weighted(weights: Mapping[AgentLike, float]) -> AgentSpec:
    """With a text if it can have one, so that a run's files name it in full."""
    members, text = [*map(parse_agent, weights)], ""
    checked_weights(weights.values(), len(members))
    numbers = [float(weight) for weight in weights.values()]
    if all(texts := [member.text for member in members]):
        text = f"{POPULATION}:of={json.dumps(texts, ensure_ascii=False)},weights={numbers}"
    return PopulationSpec(POPULATION, _checked_length(text), members=members, weights=numbers)


def _label(label: object) -> str:
    return as_text(_checked_length(str(label)))


def _checked_length(text: str) -> str:
    if len(text) > limits.SPEC.most:
        raise InputError(f"{brief(text)} is longer than the limit of {limits.SPEC.most:,}")
    return text


def _unknown(what: str, game: Game) -> InputError:
    (name, _, rest), known = what.partition(":"), names_for(game)
    if has_broken_options(what):
        cause = (
            "options are written option=value, with commas between them. A value that holds a "
            'comma must be a list, a table or in quotes: [1,2], {a=1,b=2} or "a,b"'
        )
    elif name in known:
        cause = f"options are written {name}:option=value, not {rest!r}"
    elif name == POPULATION:
        cause = f"list its members, as in {_A_POPULATION}"
    elif os.sep in what or Path(what).suffix:
        cause = "no such weights file or run folder"
    else:
        others = "a weights file, a run folder or module:factory"
        return InputError(f"unknown agent {what!r}; {suggest(what, known)}, {others}")
    return InputError(f"agent {what!r}: {cause}")
