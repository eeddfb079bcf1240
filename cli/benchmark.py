"""`spellrace benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import quiet_output, say, show


def benchmark(
    task: Annotated[str, typer.Argument(help="A task, such as alfea_strangers-v2; see `list`.")],
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LABEL=]AGENT...",
            help="The methods. A folder from `train --seeds` is one, as are agents of one label. "
            "A results folder or its summary.json adds its rows.",
        ),
    ] = None,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Add the published rows, without playing them.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep tables and a report here; run again to resume."),
    ] = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Use the strangers or boards for tuning.")
    ] = False,
    bounds: Annotated[
        bool, typer.Option("--bounds", help="In spellbook-v1, add bounds on the best response.")
    ] = False,
    games: Annotated[
        int | None, typer.Option(help="Games with each kind of co-player, if not the task's own.")
    ] = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Score methods on a versioned task, with intervals over their seeds."""
    from .. import evaluation
    from ..evaluation.benchmarking.tasks import check_setting_names

    with quiet_output(as_json):
        settings = options.assignments(changes, "--set")
        check_setting_names(task, settings)
        result = evaluation.benchmark(
            task,
            agents or (),
            baselines=baselines,
            out=out,
            validation=validation,
            bounds=bounds,
            games=games,
            workers=workers,
            ray=options.ray_argument(ray),
            **settings,
        )
        if result.reused:
            say(f"{result.reused:,} measurements were in {out}, and were reused.")
    show(result, as_json)
    if not (as_json or out):
        say("With --out DIR it writes a report with learning curves, and the table for a paper.")
