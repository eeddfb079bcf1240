"""`spellrace train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .terminal.output import print_json, quiet_output, say, show


def train(
    game: options.GameName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")],
    steps: Annotated[int | None, typer.Option(help="Decisions to learn from.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same weights.")] = None,
    seeds: Annotated[
        str | None,
        typer.Option(metavar="0,1,2", help="Train one run for each seed, in DIR/seed-N."),
    ] = None,
    algorithm: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="ppo by default; lookahead tries every action."),
    ] = None,
    others: options.Others = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Play a pool of past versions and those agents.")
    ] = False,
    population: Annotated[
        int | None,
        typer.Option(metavar="N", help="Train N self-play runs first, and then learn among them."),
    ] = None,
    population_method: Annotated[
        str | None, typer.Option(metavar="fcp|mep|comedi", help="How those are made to differ.")
    ] = None,
    boards: options.Boards = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="Train a torch module of your own."),
    ] = None,
    loss: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Add a term of your own to the loss.")
    ] = None,
    draw: Annotated[
        str | None,
        typer.Option(metavar="seat|game", help="Draw a co-player for each seat, or for a game."),
    ] = None,
    memory: Annotated[
        int | None, typer.Option(metavar="WIDTH", help="Give the policy a GRU, as in --memory 32.")
    ] = None,
    series: options.SeriesLength = None,
    central_critic: Annotated[
        bool | None, typer.Option("--central-critic", help="Let the critic see every seat.")
    ] = None,
    shaping: Annotated[float | None, typer.Option(help="Extra reward for progress.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or auto.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Training settings, as TOML.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(
            "--option", "-o", metavar="NAME=VALUE", help="Any training setting, as in epochs=3."
        ),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on from the checkpoint.")] = False,
    workers: Annotated[int | None, typer.Option(help="Processes for --seeds.")] = None,
    ray: options.Ray = None,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a network with masked PPO, or by looking ahead."""
    from .. import training
    from ..common.errors import InputError

    flags: dict[str, Any] = {"steps": steps, "seed": seed, "shaping": shaping, "device": device}
    flags |= {"population": population, "draw": draw, "memory": memory, "algorithm": algorithm}
    flags |= {"central_critic": central_critic, "model": model, "loss": loss, "boards": boards}
    flags |= {"series": series, "population_method": population_method}
    settings = options.assignments(option, "--option")
    training.TrainSettings.check_names(settings)
    settings |= {name: value for name, value in flags.items() if value is not None}
    if pool:
        settings["mode"] = "pool"
    shared: dict[str, Any] = {"others": others, "config": config, "resume": resume, **settings}
    with quiet_output(as_json):
        loaded = options.load_game(game, changes)
        if resume and not out.exists():
            say(f"There is no run in {out} to resume, so one starts there.")
        if seeds is not None:
            on_ray = options.ray_argument(ray)
            runs = training.train_seeds(
                loaded, out, _parse_seeds(seeds), workers=workers, ray=on_ray, **shared
            )
        elif ray or workers:
            raise InputError("--ray and --workers share out the runs of --seeds: give --seeds too")
        else:
            runs = [training.train(loaded, out, **shared)]
    if as_json:
        print_json({"runs": [run.to_dict() for run in runs]} if seeds else runs[0].to_dict())
    else:
        for run in runs:
            show(run)


def _parse_seeds(text: str) -> list[int]:
    from ..common.errors import InputError

    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise InputError(f"--seeds takes whole numbers, as in 0,1,2, not {text!r}") from None
