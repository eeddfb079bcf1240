"""Replays: a game's settings and moves, as a small JSON file, in words or as a GIF."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...common.errors import InputError, brief, suggest, whole_number
from ...common.files import PathLike, check_format, replacing, write_text
from ...common.reading import as_text, read_json
from ...common.showing import Part, Shown, as_html
from ..engine import registry
from ..engine.game import Game
from ..engine.state import State
from .narrator import Story, Words, drawn
from .scenes import Cast, Scene

FORMAT, VERSION = "spellrace-replay", 1
MAX_GIF_FRAMES = 400

_KEYS = ("format", "version", "game", "settings", "moves", "names", "looks")
_LAST_FRAME_SECONDS, _LINES_SHOWN = 4, 6


@dataclass(frozen=True, repr=False)
class Replay(Shown):
    """A game's settings and moves, to be saved, told in words or drawn. It need not be over.

    Args:
        game: A `Game`, or whatever `envs.load` takes.
        moves: One entry a node, chance included: an outcome, an action, or one action a seat.
        cast: The seats' names and figures, if they have any.

    Examples:
        >>> replay = envs.Replay(envs.load("wizard_race"), [0, 4])
        >>> replay.save("game.json")
        >>> envs.Replay.load("game.json").tell()
        ['Wizard 0 rolls 5 and moves to 5.']
    """

    game: Game
    moves: Sequence[Any]
    cast: Cast | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", registry.load(self.game))

    @classmethod
    def load(cls, path: PathLike) -> "Replay":
        """Read a replay file. An `InputError` names the file and what is wrong in it."""
        stored = read_json(path)
        check_format(stored, FORMAT, VERSION, path)
        try:
            for key in stored.keys() - _KEYS:
                raise InputError(f"unknown key {brief(key)}; {suggest(key, _KEYS)}")
            game = registry.named(stored.get("game"), stored.get("settings", {}))
            if not isinstance(stored.get("moves"), list):
                raise InputError("'moves' must be a list")
            cast = _checked_cast(game, stored) if "names" in stored else None
            moves = cls(game, stored["moves"]).state().history
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return cls(game, moves, cast)

    def save(self, path: PathLike) -> None:
        """Write it as a small JSON file."""
        stored = {"format": FORMAT, "version": VERSION, **self.game.identity()}
        if self.cast is not None:
            stored |= {"names": list(self.cast.names), "looks": list(self.cast.looks)}
        stored["moves"] = list(self.moves)
        lines = (
            f'  "{key}": {json.dumps(value, separators=(",", ":"))}'
            for key, value in stored.items()
        )
        write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")

    def state(self) -> State:
        """The state after the last move."""
        state = self.game.new_state()
        for number, move in enumerate(self.moves, start=1):
            try:
                state.apply(move)
            except InputError as error:
                raise InputError(f"move {number}: {error}") from None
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
        with replacing(path) as scratch:
            frames[0].save(
                scratch, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
            )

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


def _checked_cast(game: Game, stored: dict[str, Any]) -> Cast:
    seats, kinds = game.num_players, len(Words(game).FIGURES)
    names, looks = stored["names"], stored.get("looks", list(range(seats)))
    if not all(isinstance(values, list) and len(values) == seats for values in (names, looks)):
        raise InputError(f"'names' and 'looks' must each list {seats} seats")
    figures = [whole_number("a look", look, 0, kinds - 1) for look in looks]
    return Cast([as_text(str(name)) for name in names], figures)
