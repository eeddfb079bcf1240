"""The race's settings, with and without cards."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import model_validator

from ...common.errors import InputError
from ...common.reading import plain_name
from ...common.settings import Settings, ranged, setting, whole_numbers
from . import effects, records
from .events import OMENS, USUAL_EVENTS, USUAL_TILES, Event, EventList, scaled
from .records import FACES, MAX_LAPS, MAX_TILES, MAX_WEIGHT, MAX_WIZARDS

TURNS_PER_LAP = 1000
SCALED = "scaled"
EVEN_DECK = (1,) * effects.CARDS

_MOST_STEPS = 20
_LONG_LAP = 80  # past this many tiles, the default events leave a long stretch bare


def _events_setting(default: EventList) -> tuple[Event, ...]:
    allowed = (
        "a list of {tile, event, to}, at most one a tile and none on the last; "
        f'or "{SCALED}", for the default events fitted to `tiles`'
    )
    events: tuple[Event, ...] = setting(default, allowed, "the board", validate_default=True)
    return events


class RaceSettings(Settings):
    usual_events: ClassVar[EventList] = USUAL_EVENTS
    following = ("max_turns",)
    unseen = ("first_player", "max_turns")

    players: int = ranged(2, 2, MAX_WIZARDS, "wizards in the race")
    tiles: int = ranged(USUAL_TILES, 10, MAX_TILES, "tiles in a lap")
    laps: int = ranged(1, 1, MAX_LAPS, "laps to the Hat")
    first_player: int = setting(0, "a seat, from 0", "who takes the first turn", ge=0)
    max_turns: int = ranged(
        TURNS_PER_LAP,
        1,
        1_000_000,
        f"turns of all seats before the game is cut off; by default {TURNS_PER_LAP} a lap",
    )
    hit_points: int = ranged(effects.HIT_POINTS, 1, 9, "hit points of each side in a fight")
    strengths: tuple[Annotated[int, whole_numbers(0, 9)], ...] = setting(
        effects.STRENGTHS,
        "six numbers of 0 to 9, not all equal",
        "the strength of an attack or a defence, by face",
        min_length=FACES,
        max_length=FACES,
    )
    duel_steps: int = ranged(
        effects.DUEL_STEPS, 1, _MOST_STEPS, "tiles that a duel's winner gains and its loser loses"
    )
    rival_steps: int = ranged(
        effects.RIVAL_STEPS, 1, _MOST_STEPS, "tiles that are won or lost against the old rival"
    )
    troll_steps: int = ranged(
        effects.TROLL_STEPS, 1, _MOST_STEPS, "tiles that are won or lost at the troll"
    )
    events: tuple[Event, ...] = _events_setting(usual_events)

    @property
    def hat(self) -> int:
        return self.tiles * self.laps

    @property
    def event_rules(self) -> tuple[effects.EventRule, ...]:
        return effects.event_rules(self.troll_steps, self.rival_steps)

    @classmethod
    def from_word(cls, name: str, word: str) -> Any:
        if word == SCALED:
            return word
        entries = super().from_word(name, word)
        if name != "events":
            return entries
        return [dict(zip(Event.model_fields, entry.split(":"), strict=False)) for entry in entries]

    def remarks(self) -> Iterator[str]:
        if self.tiles > _LONG_LAP and "events" not in self.model_fields_set:
            yield (
                f"the default events all lie on the first {self.events[-1].tile} of these "
                f"{self.tiles} tiles. To spread them out, set events={SCALED}"
            )

    @model_validator(mode="before")
    @classmethod
    def _read_events(cls, given: Any) -> Any:
        events = given.get("events") if isinstance(given, Mapping) else None
        if isinstance(events, str) and plain_name(events) == SCALED:
            tiles = RaceSettings.checked({"tiles": given.get("tiles", USUAL_TILES), "events": ()})
            return {**given, "events": scaled(cls.usual_events, tiles.tiles)}
        for event in events if isinstance(events, list) else ():
            for name in cls.model_fields.keys() & (event if isinstance(event, dict) else ()):
                raise InputError(
                    f"{name} stands inside an event. In a TOML file all that comes below "
                    f"[[events]] belongs to that event: move {name} above the first [[events]]"
                )
        return given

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
        if len(set(self.strengths)) == 1:
            raise InputError(
                f"strengths cannot all be {self.strengths[0]}: no blow would ever do harm, so no "
                "fight would end"
            )
        self._check_events()
        self._check_hat_is_in_reach()
        return self

    def _check_events(self) -> None:
        taken = set()
        for event in self.events:
            what = f"events: {event.event} on tile {event.tile}"
            if not 1 <= event.tile < self.tiles or (event.to or 0) > self.tiles:
                if "events" not in self.model_fields_set:
                    raise InputError(
                        f"the default events need {self.events[-1].tile + 1} tiles or more, not "
                        f"{self.tiles}: set events={SCALED} to fit them in, or list your own"
                    )
                raise InputError(
                    f"{what} does not fit {self.tiles} tiles: events lie on tiles 1 to "
                    f"{self.tiles - 1}, and 'to' is at most {self.tiles}"
                )
            if event.tile in taken:
                raise InputError(f"{what} shares its tile with another; one a tile is allowed")
            taken.add(event.tile)

    def _check_hat_is_in_reach(self) -> None:
        rules = self.event_rules
        by_tile = {event.tile: event.possible_steps(rules) for event in self.events}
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
    usual_events: ClassVar[EventList] = USUAL_EVENTS + OMENS

    events: tuple[Event, ...] = _events_setting(usual_events)
    hand_limit: int = ranged(2, 1, 4, "spell cards that a wizard may hold")
    open_hands: bool = setting(False, "true or false", "whether all see which cards a wizard holds")
    deck: tuple[Annotated[int, whole_numbers(0, MAX_WEIGHT)], ...] = setting(
        EVEN_DECK,
        f"five weights of 0 to {MAX_WEIGHT}, not all 0",
        f"how often each card is drawn: {', '.join(effects.CARD_NAMES)}",
        min_length=effects.CARDS,
        max_length=effects.CARDS,
    )

    @model_validator(mode="after")
    def _check_deck(self) -> Self:
        if not any(self.deck):
            raise InputError("deck needs a weight above 0. The race with no cards is wizard_race")
        return self
