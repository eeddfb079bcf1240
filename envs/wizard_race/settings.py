"""The race's settings, with and without cards."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from ...common.errors import InputError
from ...common.settings import Settings, one_of, ranged, setting
from . import effects, records
from .effects import EVENT_NAMES
from .records import FACES, MAX_LAPS, MAX_TILES, MAX_WIZARDS

TURNS_PER_LAP = 1000


class Event(Settings):
    tile: int = setting(..., "a tile", "where the event lies")
    event: Annotated[str, BeforeValidator(one_of(EVENT_NAMES[1:], "event"))]
    to: int | None = setting(None, "a tile", "where it carries a wizard")

    @model_validator(mode="after")
    def _check_destination(self) -> Self:
        what, carries = f"{self.event} on tile {self.tile}", effects.EVENTS[self.number].carries
        if not carries:
            if self.to is not None:
                carriers = ", ".join(event.name for event in effects.EVENTS if event.carries)
                raise InputError(f"{what} takes no 'to'; only {carriers} do")
        elif carries == effects.FORWARD:
            if self.to is None or self.to <= self.tile:
                raise InputError(f"{what} needs a 'to' above {self.tile}, not {self.to}")
        elif self.to is None or not 1 <= self.to < self.tile:
            raise InputError(f"{what} needs a 'to' from 1 to below {self.tile}, not {self.to}")
        return self

    @property
    def number(self) -> int:
        return EVENT_NAMES.index(self.event)

    @property
    def carry(self) -> int:
        return 0 if self.to is None else self.to - self.tile

    def possible_steps(self) -> set[int]:
        options = (effect for branch in effects.branches(self.number) for effect in branch.options)
        return {self.carry + effect.steps for effect in options}


def _board(**places: dict[int, int] | list[int]) -> tuple[dict[str, object], ...]:
    events: dict[int, dict[str, object]] = {
        tile: {"tile": tile, "event": name, "to": tiles[tile] if isinstance(tiles, dict) else None}
        for name, tiles in places.items()
        for tile in tiles
    }
    return tuple(events[tile] for tile in sorted(events))


_USUAL_EVENTS = _board(
    troll=[27, 44],
    forest_path={11: 21, 46: 55},
    swamp=[15, 50],
    vines=[8, 40],
    trees=[23, 56],
    spirits=[4, 36],
    rival=[19, 59],
    ill_wind={35: 20, 66: 52},
    water_spirit={29: 41, 53: 61},
)
_OMENS = _board(omen=[6, 13, 25, 33, 42, 49, 57, 63])


def _events_setting(default: tuple[dict[str, object], ...]) -> tuple[Event, ...]:
    allowed = "a list of {tile, event, to}, at most one a tile and none on the last"
    events: tuple[Event, ...] = setting(default, allowed, "the board", validate_default=True)
    return events


class RaceSettings(Settings):
    following = ("max_turns",)
    unseen = ("first_player", "max_turns")

    players: int = ranged(2, 2, MAX_WIZARDS, "wizards in the race")
    tiles: int = ranged(70, 10, MAX_TILES, "tiles in a lap")
    laps: int = ranged(1, 1, MAX_LAPS, "laps to the Hat")
    first_player: int = setting(0, "a seat, from 0", "who takes the first turn", ge=0)
    max_turns: int = ranged(
        TURNS_PER_LAP,
        1,
        1_000_000,
        f"turns of all seats before the game is cut off; by default {TURNS_PER_LAP} a lap",
    )
    events: tuple[Event, ...] = _events_setting(_USUAL_EVENTS)

    @property
    def hat(self) -> int:
        return self.tiles * self.laps

    @classmethod
    def from_word(cls, name: str, word: str) -> Any:
        entries = super().from_word(name, word)  # of `events`, the only list
        return [dict(zip(Event.model_fields, entry.split(":"), strict=False)) for entry in entries]

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if "max_turns" not in self.model_fields_set:
            object.__setattr__(self, "max_turns", TURNS_PER_LAP * self.laps)
        object.__setattr__(self, "events", tuple(sorted(self.events, key=lambda one: one.tile)))
        if self.first_player >= self.players:
            raise InputError(
                f"first_player is {self.first_player}, but {self.players} players sit in "
                f"seats 0 to {self.players - 1}"
            )
        self._check_events()
        self._check_hat_is_in_reach()
        return self

    def _check_events(self) -> None:
        taken = set()
        for event in self.events:
            what = f"events: {event.event} on tile {event.tile}"
            if not 1 <= event.tile < self.tiles or (event.to or 0) > self.tiles:
                usual = "events" not in self.model_fields_set
                raise InputError(
                    f"{what} does not fit {self.tiles} tiles: events lie on tiles 1 to "
                    f"{self.tiles - 1}, and 'to' is at most {self.tiles}"
                    + (
                        ". Fewer than 67 tiles need events of their own: set events"
                        if usual
                        else ""
                    )
                )
            if event.tile in taken:
                raise InputError(f"{what} shares its tile with another; one a tile is allowed")
            taken.add(event.tile)

    def _check_hat_is_in_reach(self) -> None:
        by_tile = {event.tile: event.possible_steps() for event in self.events}
        reached, frontier = {records.START}, [records.START]
        while frontier:
            position = frontier.pop()
            for landing in range(position + 1, position + FACES + 1):
                for steps in by_tile.get(landing % self.tiles, [0]) if landing < self.hat else [0]:
                    rest = max(landing + steps, records.START)
                    if rest >= self.hat:
                        return
                    if rest not in reached:
                        reached.add(rest)
                        frontier.append(rest)
        raise InputError(
            "events: the Hat cannot be reached. By dice and events a wizard gets no farther than "
            f"position {max(reached)}; clear one of the {FACES} tiles after it"
        )


class SpellbookSettings(RaceSettings):
    events: tuple[Event, ...] = _events_setting(_USUAL_EVENTS + _OMENS)
    hand_limit: int = ranged(2, 1, 4, "spell cards that a wizard may hold")
    open_hands: bool = setting(False, "true or false", "whether all see which cards a wizard holds")
