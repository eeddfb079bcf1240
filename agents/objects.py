"""Taking a user's object as an agent: one of ours, a torch module or an OpenSpiel player."""

import copy
import inspect
import operator
import pkgutil
import sys
from typing import Any, cast

from ..common.errors import InputError, brief
from ..envs.engine.game import Game
from .interface import Agent, can_act, has_memory
from .population import Population


def agent_from(made: object, game: Game, name: str = "") -> Agent:
    if _is_torchs(made) and not (has_memory(made) or _chooses(getattr(made, "act", None))):
        made = pkgutil.resolve_name("spellrace.training:torch_agent")(made, game)  # a layer up
    elif _is_openspiels(made):
        from .openspiel import as_agent

        made = as_agent(made, game)
    if isinstance(made, type) or not can_act(made):
        raise InputError(
            f"{name or brief(made)} is no agent: it must be an object with act or act_with_memory. "
            "For a language model, that is agents.TextAgent(game, ask)"
        )
    return cast(Agent, made)


def moved_to(board: Game, agent: object) -> object:
    """An object that has `for_board` is asked for its like on these settings."""
    if isinstance(agent, Population):
        members = [moved_to(board, member) for member in agent.members]
        if any(map(operator.is_not, members, agent.members)):
            agent = copy.copy(agent)
            agent.members = members
    elif callable(for_board := getattr(agent, "for_board", None)) and not isinstance(agent, type):
        own = getattr(agent, "game", None)
        if own != board and getattr(own, "name", board.name) == board.name:
            return for_board(board)
    return agent


def plays(agent: object) -> bool:
    """Such an object is one agent, even if it can be iterated over, as `nn.Sequential` can."""
    # A configuration's keys are attributes too, so merely having `act` says nothing.
    methods = (getattr(agent, name, None) for name in ("act", "act_with_memory"))
    return any(map(callable, methods)) or _is_torchs(agent)


def _is_torchs(agent: object) -> bool:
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


def _is_openspiels(agent: object) -> bool:
    packages = {kind.__module__.partition(".")[0] for kind in type(agent).__mro__}
    playing = hasattr(agent, "action_probabilities") or hasattr(agent, "step")
    return playing and not hasattr(agent, "act") and bool(packages & {"open_spiel", "pyspiel"})
