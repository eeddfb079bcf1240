"""What each event, duel and card does: the one table that all the race's code reads."""

from typing import NamedTuple

import numpy as np

from ..jit.compiler import Record, rule, signed, small_index


class Effect(NamedTuple):
    steps: int = 0
    misses_turn: bool = False


# How an event is decided.
AT_ONCE = 0
BY_DIE = 1  # an odd face fails; an even one passes, and the wizard may decline the effect
BY_FIGHT = 2  # the foe strikes first
BY_OMEN = 3  # one of FORETOLD happens
FORWARD, BACK = 1, -1


class EventRule(NamedTuple):
    name: str
    title: str
    effect: Effect = Effect()
    decided: int = AT_ONCE
    failure: Effect = Effect()
    carries: int = 0  # to the tile that the board names as `to`, which lies FORWARD or BACK


class Card(NamedTuple):
    name: str
    on_target: Effect | None = None  # a target that is moved meets the event of its new tile


# The defaults of the settings of these names. A board holds its own.
HIT_POINTS, DUEL_STEPS, RIVAL_STEPS, TROLL_STEPS = 3, 3, 5, 3
STRENGTHS = (0, 2, 1, 1, 2, 3)  # of an attack or a defence, by face

_DELAY = Effect(misses_turn=True)


def event_rules(troll: int, rival: int) -> tuple[EventRule, ...]:
    """Those that happen at once come first, so that one comparison with TROLL finds them."""
    return (
        EventRule("none", ""),
        EventRule("forest_path", "Magical Forest Path", carries=FORWARD),
        EventRule("swamp", "Get Lost in the Swamp", Effect(-3)),
        EventRule("vines", "Living Vines", _DELAY),
        EventRule("trees", "The Trees are Alive", _DELAY),
        EventRule("spirits", "Forest Spirits", Effect(+3)),
        EventRule("ill_wind", "An Ill Wind", carries=BACK),
        EventRule("water_spirit", "Water Spirit", carries=FORWARD),
        EventRule("troll", "Troll under the Bridge", Effect(+troll), BY_DIE, Effect(-troll)),
        EventRule("rival", "Your Old Rival", Effect(+rival), BY_FIGHT, Effect(-rival, True)),
        EventRule("omen", "An omen", decided=BY_OMEN),
    )


EVENTS = event_rules(TROLL_STEPS, RIVAL_STEPS)
EVENT_NAMES = tuple(event.name for event in EVENTS)
NO_EVENT, TROLL, RIVAL, OMEN = map(EVENT_NAMES.index, ("none", "troll", "rival", "omen"))
FORETOLD = np.array(
    [EVENT_NAMES.index(name) for name in ("troll", "swamp", "vines", "trees", "spirits", "rival")]
)

# The cards with a target come first. Foresight gives the roll two dice to choose from. A Ward
# leaves out the turn's event if it is cast, and blocks another's spell while it is held.
CARD_RULES = (
    Card("Tailwind", Effect(+2)),
    Card("Gust", Effect(-2)),
    Card("Entangle", _DELAY),
    Card("Foresight"),
    Card("Ward"),
)
CARD_NAMES = tuple(card.name for card in CARD_RULES)
CARDS, TARGETED_CARDS = len(CARD_RULES), sum(card.on_target is not None for card in CARD_RULES)
TAILWIND, GUST, ENTANGLE, FORESIGHT, WARD = range(CARDS)
HIGHEST_DRAWING_FACE = 3

_DELAYS = np.array([[event.effect.misses_turn, event.failure.misses_turn] for event in EVENTS])
_SPELLS = np.array([card.on_target or Effect() for card in CARD_RULES], np.int8)


@rule
def effect_of(board: Record, event: int, carry: int = 0, failed: bool = False) -> Effect:
    """`carry` is the number of steps to the tile's `to`."""
    at = small_index(event), small_index(failed)
    return Effect(signed(board.event_steps[at]) + carry, _DELAYS[at])


@rule
def failure_of(board: Record, event: int) -> Effect:
    return effect_of(board, event, failed=True)


@rule
def duel_effects(board: Record) -> tuple[Effect, Effect]:
    """On the winner, and on the loser."""
    steps = signed(board.duel_steps)
    return Effect(steps, False), Effect(-steps, False)


@rule
def spell_of(card: int) -> Effect:
    row = _SPELLS[small_index(card)]
    return Effect(signed(row[0]), row[1] != 0)


@rule
def strength(board: Record, face: int) -> int:
    return signed(board.strengths[small_index(face - 1)])


@rule
def harm(attack: int, defence: int) -> int:
    """The hit points that are lost where these two strengths meet."""
    return int(max(attack - defence, 0))


class Branch(NamedTuple):
    chance: float
    options: tuple[Effect, ...]  # the wizard's choice; the last is the event's own effect


def branches(events: tuple[EventRule, ...], event: int, fight_won: float = 0.5) -> list[Branch]:
    """Every way in which an event can go, leaving out its `to`."""
    row = events[event]
    if row.decided == BY_OMEN:
        foretold = (branch for one in FORETOLD for branch in branches(events, one, fight_won))
        return [Branch(chance / len(FORETOLD), options) for chance, options in foretold]
    if row.decided == BY_DIE:
        return [Branch(0.5, (row.failure,)), Branch(0.5, (Effect(), row.effect))]
    if row.decided == BY_FIGHT:
        return [Branch(fight_won, (row.effect,)), Branch(1 - fight_won, (row.failure,))]
    return [Branch(1.0, (row.effect,))]
