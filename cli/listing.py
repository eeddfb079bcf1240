"""`spellrace list`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal.output import print_json, print_table, say


def list_command(
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="Print this game as a TOML board.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw that board, as in board.png.")
    ] = None,
    overwrite: options.Overwrite = False,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """List games, agents and tasks, or print or draw a board."""
    from ..agents.built_in import BUILT_IN
    from ..common.errors import InputError
    from ..envs.board_files import board_file
    from ..envs.engine.registry import CATALOGUE, all_tasks, unloaded_games

    if game is not None:
        loaded = options.load_game(game, changes)
        if picture is not None:
            from ..common.files import user_path
            from ..envs.display.notebook import board_picture_file
            from .files.overwriting import write_if_replaceable

            path = user_path(picture)
            write_if_replaceable(path, board_picture_file(path, loaded), overwrite)
        if as_json:
            sizes = {"actions": loaded.action_names, "observation_size": loaded.observation_size}
            print_json(loaded.identity() | sizes)
        elif picture is not None:
            say(f"Wrote {picture}.")
        else:
            print(board_file(loaded), end="")
        return
    if picture is not None:
        raise InputError("--picture draws a board: name the game, as in `list alfea --picture`")
    for module, cause in unloaded_games().items():
        warnings.warn(f"the game in {module!r} failed to load: {cause}", stacklevel=1)
    games = {name: entry.summary for name, entry in CATALOGUE.items()}
    tasks = {name: task.summary for name, (_, task) in all_tasks().items()}
    if as_json:
        agents = {
            name: {"games": one.games, "summary": one.summary} for name, one in BUILT_IN.items()
        }
        print_json({"games": games, "agents": agents, "tasks": tasks})
        return
    print_table("Games", ["name", ""], games.items())
    print_table(
        "Agents",
        ["name", "plays", ""],
        [(name, one.games, one.summary) for name, one in BUILT_IN.items()],
    )
    print_table("Benchmark tasks", ["name", ""], tasks.items())
    say("`spellrace list GAME > board.toml` writes a game's settings, to edit and use as GAME.")
