"""`spellrace match`."""

from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, show


def match(
    game: options.GameName,
    agents: options.AgentSpecs,
    games: Annotated[int, typer.Option(help="How many games to play.")] = 10_000,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Play one line-up as seated: one agent a seat, or one for all."""
    from ..evaluation import matches

    with quiet_output(as_json):
        result = matches.match(options.load_game(game, changes), agents, games, seed)
    show(result, as_json)
