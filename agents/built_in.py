"""The agents that have names."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ..common.errors import InputError
from ..envs.engine.game import Game
from .interface import Agent, Random
from .networks.weights import load_weights

CHAMPIONS = Path(__file__).parent / "networks" / "champions"
_CHAMPION_GAMES = "four-player alfea and two-player wizard_race, spellbook and spellbook_open"


class BuiltIn(NamedTuple):
    make: Callable[..., Agent]
    games: str
    summary: str


def _bot(name: str, games: str) -> Callable[[Game], Agent]:
    def make(game: Game) -> Agent:
        bots = import_module(f".{game.family}.bots", __package__)
        if not hasattr(bots, name):
            raise InputError(f"agent {name.lower()!r} plays {games}, not {game.label}")
        bot: Agent = getattr(bots, name)(game)
        return bot

    return make


def _search(game: Game, simulations: int = 1000) -> Agent:
    from .search.ismcts import Search

    return Search(game, simulations)


def _optimal(game: Game) -> Agent:
    from .wizard_race.solver.solution import Optimal, solve

    return Optimal(solve(game))


def _champion(game: Game, sample: bool = False, strict: bool = True) -> Agent:
    open_hands = getattr(game.settings, "open_hands", False)
    file = CHAMPIONS / f"{'spellbook_open' if open_hands else game.name}.safetensors"
    try:
        return load_weights(file, game, sample, strict)
    except InputError as error:
        cause = str(error).removeprefix(f"{file}: ")
        raise InputError(
            f"'champion' plays {_CHAMPION_GAMES} at their default settings; {cause}. "
            "`spellrace train` makes an agent for any others"
        ) from None


BUILT_IN = {
    "random": BuiltIn(Random, "all", "a uniform legal action"),
    "greedy": BuiltIn(_bot("Greedy", "all"), "all", "whatever gains the most at once"),
    "polite": BuiltIn(_bot("Polite", "alfea"), "alfea", "leaves the leaders their best colours"),
    "counter": BuiltIn(_bot("Counter", "alfea"), "alfea", "counts chips and weighs clashes"),
    "tactician": BuiltIn(_bot("Tactician", "the race"), "the race", "looks ahead over the board"),
    "search": BuiltIn(_search, "all", "information-set Monte Carlo search; simulations=1000"),
    "optimal": BuiltIn(_optimal, "two-player wizard_race, spellbook_open", "perfect play"),
    "champion": BuiltIn(_champion, "default settings", "the shipped network; sample=false"),
}
