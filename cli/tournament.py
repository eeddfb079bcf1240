"""`spellrace tournament`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .output import print_json, print_table, quiet_output, say

if TYPE_CHECKING:
    from ..evaluation.tournaments.running import Tournament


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
    workers: Annotated[int, typer.Option(help="Local processes.")] = 1,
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
    if as_json:
        print_json(result.to_dict())
    else:
        print_tournament(result)


def print_tournament(result: "Tournament") -> None:
    from ..evaluation.reports.tables import pairs_table, standings_table, verdicts
    from ..evaluation.tournaments.store import Store

    print_table(*standings_table(result.summary))
    say(*verdicts(result.summary), "")
    print_table(*pairs_table(result.summary))
    if cut_off := result.summary["cut_off"]["value"]:
        say(f"The turn limit cut off {cut_off:.2%} of the games, and nobody won those.")
    if result.folder is not None:
        say(f"The report is {Store(result.folder).report}, beside the results.")
