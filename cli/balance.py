"""`spellrace balance`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, say, show


def balance(
    game: options.GameName,
    agent: Annotated[
        str | None,
        typer.Argument(
            metavar="[AGENT]",
            help="Who plays every seat. By default `optimal` where that is quick, and else a "
            "generalist or the best bot.",
        ),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="Sweep one or two settings: fountain=17..20, players=3,4 or glory=0..1:0.25.",
        ),
    ] = None,
    games: Annotated[int, typer.Option(help="Games for each figure of each board.")] = 10_000,
    seed: options.Seed = 0,
    strong: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who measures skill, against `random`.")
    ] = None,
    worths: Annotated[
        bool | None,
        typer.Option(help="Take out each event and card in turn. By default only with no --vary."),
    ] = None,
    exact: Annotated[
        bool | None, typer.Option(help="Work chances out exactly too. By default where quick.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a report, a picture, JSON and CSV.")
    ] = None,
    workers: Annotated[int, typer.Option(help="Local processes.")] = 1,
    overwrite: options.Overwrite = False,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure a board: seats, length, skill and each piece's worth."""
    from .. import evaluation
    from ..common.errors import InputError
    from ..common.reading import plain_name

    varied: dict[str, str] = {}
    for text in vary or []:
        name, equals, values = text.partition("=")
        if not equals or plain_name(name) in varied:
            raise InputError(f"--vary takes NAME=VALUES, once for each name, not {text!r}")
        varied[plain_name(name)] = values
    with quiet_output(as_json):
        result = evaluation.balance(
            options.load_game(game, changes),
            agent,
            games,
            seed,
            vary=varied,
            strong=strong,
            worths=worths,
            exact=exact,
            out=out,
            overwrite=overwrite,
            workers=workers,
        )
    show(result, as_json)
    if out is None and not as_json:
        say(f"--out DIR writes a report with {'charts' if varied else 'the board'}.")
