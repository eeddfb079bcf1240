"""`spellrace solve`."""

from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, show


def solve(
    game: options.GameName,
    cache: Annotated[bool, typer.Option(help="Read and keep the solution on disk.")] = True,
    memory_limit: options.MemoryLimit = 2.0,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Solve a two-player wizard_race or spellbook_open exactly."""
    from .. import agents

    with quiet_output(as_json):
        loaded = options.load_game(game, changes)
        solution = agents.solve(loaded, cache=cache, memory_limit_gb=memory_limit)
    show(solution, as_json)
