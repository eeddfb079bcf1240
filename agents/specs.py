"""Turning `[label=]what[:option=value,...]` into an agent."""

import copy
import importlib
import inspect
import itertools
import json
import operator
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..common import limits
from ..common.errors import InputError, brief, suggest
from ..common.files import PathLike
from ..common.reading import as_text, parse_value
from ..envs.engine import registry
from ..envs.engine.game import Game
from .built_in import BUILT_IN, maker_of, names_for
from .interface import Agent, can_act, has_memory
from .networks.run_files import names_weights, weight_files
from .networks.weights import load_weights, weights_digest
from .population import Population, as_one, chances_of, checked_weights, is_weight
from .search.guided import guide_of

AgentLike = Any  # a spec, a path, or an object with `act` or `act_with_memory`
AgentsLike = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike] | Mapping[Any, float]

_POPULATION = "population"
_FIRST_OPTION, _LATER_OPTION = re.compile(r":\w+="), re.compile(r"\s*\w+=")
# Quoted text where a value may begin, an opening bracket with any "=" before it, and other marks.
_MARK = re.compile(
    r"""(?<=[=\[{,])\s*(?:"(?:\\.|[^\\"])*"|'[^']*')"""
    r"|(?P<opening>(?:=\s*)?[\[{])|(?P<closing>[\]}])|,"
)
_FACTORY = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


class Entrant(NamedTuple):
    """An agent as the user named it, not yet loaded."""

    label: str
    source: AgentLike  # a spec with no label, or the object itself


@dataclass(frozen=True)
class PopulationSpec:
    """A population whose members are not yet loaded."""

    members: list[AgentLike]
    weights: list[float]


class Carried(str):
    """A spec with the agent that it named, which `load` gives back on any machine and any board."""

    agent: Any
    file: Path | None


def carried(named: Entrant, game: Game) -> Entrant:
    """Ready to be sent to a worker, which may lack the files that it names."""
    if population_behind(named.source):
        return _with_each_member(carried, named, game)
    needs_files = file_behind(guide_behind(named.source) or named.source)
    return with_weights(named, game) if needs_files else named


def with_weights(named: Entrant, game: Game) -> Entrant:
    """A network's spec takes the network along. Any other agent is still made anew from its own."""
    if population_behind(named.source):
        return _with_each_member(with_weights, named, game)
    agent, file = load(named, game), file_behind(named.source)
    if not (isinstance(named.source, str) and (file or weights_digest(guide_of(agent)))):
        return named
    spec = Carried(named.source)
    spec.agent, spec.file = agent, file
    return Entrant(named.label, spec)


def _with_each_member(
    prepare: Callable[[Entrant, Game], Entrant], named: Entrant, game: Game
) -> Entrant:
    population = population_behind(named.source)
    assert population is not None
    members = [prepare(Entrant(named.label, one), game).source for one in population.members]
    if not isinstance(named.source, str):
        return Entrant(named.label, PopulationSpec(members, population.weights))
    spec = Carried(named.source)
    spec.agent, spec.file = PopulationSpec(members, population.weights), None
    return Entrant(named.label, spec)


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
    source, game = entrant(agent).source, registry.load(game, **settings) if settings else game
    if population := population_behind(source):
        members = [load(Entrant("", member), game) for member in population.members]
        return _checked(Population(members, population.weights), _POPULATION, game)
    if isinstance(source, Carried):
        return _checked(_moved(source.agent, game), source, game)
    if not isinstance(source, str):
        return _checked(_moved(source, game), brief(source), game)
    what, options = split_options(source)
    loaded = registry.load(game)
    maker = maker_of(what, loaded) or _maker(what, loaded)
    if options:
        check_options(f"agent {what!r}", maker, options)
    if guide := guide_behind(source):
        options["guide"] = load(guide, loaded)
    try:
        return _checked(maker(loaded, **options), what, loaded)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"agent {what!r} could not be made: {error!r}") from error


def for_any_board(named: Entrant, loaded: Any) -> Entrant:
    """For `on_board`: networks as they were loaded, and the rest as they were named."""
    if population := population_behind(named.source):
        pairs = zip(population.members, loaded.members, strict=True)
        members = [for_any_board(Entrant("", source), one).source for source, one in pairs]
        return Entrant(named.label, PopulationSpec(members, population.weights))
    return Entrant(named.label, loaded) if weights_digest(guide_of(loaded)) else named


