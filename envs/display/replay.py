"""Replays: a game's settings and moves, as a small JSON file, in words or as a GIF."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...common import limits
from ...common.errors import InputError, brief, check_known, errors_in, whole_number
from ...common.files import PathLike, check_format, user_path, write_bytes, write_text
from ...common.reading import as_text, read_json
from ...common.showing import Part, Shown, as_html
from ..engine import registry
from ..engine.game import Game
from ..engine.state import State
from .narrator import Story, Words, drawn
from .scenes import Cast, Scene

FORMAT, VERSION = "spellrace-replay", 1
VERSION_WITH_SEATS = 2  # a replay with none stays at 1, which every release reads
MAX_GIF_FRAMES = 400

_KEYS = ("format", "version", "game", "settings", "moves", "names", "looks", "seats")
_SEAT_KEYS = ("label", "person", "agent")
_LAST_FRAME_SECONDS, _LINES_SHOWN = 4, 6


class Seat(NamedTuple):
    """Who plays a seat at a table."""

    label: str
    agent: str | None = None  # its spec. A person has none

    @property
    def person(self) -> bool:
        return self.agent is None


@dataclass(frozen=True, repr=False)
class Replay(Shown):
    """A game's settings and moves, to be saved, told in words or drawn. It need not be over.

    Args:
        game: A `Game`, or whatever `envs.load` takes.
        moves: One entry a node, chance included: an outcome, an action, or one action a seat.
        cast: The seats' names and figures, if they have any.
        seats: Who played each seat, if `spellrace play` saved the game.

    Examples:
        >>> replay = envs.Replay(envs.load("wizard_race"), [0, 4])
        >>> replay.save("game.json")
        >>> envs.Replay.load("game.json").tell()
        ['Wizard 0 rolls 5 and moves to 5.']
    """

    game: Game
    moves: Sequence[Any]
    cast: Cast | None = None
    seats: Sequence[Seat] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", registry.load(self.game))

    @classmethod
    def load(cls, path: PathLike) -> "Replay":
        """Read a replay file. An `InputError` names the file and what is wrong in it."""
        return replay_in(read_json(user_path(path)), path)

    def save(self, path: PathLike) -> None:
        """Write it as a small JSON file."""
        write_text(path, file_text(self))

    def state(self) -> State:
        """The state after the last move."""
        state = self.game.new_state()
        for number, move in enumerate(self.moves, start=1):
            with errors_in(f"move {number}"):
                state.apply(move)
        return state

    def tell(self, seat: int | None = None) -> list[str]:
        """The game in words: all of it, or what one seat saw."""
        story = self._story(seat)
        return [line for move in self.moves for line in story.apply(move)]

    def save_gif(self, path: PathLike, seat: int | None = None, seconds: float = 0.8) -> None:
        """Draw a frame for each move that is worth words; of a long game, an even sample.

        Args:
            path: The file to write.
            seat: Show only what this seat saw. By default, everything.
            seconds: How long a frame lasts.
        """
        gif = self._gif(seat, seconds)
        write_bytes(path, gif)

    def _gif(self, seat: int | None, seconds: float) -> bytes:
        from PIL import Image

        if not 0.02 <= seconds <= 60:
            raise InputError(f"a frame must last from 0.02 to 60 seconds, not {seconds}")
        count = sum(1 for _ in self._moments(seat))
        every = -(-count // MAX_GIF_FRAMES)
        frames: list[Image.Image] = []
        for index, scene in enumerate(self._moments(seat)):
            if index % every == 0 or index == count - 1:
                image = drawn(self.game, scene)
                # One palette for all, so that a frame stores only what changed.
                palette = frames[0] if frames else image.quantize(255, Image.Quantize.MAXCOVERAGE)
                frames.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations = [1000 * seconds] * (len(frames) - 1) + [1000 * _LAST_FRAME_SECONDS]
        file = io.BytesIO()
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
        )
        return file.getvalue()

    def __repr__(self) -> str:
        return f"<Replay of {self.game.label}: {len(self.moves)} moves>"

    def _parts(self) -> list[Part]:
        told = self.tell()
        last = f" The last {_LINES_SHOWN} lines of `tell()`:" * (len(told) > _LINES_SHOWN)
        return [
            f"A game of {self.game.label}, of {len(self.moves)} moves.{last}",
            *told[-_LINES_SHOWN:],
        ]

    def _repr_html_(self) -> str:
        from .notebook import picture_of

        *_, end = self._moments(None)
        return as_html([picture_of(self.game, end), *self._parts()])

    def _story(self, seat: int | None) -> Story:
        viewer = None if seat is None else whole_number("seat", seat, 0, self.game.num_players - 1)
        return Story(self.game.new_state(), viewer, self.cast)

    def _moments(self, seat: int | None) -> Iterator[Scene]:
        story = self._story(seat)
        if not (story.in_routine and self.moves):
            yield story.scene()
        for number, move in enumerate(self.moves, start=1):
            told = story.apply(move)
            if interlude := story.interlude():
                yield interlude
            if (told and not story.in_routine) or number == len(self.moves):
                yield story.scene()


def replay_in(stored: dict[str, Any], path: PathLike, label: str | None = None) -> Replay:
    """What `file_text` wrote, once parsed. Errors name the `path`."""
    version = VERSION if str(stored.get("version")) == str(VERSION) else VERSION_WITH_SEATS
    check_format(stored, FORMAT, version, path)
    with errors_in(path):
        if version != VERSION and "seats" not in stored:
            raise InputError(f"version {version} is unknown without 'seats': write {VERSION}")
        check_known("key", _KEYS, *stored)
        game = registry.named(stored.get("game"), stored.get("settings", {}), label)
        if not isinstance(stored.get("moves"), list):
            raise InputError("'moves' must be a list")
        cast = _checked_cast(game, stored) if "names" in stored else None
        seats = _checked_seats(game, stored["seats"]) if "seats" in stored else None
        moves = Replay(game, stored["moves"]).state().history
    return Replay(game, moves, cast, seats)


def file_text(replay: Replay) -> str:
    """JSON in ASCII, with a line for each key."""
    stored = {"format": FORMAT, "version": VERSION, **replay.game.identity()}
    if replay.cast is not None:
        stored |= {"names": list(replay.cast.names), "looks": list(replay.cast.looks)}
    if replay.seats is not None:
        seats = [{key: getattr(seat, key) for key in _SEAT_KEYS} for seat in replay.seats]
        stored |= {"version": VERSION_WITH_SEATS, "seats": seats}
    stored["moves"] = list(replay.moves)
    lines = (
        f'  "{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in stored.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _checked_seats(game: Game, stored: Any) -> list[Seat]:
    if not isinstance(stored, list) or len(stored) != game.num_players:
        raise InputError(f"'seats' must list {game.num_players} seats")
    return [_checked_seat(number, seat) for number, seat in enumerate(stored)]


def _checked_seat(number: int, stored: Any) -> Seat:
    if not isinstance(stored, dict):
        raise InputError(f"seat {number} must be an object, not {brief(stored)}")
    with errors_in(f"seat {number}"):
        check_known("key", _SEAT_KEYS, *stored)
    label, person, agent = map(stored.get, _SEAT_KEYS)
    if person is not (agent is None):
        raise InputError(f"seat {number}: 'person' must be true, or else false with an 'agent'")
    if not isinstance(label, str):
        raise InputError(f"seat {number}: 'label' must be a text, not {brief(label)}")
    if not (person or (isinstance(agent, str) and len(agent) <= limits.SPEC.most)):
        raise InputError(
            f"seat {number}: 'agent' must be a text of at most {limits.SPEC.most:,} characters"
        )
    return Seat(as_text(label), agent)


def _checked_cast(game: Game, stored: dict[str, Any]) -> Cast:
    seats, kinds = game.num_players, len(Words(game).FIGURES)
    names, looks = stored["names"], stored.get("looks", list(range(seats)))
    if not all(isinstance(values, list) and len(values) == seats for values in (names, looks)):
        raise InputError(f"'names' and 'looks' must each list {seats} seats")
    figures = [whole_number("a look", look, 0, kinds - 1) for look in looks]
    return Cast([as_text(str(name)) for name in names], figures)
