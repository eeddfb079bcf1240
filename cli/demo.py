"""`spellrace demo`."""

import itertools
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .terminal.output import print_json, print_table, quiet_output, say

if TYPE_CHECKING:
    from ..evaluation import Estimate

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
    from ..training.runs.folder import RunFolder

    limits.GAMES.check("games", games)
    names = (f"demo-{number}" if number > 1 else "demo" for number in itertools.count(1))
    folder = out or next(path for name in names if not (path := Path("runs", name)).exists())
    with quiet_output(as_json):
        say(
            "In Alfea, four fairies race the Trix witches and win or lose together.",
            f"A network now learns it by playing with copies of itself, for {steps:,} decisions.",
            "At each one it looks ahead: it tries every legal chip, and sees where that leads.",
        )
        run = training.train(
            "alfea",
            folder,
            algorithm="lookahead",
            steps=steps,
            seed=seed,
            checkpoint_steps=-(-steps // 4),
            evaluation_games=2048,
        )
        say(f"That took {run.history[-1]['seconds']:.0f} s. Now it is rated against the bots.", "")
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
    ranked = sorted(teams.items(), key=lambda team: -team[1].value)
    print_table(
        "How often four alike beat the Trix, on fresh games, with 95% intervals:",
        ["team", "wins"],
        [[label, wins.percent()] for label, wins in ranked],
    )
    best_bot = next(label for label, _ in ranked if label in _BOTS)
    say(
        _verdict(teams["trained"], best_bot, teams[best_bot]),
        "",
        f"Its learning curve: {RunFolder(folder).curve}",
        f"Standings in teams of all mixes: {folder / 'tournament' / 'report.html'}",
        f"Play with it: {shlex.join(['spellrace', 'play', 'alfea', 'you', *[str(folder)] * 3])}",
    )


def _verdict(trained: "Estimate", bot: str, bots: "Estimate") -> str:
    if trained.low <= bots.high and bots.low <= trained.high:
        return f"The trained team cannot be told apart from the best of these bots, {bot}."
    lead = 100 * (trained.value - bots.value)
    way = "more" if lead > 0 else "less"
    return f"The trained team wins {abs(lead):.0f} points {way} than the best of these bots, {bot}."
