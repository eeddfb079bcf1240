"""`spellrace match`."""

from typing import Annotated

import typer

from . import options
from .output import print_json, print_table, quiet_output, say


def match(
    game: options.GameName,
    agents: options.AgentSpecs,
    games: Annotated[int, typer.Option(help="How many games to play.")] = 10_000,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Play one line-up as seated: one agent a seat, or one for all."""
    from ..evaluation import matches

    with quiet_output(as_json):
        result = matches.match(options.load_game(game, changes), agents, games, seed)
    if as_json:
        print_json(result.to_dict())
        return
    figures = zip(result.labels, result.wins, result.returns, strict=True)
    print_table(
        f"{result.game.label}: {result.games:,} games, with 95% intervals",
        ["seat", "agent", result.game.scoring.wins_word, "mean return"],
        [[seat, name, won.percent(), got.plain()] for seat, (name, won, got) in enumerate(figures)],
    )
    if result.truncated:
        say(f"{result.truncated:,} games were cut off by the turn limit; nobody won those.")