def on_board(named: Entrant, board: Game) -> Entrant:
    """Loaded for one of many boards. An object that would misread it is refused."""
    try:
        agent = load(named, board)
    except InputError as error:
        raise InputError(f"{named.label} cannot play all the boards: {error}") from None
    for member, _ in chances_of(agent):
        made_for = getattr(member, "game", None)
        if isinstance(made_for, Game) and made_for != board and not hasattr(member, "for_board"):
            raise InputError(
                f"{named.label} was made for one board. For many, name it by its spec, such as "
                "module:factory, or give it a method `for_board(game)`"
            )
    return Entrant(named.label, agent)


def _moved(agent: Any, game: registry.GameLike) -> Any:
    """An object that has `for_board` is asked for its like on these settings."""
    if isinstance(agent, Population):
        members = [_moved(member, game) for member in agent.members]
        if any(map(operator.is_not, members, agent.members)):
            agent = copy.copy(agent)
            agent.members = members
    elif callable(getattr(agent, "for_board", None)) and not isinstance(agent, type):
        board, own = registry.load(game), getattr(agent, "game", None)
        if own is not board and own != board and getattr(own, "name", board.name) == board.name:
            return agent.for_board(board)
    return agent


def entrant(agent: AgentLike) -> Entrant:
    if isinstance(agent, Entrant):
        return agent
    if isinstance(agent, os.PathLike):
        return _labelled(os.fspath(agent), spec_of(agent))
    if _gives_weights(agent):
        return _weighted(agent)
    if not isinstance(agent, str):
        return _labelled(getattr(agent, "name", type(agent).__name__), agent)
    return _labelled(*_split_label(_checked_length(agent)))


def _gives_weights(agents: Any) -> bool:
    """Whether it is `{agent: weight}`, and not `{label: agent}`."""
    is_table = isinstance(agents, Mapping) and not _plays(agents)
    return is_table and any(map(is_weight, agents.values()))


def _weighted(weights: Mapping[AgentLike, float]) -> Entrant:
    """As a spec if it can be, so that a run's files name it in full."""
    members = [entrant(member).source for member in weights]
    checked_weights(weights.values(), len(members))
    numbers = [float(weight) for weight in weights.values()]
    if not all(isinstance(member, str) for member in members):
        return Entrant(_POPULATION, PopulationSpec(members, numbers))
    quoted = json.dumps(members, ensure_ascii=False)
    return Entrant(_POPULATION, _checked_length(f"{_POPULATION}:of={quoted},weights={numbers}"))


def spec_of(path: PathLike) -> str:
    """A run in a folder called `champion` must not be taken for the built-in agent."""
    text = os.fspath(path)
    return f".{os.sep}{text}" if text in (*BUILT_IN, _POPULATION) else text


def _labelled(label: object, source: AgentLike) -> Entrant:
    return Entrant(as_text(_checked_length(str(label))), source)


def _checked_length(text: str) -> str:
    if len(text) > limits.SPEC.most:
        raise InputError(f"{brief(text)} is longer than the limit of {limits.SPEC.most:,}")
    return text


def _split_label(agent: str) -> Entrant:
    # Labels and paths may hold "=" too, so take the first split that leaves something known.
    unlabelled = Entrant(agent, agent)
    splits = [
        Entrant(agent[: at.start()], agent[at.end() :]) for at in re.finditer("(?<=.)=", agent)
    ]
    for candidate in (unlabelled, *splits):
        what, _ = _split_at_options(candidate.source)
        if _is_known(what):
            return candidate
    labelled = "=" in _split_at_options(agent)[0][1:] and not _has_broken_options(agent)
    return splits[0] if labelled else unlabelled


def _is_known(what: str) -> bool:
    named = what in BUILT_IN or what == _POPULATION
    return named or names_weights(what) or bool(_FACTORY.fullmatch(what))


def _has_broken_options(spec: str) -> bool:
    """For a spec that did not split: whether it names an agent before its first option."""
    first = _FIRST_OPTION.search(spec)
    return first is not None and _is_known(spec[: first.start()])


def entrants(agents: AgentsLike) -> list[Entrant]:
    """One agent, several, or `{label: agent}`, as a list."""
    named = list(itertools.islice(_each_entrant(agents, 0), limits.AGENTS.most + 1))
    if len(named) > limits.AGENTS.most:
        raise InputError(f"more agents are named than the limit of {limits.AGENTS.most:,}")
    return named


