"""The agents that have names: those for any game, and each registered game's own bots."""

import functools
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

from ..common.errors import InputError
from ..envs.engine.game import Game
from ..envs.traits.registration import REGISTERED
from .exact import ExactPolicy
from .interface import Agent, Random
from .networks.weights import load_weights
from .search import GuidedSearch, Search
from .solving import (
    MEMORY_LIMIT_GB,
    Deviations,
    Optimal,
    has_quick_expert,
    quick_solution,
    solve,
    solver_of,
)

_BOARDS_PLAYED = {
    "generalist": "for two players ('generalist-v2' does for more)",
    "generalist-v2": "on any board",
}


@dataclass(frozen=True)
class BuiltIn:
    make: Callable[..., Agent] | None  # a game's bot is made by its registration
    games: str
    summary: str
    is_ready: Callable[[Game], bool] = lambda game: True  # some must first solve it, for minutes
    is_steady: bool = True  # all its choices take about as long


def maker_of(name: str, game: Game) -> Callable[..., Any] | None:
    """What makes the agent of this name for this game. Raises if only other games have one."""
    if bot := game.registration.bots.get(name):
        maker: Callable[..., Any] = game.registration.imported(bot.make)
        return maker
    if name in _FOR_ANY_GAME:
        return _FOR_ANY_GAME[name].make
    if name in BUILT_IN:
        raise InputError(f"agent {name!r} plays {BUILT_IN[name].games}, not {game.label}")
    return None


def names_for(game: Game) -> list[str]:
    return [name for name in BUILT_IN if name in _FOR_ANY_GAME or name in game.registration.bots]


def _optimal(game: Game) -> Agent:
    return Optimal(solve(game))


def _named_by(option: Any, game: Game) -> Any:
    """As text, which is how `AgentSpec.parts` reads it."""
    return pkgutil.resolve_name("spellrace.agents.specs:load")(str(option), game)  # a layer up


def _responder(game: Game, to: str = "champion") -> Any:
    policies = [ExactPolicy(str(to), _named_by(to, game))] * game.num_players
    found = solver_of(game).best_responses(game, policies, MEMORY_LIMIT_GB, progress=True)
    return found.agent if isinstance(found, Deviations) else found


def _search(
    game: Game,
    simulations: int | None = None,
    guide: Any = None,
    deals: int | None = None,
    depth: int | None = None,
) -> Agent:
    if guide is None and (deals, depth) != (None, None):
        raise InputError("agent 'search': deals and depth need a guide, as in guide=champion-v2")
    if guide is None:
        return Search(game) if simulations is None else Search(game, simulations)
    if simulations is not None:
        raise InputError("agent 'search': with a guide it takes deals and depth, not simulations")
    return GuidedSearch(game, _named_by(guide, game), deals, depth)


def _shipped(name: str, game: Game, sample: bool = False, strict: bool = True) -> Any:
    """The weights named after the preset that the game fits, or else after the game."""
    registration, settings = game.registration, game.settings.plain()
    package, _, folder = (registration.champions or "").partition(":")
    presets = registration.presets.items()
    boards = [board for board, preset in presets if preset.settings.items() <= settings.items()]
    ending = ".safetensors" if name == "champion" else f".{name}.safetensors"
    files = [
        Path(str(resources.files(package)), folder, registration.versioned(board) + ending)
        for board in (*boards, game.name)
        if package
    ]
    if (file := next(filter(Path.exists, files), None)) is None:
        raise InputError(f"{game.name} has no {name}. `spellrace train` makes an agent for it")
    try:
        return load_weights(file, game, sample, strict)
    except InputError as error:
        cause = str(error).removeprefix(f"{file}: ")
        where = _BOARDS_PLAYED.get(name, "at its default settings")
        raise InputError(
            f"{name!r} plays {file.name.removesuffix(ending)} {where}; {cause}. "
            "`spellrace train` makes an agent for any others"
        ) from None


CHAMPIONS = ("champion-v2", "champion")  # the strongest first
GENERALISTS, EXPERT = ("generalist-v2", "generalist"), "expert"  # likewise
_FOR_ANY_GAME = {
    "random": BuiltIn(Random, "all", "a uniform legal action"),
    "search": BuiltIn(
        _search,
        "games that can be imagined",
        "Monte Carlo search; simulations=1000. With guide=AGENT, search by that agent's critic",
        is_steady=False,
    ),
    "optimal": BuiltIn(
        _optimal,
        "games that `solve` takes",
        "perfect play",
        lambda game: bool(quick_solution(game)),
    ),
    "responder": BuiltIn(
        _responder,
        "games that `exploit` takes",
        "the response that `exploit` finds; to=champion",
        lambda game: False,
    ),
    "champion": BuiltIn(
        functools.partial(_shipped, "champion"),
        "default settings",
        "a network trained by PPO; sample=false",
    ),
    "champion-v2": BuiltIn(
        functools.partial(_shipped, "champion-v2"),
        "alfea and spellbook, default settings",
        "the strongest shipped network, trained by looking ahead; sample=false",
    ),
    "generalist": BuiltIn(
        functools.partial(_shipped, "generalist"),
        "alfea and two-player spellbook, any board",
        "a network trained on many boards; sample=false",
    ),
    "generalist-v2": BuiltIn(
        functools.partial(_shipped, "generalist-v2"),
        "spellbook for two to five, any board",
        "a stronger one, for any number of wizards; sample=false",
    ),
}


class _Named(Mapping[str, BuiltIn]):
    """It follows the registrations, so a game that is added brings its bots."""

    def __getitem__(self, name: str) -> BuiltIn:
        if name in _FOR_ANY_GAME:
            return _FOR_ANY_GAME[name]
        owners = [one for one in REGISTERED.values() if name in one.bots]
        if not owners:
            raise KeyError(name)
        games = ", ".join(one.versioned(one.name) for one in owners)
        bot = BuiltIn(None, games, owners[0].bots[name].summary)
        return replace(bot, is_ready=has_quick_expert) if name == EXPERT else bot

    def __iter__(self) -> Iterator[str]:
        bots = (name for one in REGISTERED.values() for name in one.bots)
        return iter(dict.fromkeys(["random", *bots, *_FOR_ANY_GAME]))

    def __len__(self) -> int:
        return sum(1 for _ in self)


BUILT_IN = _Named()
