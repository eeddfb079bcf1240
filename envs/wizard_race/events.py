"""Events as a board lists them: one entry, the default board, and that board at another length."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from ...common.errors import InputError
from ...common.settings import Settings, one_of, setting
from . import effects
from .effects import EVENT_NAMES

EventList = tuple[dict[str, Any], ...]

USUAL_TILES = 70
_TITLES = {event.title: event.name for event in effects.EVENTS[1:]} | {"Old Rival": "rival"}


class Event(Settings):
    tile: int = setting(..., "a tile", "where the event lies")
    event: Annotated[str, BeforeValidator(one_of(EVENT_NAMES[1:], "event", _TITLES))]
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

    def possible_steps(self, rules: tuple[effects.EventRule, ...]) -> set[int]:
        branches = effects.branches(rules, self.number)
        return {self.carry + effect.steps for branch in branches for effect in branch.options}


def _board(**places: dict[int, int] | list[int]) -> EventList:
    events = {
        tile: {"tile": tile, "event": name, "to": tiles[tile] if isinstance(tiles, dict) else None}
        for name, tiles in places.items()
        for tile in tiles
    }
    return tuple(events[tile] for tile in sorted(events))


USUAL_EVENTS = _board(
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
OMENS = _board(omen=[6, 13, 25, 33, 42, 49, 57, 63])


def scaled(events: EventList, tiles: int) -> EventList:
    """Events for `USUAL_TILES`, with their places and their `to` in proportion on `tiles`.

    One whose tile is taken moves to a neighbour, or is left out. The first of each kind has the
    first pick, so that a short race keeps its variety.
    """
    scale, kinds, placed = tiles / USUAL_TILES, Counter[str](), dict[int, dict[str, Any]]()
    ranks = []
    for event in events:
        ranks.append(kinds[event["event"]])
        kinds[event["event"]] += 1
    for _, event in sorted(zip(ranks, events, strict=True), key=lambda pair: pair[0]):
        ideal = event["tile"] * scale
        near = sorted(range(round(ideal) - 1, round(ideal) + 2), key=lambda at: abs(at - ideal))
        if free := [tile for tile in near if 1 <= tile < tiles and tile not in placed]:
            tile, to = free[0], None
            if event["to"] is not None:
                to = min(max(tile + round((event["to"] - event["tile"]) * scale), 1), tiles)
            placed[tile] = event | {"tile": tile, "to": to}
    return tuple(placed[tile] for tile in sorted(placed))