def _each_entrant(agents: AgentsLike, depth: int) -> Iterator[Entrant]:
    if _gives_weights(agents):
        yield entrant(agents)
    elif isinstance(agents, Mapping) and not _plays(agents):
        yield from (_labelled(label, entrant(agent).source) for label, agent in agents.items())
    elif isinstance(agents, str | Entrant) or not isinstance(agents, Iterable) or _plays(agents):
        yield entrant(agents)
    elif depth > limits.NESTING.most:
        raise InputError(f"agents are nested deeper than the limit of {limits.NESTING.most} lists")
    else:
        for agent in agents:
            yield from _each_entrant(agent, depth + 1)


def distinctly_labelled(named: Sequence[Entrant], reserved: Iterable[str] = ()) -> list[Entrant]:
    """A label that is used again, or `reserved`, gets the first number that leaves it unique."""
    given, used, unique = {label for label, _ in named}, set(reserved), []
    for label, source in named:
        if label in used:
            numbered = (f"{label} #{number}" for number in itertools.count(2))
            label = next(name for name in numbered if name not in used and name not in given)
        used.add(label)
        unique.append(Entrant(label, source))
    return unique


def names_factory(source: AgentLike) -> bool:
    """Whether loading it would import the user's code."""
    what = _split_at_options(source)[0] if isinstance(source, str) else ""
    return bool(_FACTORY.fullmatch(what)) and not names_weights(what)


def factory_behind(source: AgentLike) -> Callable[..., Any] | None:
    """The user's function or class that a spec names, if it names one."""
    if not names_factory(source):
        return None
    return import_factory(*_split_at_options(source)[0].split(":"))


def file_behind(source: AgentLike) -> Path | None:
    """The weights file or run folder that a spec names, if it names one."""
    if isinstance(source, Carried):
        return source.file
    what = _split_at_options(source)[0] if isinstance(source, str) else ""
    is_a_file = what not in BUILT_IN and names_weights(what) and not population_behind(source)
    return Path(what).expanduser() if is_a_file else None


def population_behind(source: AgentLike) -> PopulationSpec | None:
    """The members and weights, if it is `population:of=[...]` or came from `{agent: weight}`."""
    if isinstance(source, Carried):
        source = source.agent
    if not isinstance(source, str) or _split_at_options(source)[0] != _POPULATION:
        return source if isinstance(source, PopulationSpec) else None
    options = split_options(source)[1]
    check_options(f"agent {_POPULATION!r}", lambda game, of, weights: None, options)
    if not (isinstance(names := options.get("of"), list) and names):
        raise InputError(
            f"agent {_POPULATION!r} needs a list of members, as in {_POPULATION}:of=[greedy,random]"
        )
    checked_weights(weights := options.get("weights", [1] * len(names)), len(names))
    return PopulationSpec([member.source for member in entrants(map(str, names))], weights)


def guide_behind(source: AgentLike) -> str | None:
    """The spec of the agent that guides a `search`, if this spec names one."""
    what, options = split_options(source) if isinstance(source, str) else ("", {})
    return str(options["guide"]) if what == "search" and "guide" in options else None


def options_of(source: str) -> str:
    """The end of a spec from the colon on, if it has options."""
    return source.removeprefix(_split_at_options(source)[0])


def _split_at_options(spec: str) -> tuple[str, str]:
    """The options begin at the first colon after which every part is `name=value`."""
    if ":" not in spec or names_weights(spec):
        return spec, ""
    *earlier, last = _split_at_commas(spec)
    while earlier and _LATER_OPTION.match(last):
        last = earlier.pop()
    found = _FIRST_OPTION.search(spec, sum(len(part) + 1 for part in earlier))
    return (spec, "") if found is None else (spec[: found.start()], spec[found.start() + 1 :])


def _split_at_commas(text: str) -> list[str]:
    """A value that is a list, a table or quoted text keeps its commas."""
    if "," not in text:
        return [text]
    parts, start, depth = [], 0, 0
    for mark in _MARK.finditer(text):
        if mark["opening"] and (depth or mark[0].startswith("=")):
            depth += 1
        elif mark["closing"] and depth:
            depth -= 1
        elif mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return text.split(",") if depth else [*parts, text[start:]]


def split_options(spec: str) -> tuple[str, dict[str, Any]]:
    """What a spec names, and its options by name."""
    what, options = _split_at_options(spec)
    pairs = [option.split("=", 1) for option in _split_at_commas(options) if options]
    return what, {name.strip(): parse_value(value) for name, value in pairs}


