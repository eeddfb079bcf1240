"""`spellrace play`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import say


def play(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="A name, a .toml board, a .py game, or a saved .json to go on with.",
        ),
    ],
    seats: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SEAT]...",
            help="From seat 0: a person's name, `human` or an agent. By default, one person. "
            "A generalist or the best bot fills the other seats.",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fix the dice.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the game here after every move.")
    ] = None,
    pawn: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A person's pawn; once for each.")
    ] = None,
    review: Annotated[bool, typer.Option(help="End with the costliest choices.")] = True,
    overwrite: options.Overwrite = False,
    changes: options.Changes = None,
) -> None:
    """Play at the terminal, with people and agents."""
    from ..common.errors import InputError
    from ..common.files import user_path
    from ..envs.display.replay import Replay
    from ..envs.engine.registry import is_saved_game
    from .files.overwriting import check_replaceable
    from .terminal import asking, seating
    from .terminal.save_file import SaveFile
    from .terminal.table_game import TableGame

    source = user_path(game) if is_saved_game(game) else None
    if source is None:
        begun = Replay(options.load_game(game, changes), [])
    elif changes:
        raise InputError("a saved game keeps its settings, so it takes no --set")
    else:
        begun = Replay.load(source)
        save = save or (None if begun.state().kind == "terminal" else source)
    seated = seating.seats_named(begun.game, seats) if seats else seating.seats_saved(begun)
    if save is not None:
        save = user_path(save)
        goes_on = source is not None and save.exists() and save.samefile(source)
        check_replaceable(save, None, overwrite or goes_on)
    file = SaveFile(save)
    table, sat_down = TableGame(begun, seated, seed, file), False
    try:
        table.sit_down(pawn or [])
        sat_down = True
        table.play()
    except EOFError as leaving:
        if sat_down and isinstance(leaving, asking.QuitError):
            table.offer_to_save()
        say("", "Leaving the game. Goodbye.")
        review = False
    finally:
        if sat_down and file.path is not None:
            say(*file.write(table.replay()))
            over = table.replay().state().kind == "terminal"
            say(f"The game is in {file.path}, for `spellrace {'replay' if over else 'play'}`.")
    if review and table.people:
        table.review()
