"""`spellrace replay`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import options
from ..terminal.output import print_json, say


def replay(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A replay, a tournament's folder or table, or a store of `serve`."
        ),
    ],
    row: Annotated[
        int | None, typer.Option(help="Which of a tournament's or a store's games.")
    ] = None,
    seat: Annotated[int | None, typer.Option(help="Show only what this seat saw.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Save it as a GIF.")] = None,
    seconds: Annotated[float, typer.Option(help="How long a frame of the GIF lasts.")] = 0.8,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save it as a replay.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Tell a recorded game in words, or save it as a GIF."""
    from ...common.errors import InputError
    from ...common.files import user_path
    from ...envs.display.replay import Replay
    from .overwriting import check_replaceable, write_if_replaceable

    file = user_path(file)
    gif, save = (None if path is None else user_path(path) for path in (gif, save))
    if file.is_dir() or file.suffix == ".parquet":
        from ...evaluation.tournaments.store import stored_replay
        from ...web.store import is_a_store, opened

        if row is None:
            raise InputError(f"{file} holds many games: choose one with --row")
        if is_a_store(file):
            with opened(file) as store:
                recorded = store.replay(row)
        else:
            recorded = stored_replay(file, row)
    else:
        recorded = Replay.load(file)
    written = [path for path in (gif, save) if path is not None]
    for path in written:
        if path.exists() and path.samefile(file):
            raise InputError(f"{path} is the file being read: choose another name")
    if gif is not None and save is not None and gif.resolve() == save.resolve():
        raise InputError(f"--gif and --save both name {save}: choose two names")
    if save is not None:
        check_replaceable(save, recorded, overwrite)
    lines = recorded.tell(seat)
    if gif is not None:
        write_if_replaceable(gif, recorded._gif(seat, seconds), overwrite)
    if save is not None:
        recorded.save(save)
    if as_json:
        state = recorded.state()
        facts = {"over": state.kind == "terminal", "returns": state.returns(), "story": lines}
        print_json(recorded.game.identity() | facts)
    else:
        say(*([f"Wrote {path}." for path in written] or lines))
