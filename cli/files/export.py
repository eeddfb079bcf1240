"""`spellrace export`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import options
from ..terminal.output import print_json, quiet_output, say


def export(
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="A run, RUN@last, RUN@STEPS or a weights file.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write: .onnx or .safetensors.")
    ],
    game: Annotated[
        str | None, typer.Option(help="What it plays. A run or a file says so itself.")
    ] = None,
    overwrite: options.Overwrite = False,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a trained agent as one file, which plays without torch or your code."""
    from ... import training

    with quiet_output(as_json):
        settings = options.assignments(changes, "--set")
        network = training.export(agent, out, game, overwrite=overwrite, **settings)
    if as_json:
        print_json(network.game.identity() | {"weights": str(out)})
    else:
        say(f"Wrote {out}, an agent for {network.game.label}. That path names it in any command.")
