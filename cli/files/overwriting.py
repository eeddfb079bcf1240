"""Which files a saved game may take the place of: only those whose loss loses nobody's work."""

import contextlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...common.errors import InputError
from ...common.files import check_writable
from ...envs.display.replay import Replay, Seat
from ...envs.engine.game import Game
from ..terminal.seating import seats_in


def check_room_for_game(
    path: Path, game: Game, seated: Sequence[Seat], source: Path | None
) -> None:
    """For a game that is yet to be played. It may go on in the `source` that it was read from."""
    there = _replay_at(path)
    if there is None or (source is not None and path.samefile(source)):
        return
    if not _is_a_rerun(there, game, seated):
        raise _holds_a_game(path, there)


def check_room_for_replay(path: Path, replay: Replay, of_a_tournament: bool) -> None:
    """A replay that names no players can be had again only if a tournament keeps it."""
    there, seats = _replay_at(path), seats_in(replay)
    if there is None or ((seats or of_a_tournament) and _is_a_rerun(there, replay.game, seats)):
        return
    earlier = there.game == replay.game and there.moves == replay.moves[: len(there.moves)]
    if not (earlier and seats_in(there) == seats_in(replay)):
        raise _holds_a_game(path, there)


def _replay_at(path: Path) -> Replay | None:
    """None if the path is free, or an empty file. A file of any other kind is refused."""
    check_writable(path)
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return None
    if path.is_file():
        with contextlib.suppress(InputError):
            return Replay.load(path)
    raise InputError(f"{path} exists, and does not open as a saved game: choose another name")


def _is_a_rerun(there: Replay, game: Game, seated: Sequence[Seat]) -> bool:
    """A script may write again what the same agents played, with no person among them."""
    alike = there.game == game and seats_in(there) == list(seated)
    return alike and not any(seat.person for seat in seated)


def _holds_a_game(path: Path, there: Replay) -> InputError:
    command, does = (
        ("replay", "tells") if there.state().kind == "terminal" else ("play", "goes on with")
    )
    return InputError(
        f"{path} already holds a saved game, which `spellrace {command} {shlex.quote(str(path))}` "
        f"{does}. To save this one, choose another name or delete that file"
    )
