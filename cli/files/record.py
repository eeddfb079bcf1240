"""`spellrace record`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import options
from ..terminal.output import quiet_output, show


def record(
    game: options.GameName,
    agents: options.AgentSpecs,
    games: Annotated[int, typer.Option(help="How many games to play.")] = 1000,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Write one row a decision here.")
    ] = None,
    minari: Annotated[
        str | None, typer.Option(metavar="ID", help="Write a Minari data set, as in alfea/mine-v0.")
    ] = None,
    overwrite: options.Overwrite = False,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
    observation: Annotated[
        str, typer.Option(metavar="dict|flat", help="For Minari; flat puts the masks in the infos.")
    ] = "dict",
) -> None:
    """Write agents' games as trajectories."""
    from ... import evaluation

    with quiet_output(as_json):
        loaded = options.load_game(game, changes)
        result = evaluation.record(
            loaded,
            agents,
            games,
            seed,
            out=out,
            minari=minari,
            observation=observation,
            overwrite=overwrite,
        )
    show(result, as_json)