def _maker(what: str, game: Game) -> Callable[..., Any]:
    if names_weights(what):

        def from_file(game: Game, sample: bool | None = None, strict: bool = True) -> Any:
            return as_one([load_weights(file, game, sample, strict) for file in weight_files(what)])

        return from_file
    if _has_broken_options(what):
        raise InputError(
            f"agent {what!r}: options are written option=value, with commas between them. A value "
            'that holds a comma must be a list, a table or in quotes: [1,2], {a=1,b=2} or "a,b"'
        )
    name, _, rest = what.partition(":")
    known = names_for(game)
    if name in known:
        raise InputError(f"agent {what!r}: options are written {name}:option=value, not {rest!r}")
    if _FACTORY.fullmatch(what):
        return import_factory(name, rest)
    if name == _POPULATION:
        raise InputError(f"agent {what!r}: list its members, as in {name}:of=[greedy,random]")
    if os.sep in what or Path(what).suffix:
        raise InputError(f"agent {what!r}: no such weights file or run folder")
    raise InputError(
        f"unknown agent {what!r}; {suggest(what, known)}, a weights file, a run folder "
        "or module:factory"
    )


def import_factory(module: str, attribute: str, role: str = "agent") -> Callable[..., Any]:
    if str(Path.cwd()) not in sys.path:  # as `python -m` would have it; a command does not
        sys.path.append(str(Path.cwd()))
    try:
        factory: Any = importlib.import_module(module)
        for name in attribute.split("."):
            factory = getattr(factory, name)
    except Exception as error:
        cause = repr(error) + ". Leave out the .py" * module.endswith(".py")
        raise InputError(f"{role} '{module}:{attribute}' cannot be imported: {cause}") from error
    if not callable(factory):
        raise InputError(f"{role} '{module}:{attribute}' is no factory: it cannot be called")
    return factory  # type: ignore[no-any-return]


def check_options(subject: str, maker: Callable[..., Any], options: dict[str, Any]) -> None:
    """Refuse options that `maker` does not take after its first argument."""
    try:
        parameters = dict(list(inspect.signature(maker).parameters.items())[1:])
    except (TypeError, ValueError):  # it does not say what it takes
        return
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for name, value in options.items():
        if name not in parameters:
            allowed = suggest(name, parameters) if parameters else "it takes none"
            nested = any(map(_FIRST_OPTION.search, map(str, options.values())))
            cure = ". Put quotes around an option's agent that has options of its own" * nested
            raise InputError(f"{subject} has no option {name!r}; {allowed}{cure}")
        if isinstance(parameters[name].default, bool) and not isinstance(value, bool):
            raise InputError(f"{subject}: {name} must be true or false, not {brief(value)}")


def _plays(agent: Any) -> bool:
    """Such an object is one agent, even if it can be iterated over, as `nn.Sequential` can."""
    # A configuration's keys are attributes too, so merely having `act` says nothing.
    methods = (getattr(agent, name, None) for name in ("act", "act_with_memory"))
    return any(map(callable, methods)) or _is_torchs(agent)


def _is_torchs(agent: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(agent, torch.nn.Module)


def _chooses(act: Any) -> bool:
    """A module's `act` is often its activation, which needs only one argument."""
    try:
        parameters = inspect.signature(act).parameters.values()
    except (TypeError, ValueError):  # absent, or built into torch
        return False
    needed = [one for one in parameters if one.default is one.empty]
    return not _is_torchs(act) and (inspect.ismethod(act) or len(needed) > 1)


def _is_openspiels(agent: Any) -> bool:
    packages = {kind.__module__.partition(".")[0] for kind in type(agent).__mro__}
    playing = hasattr(agent, "action_probabilities") or hasattr(agent, "step")
    return playing and not hasattr(agent, "act") and bool(packages & {"open_spiel", "pyspiel"})


def _checked(agent: Any, name: str, game: registry.GameLike) -> Agent:
    if _is_torchs(agent) and not (has_memory(agent) or _chooses(getattr(agent, "act", None))):
        agent = pkgutil.resolve_name("spellrace.training:torch_agent")(agent, game)  # a layer up
    elif _is_openspiels(agent):
        from .openspiel import as_agent

        agent = as_agent(agent, registry.load(game))
    if isinstance(agent, type) or not can_act(agent):
        raise InputError(f"{name} is no agent: it must be an object with act or act_with_memory")
    return agent  # type: ignore[no-any-return]
