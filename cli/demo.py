"""`spellrace demo`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import print_json, print_table, quiet_output, say, show

_BOTS = ("polite", "greedy", "random")


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default a new folder in runs/.")
    ] = None,
    steps: Annotated[int, typer.Option(help="Decisions to learn from.")] = 2_000_000,
    games: Annotated[int, typer.Option(help="Games in the tournament.")] = 200_000,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Train an Alfea team, rate it and write the report."""
    from .. import evaluation, training
    from ..common import limits

    limits.GAMES.check("games", games)
    names = (f"demo-{number}" if number > 1 else "demo" for number in itertools.count(1))
    folder = out or next(path for name in names if not (path := Path("runs", name)).exists())
    with quiet_output(as_json):
        say(f"Training a team of four fairies in {folder} ...")
        run = training.train(
            "alfea",
            folder,
            steps=steps,
            seed=seed,
            checkpoint_steps=-(-steps // 4),
            evaluation_games=2048,
        )
        agents = {"trained": run, **{bot: bot for bot in _BOTS}}
        teams = {
            label: evaluation.match("alfea", agent, min(games, 10_000), seed).wins[0]
            for label, agent in agents.items()
        }
        result = evaluation.tournament("alfea", agents, games, seed, out=folder / "tournament")
    if as_json:
        rates = {label: wins.to_dict() for label, wins in teams.items()}
        print_json({"run": run.to_dict(), "team_win_rates": rates, "tournament": result.to_dict()})
        return
    print_table(
        f"Trained in {run.history[-1]['seconds']:.0f} s. Teams of four alike, on fresh games:",
        ["team", "wins"],
        [[label, wins.percent()] for label, wins in teams.items()],
    )
    show(result)
