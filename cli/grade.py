"""`spellrace grade`."""

from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, show


def grade(
    game: options.GameName,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    games: Annotated[int, typer.Option(help="How many games to play.")] = 1000,
    seed: options.Seed = 0,
    memory_limit: options.MemoryLimit = 2.0,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Add up what an agent's choices cost, in a game that can be solved."""
    from .. import evaluation

    with quiet_output(as_json):
        loaded = options.load_game(game, changes)
        result = evaluation.grade(loaded, agent, games, seed, memory_limit_gb=memory_limit)
    show(result, as_json)
