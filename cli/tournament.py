"""`spellrace tournament`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, say, show


def tournament(
    game: options.GameName,
    agents: options.AgentSpecs,
    games: Annotated[
        int, typer.Option(help="Games in all, rounded up so that every seating plays alike.")
    ] = 20_000,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep results and a report here; run again to resume."),
    ] = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    remove_luck: Annotated[
        bool, typer.Option("--remove-luck", help="Subtract chance, with the exact solution.")
    ] = False,
    cross_play: Annotated[
        bool, typer.Option("--cross-play", help="Spend all games on the cross-play table.")
    ] = False,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate agents in every seating, on shared seeds."""
    from .. import evaluation

    with quiet_output(as_json):
        result = evaluation.tournament(
            options.load_game(game, changes),
            agents,
            games,
            seed,
            out=out,
            workers=workers,
            ray=options.ray_argument(ray),
            remove_luck=remove_luck,
            cross_play=cross_play,
        )
        if result.reused:
            total = result.summary["games"]
            say(f"{result.reused:,} of {total:,} games were in {out}, and were checked and reused.")
    show(result, as_json)
