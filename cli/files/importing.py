"""`spellrace import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import options
from ..terminal.output import print_json, quiet_output, say


def import_command(
    archive: Annotated[Path, typer.Argument(metavar="ZIP", help="What `model.save` wrote.")],
    game: Annotated[
        str | None,
        typer.Option(
            help="The game that it was trained on; needed unless only one fits its sizes."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default ZIP, ending in .safetensors.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="All the decisions that it learned from, for a benchmark.")
    ] = None,
    others: options.Others = None,
    self_play: Annotated[
        bool, typer.Option("--self-play", help="It learned among copies of itself alone.")
    ] = False,
    overwrite: options.Overwrite = False,
    plain_observations: Annotated[
        bool,
        typer.Option(
            "--plain-observations", help="It saw them unchanged, whatever its zip suggests."
        ),
    ] = False,
    normalisation: Annotated[
        Path | None,
        typer.Option(
            "--normalisation",
            "--normalization",
            metavar="FILE.npz",
            help="The `mean` and `variance` that its observations were normalised by.",
        ),
    ] = None,
    boards: options.Boards = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="That of its `vec_env`.")
    ] = None,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Turn your own PPO zip, masked or not, into a weight file. Nothing is unpickled."""
    from ...training.models import importing
    from ...training.models.normalisation import read_statistics

    target = out or archive.parent / f"{archive.stem}.safetensors"
    given: dict[str, Any] = {} if normalisation is None else read_statistics(normalisation)
    given |= {"boards": boards, "encoder": encoder, "plain_observations": plain_observations}
    given |= {"steps": steps, "others": others or ([] if self_play else None)}
    with quiet_output(as_json):
        name = game or importing.only_fitting_game(archive, options.assignments(changes, "--set"))
        loaded = options.load_game(name, changes)
        network = importing.import_sb3(archive, loaded, target, overwrite=overwrite, **given)
    hidden = [len(layer.bias) for layer in network.layers[:-1]]
    if as_json:
        facts = {"weights": str(target), "hidden": hidden, "activation": network.activation}
        print_json(loaded.identity() | facts)
    else:
        layers = f"Its {network.activation} layers are {hidden}."
        say(f"Wrote {target}, an agent for {loaded.in_words()}. {layers}")
        if None in (steps, given["others"]):
            say("For a standard score, declare --steps, and --partners or --self-play.")
