"""An exact answer asks about every position, which for a language model may be far too many."""

from collections.abc import Iterable

from ...agents.interface import Agent
from ...agents.population import chances_of
from ...agents.solving import is_small, walks_its_tree
from ...agents.text import TextAgent
from ...common.errors import InputError
from ...envs.engine.game import Game


def check_model_prompts(game: Game, agents: Iterable[Agent]) -> bool:
    """Whether one of them may be a `TextAgent`. In a large game, that is refused."""
    prompts = any(isinstance(one, TextAgent) for agent in agents for one, _ in chances_of(agent))
    if prompts and not (walks_its_tree(game) or is_small(game)):
        raise InputError(
            f"an exact answer in {game.label} would send a TextAgent a prompt for every position, "
            "which are very many. `match` scores it, and `grade` its moves, in a few games"
        )
    return prompts
