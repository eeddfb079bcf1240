"""Alfea's settings."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from ...common.errors import InputError
from ...common.settings import Settings, one_of, ranged, setting, whole_numbers
from .records import MAX_COLOURS, MAX_FAIRIES, MAX_PRIZE, MAX_PRIZES, MAX_TILES

COLOUR_NAMES = ("red", "orange", "yellow", "green", "blue", "violet", "pink", "white")
DEFAULT_TILES = 23


def _colour_number(value: Any) -> Any:
    if isinstance(value, bool) or (isinstance(value, str) and not value.strip().isdecimal()):
        return COLOUR_NAMES.index(one_of(COLOUR_NAMES, "colour", {"purple": "violet"})(value))
    return value


class AlfeaSettings(Settings):
    following = ("course",)

    players: int = ranged(4, 2, MAX_FAIRIES, "fairies in the team")
    colours: int = ranged(6, 2, MAX_COLOURS, "colours of chips and tiles")
    chips_per_colour: int = ranged(8, 1, 16, "flight chips of each colour")
    hand_size: int = ranged(3, 1, 5, "chips that a fairy holds")
    course: tuple[Annotated[int, BeforeValidator(_colour_number)], ...] = setting(
        (),
        f"a list of 1 to {MAX_TILES} colours, by name or by number below `colours`",
        f"each tile's colour; by default {DEFAULT_TILES} tiles that repeat the colours in order",
        min_length=1,
        max_length=MAX_TILES,
    )
    fountain: int = setting(
        19, "a tile of the course", "the Red Fountain, where the Trix set out", ge=1
    )
    rounds: int = ranged(3, 1, 9, "rounds in a game")
    glory: float = ranged(0.5, 0, 1, "the share of a win that goes with the title")
    prizes: tuple[Annotated[int, whole_numbers(1, MAX_PRIZE)], ...] = setting(
        (2, 1),
        f"a list of 1 to {MAX_PRIZES} numbers of 1 to {MAX_PRIZE}, no more of them than `players`",
        "magic chips for the first, second and third fairy on Alfea",
        min_length=1,
        max_length=MAX_PRIZES,
    )

    def spelled_out(self) -> dict[str, Any]:
        return self.plain() | {"course": [COLOUR_NAMES[colour] for colour in self.course]}

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.course:
            course = tuple(tile % self.colours for tile in range(DEFAULT_TILES))
            object.__setattr__(self, "course", course)
        for tile, colour in enumerate(self.course, start=1):
            if self.colours <= colour < MAX_COLOURS:
                raise InputError(
                    f"course: tile {tile} is {COLOUR_NAMES[colour]} (colour {colour}), but the "
                    f"{self.colours} colours in play are {', '.join(COLOUR_NAMES[: self.colours])}."
                    f" Change the course, or set colours to {colour + 1} or more"
                )
            if not 0 <= colour < self.colours:
                raise InputError(
                    f"course: tile {tile} has colour {colour}, but {self.colours} colours are "
                    f"numbered 0 to {self.colours - 1}. Change the course or set colours"
                )
        if self.fountain > len(self.course):
            raise InputError(
                f"fountain is {self.fountain}, but the course has {len(self.course)} tiles. "
                f"Set fountain to a tile from 1 to {len(self.course)}"
            )
        if len(self.prizes) > self.players:
            raise InputError(
                f"{len(self.prizes)} prizes are too many for {self.players} fairies. Set fewer "
                "prizes or more players"
            )
        chips, dealt = self.colours * self.chips_per_colour, self.players * self.hand_size
        if chips < dealt:
            raise InputError(
                f"{chips} chips cannot deal {self.players} hands of {self.hand_size}. "
                "Raise chips_per_colour or colours, or lower hand_size or players"
            )
        return self
