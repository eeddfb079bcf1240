"""`spellrace match`."""

from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, show


def match(
    game: options.GameName,
    agents: options.AgentSpecs,
    games: Annotated[
        int | None, typer.Option(help="How many games to play in all; by default about 10,000.")
    ] = None,
    seed: options.Seed = 0,
    series: options.SeriesLength = None,
    afresh: Annotated[
        list[int] | None,
        typer.Option(metavar="SEAT", help="A seat that forgets each game; repeat it for several."),
    ] = None,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Play one line-up as seated: one agent a seat, or one for all."""
    from ..evaluation import matches

    with quiet_output(as_json):
        loaded, series = options.load_game(game, changes), 1 if series is None else series
        games = 10_000 + -10_000 % max(series, 1) if games is None else games
        result = matches.match(loaded, agents, games, seed, series=series, afresh=afresh or ())
    show(result, as_json)
