"""`spellrace play`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import say


def play(
    game: options.GameName,
    seats: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SEAT]...",
            help="From seat 0: `human`, `Name=human` or an agent. Bots fill the rest. "
            "By default, one person.",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fix the dice.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the replay.")] = None,
    changes: options.Changes = None,
) -> None:
    """Play at the terminal, with people and agents."""
    from ..agents.specs import Entrant, entrants
    from ..common.errors import InputError
    from ..common.files import check_writable
    from .terminal.table_game import HUMAN, TableGame

    if save is not None:
        check_writable(save)
    loaded = options.load_game(game, changes)
    seated = entrants(seats) if seats else [Entrant("you", HUMAN)]
    if len(seated) > loaded.num_players:
        raise InputError(
            f"{loaded.label} has {loaded.num_players} seats, but {len(seated)} are named: "
            f"add --set players={len(seated)}"
        )
    filler = ["random", *loaded.registration.yardsticks][-1]
    table = TableGame(
        loaded, seated + entrants([filler] * (loaded.num_players - len(seated))), seed
    )
    try:
        table.play()
    except EOFError:
        say("", "Leaving the game. Goodbye.")
    finally:
        if save is not None:
            table.replay().save(save)
            say(f"The replay is in {save}.")
