"""`spellrace import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...common.errors import InputError
from .. import options
from ..terminal.output import print_json, quiet_output, say


def import_command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An .onnx graph, or what `model.save` wrote.")
    ],
    game: Annotated[
        str | None,
        typer.Option(help="The game that it was trained on; needed unless only one fits a zip."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default NAME.safetensors."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="All the decisions that it learned from, for a benchmark.")
    ] = None,
    others: options.Others = None,
    self_play: Annotated[
        bool, typer.Option("--self-play", help="It learned among copies of itself alone.")
    ] = False,
    overwrite: options.Overwrite = False,
    sample: Annotated[
        bool, typer.Option("--sample", help="A graph draws its action, and not its likeliest.")
    ] = False,
    skips_forced: Annotated[
        bool, typer.Option("--skips-forced", help="A graph's memory never saw a forced move.")
    ] = False,
    plain_observations: Annotated[
        bool,
        typer.Option("--plain-observations", help="A zip's observations were not normalised."),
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
        str | None, typer.Option(metavar="NAME", help="The encoder whose features it reads.")
    ] = None,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Make an agent of an ONNX graph from any framework, or of your own PPO zip."""
    from ...agents.networks.weights import is_onnx
    from ...training.models import declaring, importing
    from ...training.models.normalisation import read_statistics

    target = out or file.parent / f"{file.stem}.safetensors"
    given: dict[str, Any] = {"boards": boards, "encoder": encoder, "overwrite": overwrite}
    given |= {"steps": steps, "others": others or ([] if self_play else None)}
    facts: dict[str, Any] = {}
    with quiet_output(as_json):
        if is_onnx(file):
            if not game:
                raise InputError(f"{file} does not say what it plays: name that with --game")
            if normalisation or plain_observations:
                raise InputError("a graph must normalise its observations itself")
            given |= {"sample": sample, "skips_forced": skips_forced}
            graph = declaring.import_onnx(file, options.load_game(game, changes), target, **given)
            loaded, facts["memory_size"] = graph.game, getattr(graph, "memory_size", 0)
            made_of = f"It has {facts['memory_size'] or 'no'} numbers of memory."
        else:
            if sample or skips_forced:
                raise InputError("--sample and --skips-forced are for .onnx files")
            given |= {} if normalisation is None else read_statistics(normalisation)
            name = game or importing.only_fitting_game(file, options.assignments(changes, "--set"))
            given["plain_observations"] = plain_observations
            loaded = options.load_game(name, changes)
            network = importing.import_sb3(file, loaded, target, **given)
            facts["hidden"] = [len(layer.bias) for layer in network.layers[:-1]]
            facts["activation"] = network.activation
            made_of = f"Its {network.activation} layers are {facts['hidden']}."
    if as_json:
        print_json(loaded.identity() | {"weights": str(target)} | facts)
    else:
        say(f"Wrote {target}, an agent for {loaded.in_words()}. {made_of}")
        if None in (steps, given["others"]):
            say("For a standard score, declare --steps, and --partners or --self-play.")
