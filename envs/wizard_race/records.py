"""The records that the race's compiled rules work on, and the names of their values."""

import numpy as np

from ..engine.rulebook import state_record
from ..jit.compiler import record_type
from ..jit.llvm import COUNT_LANES, FLOAT_LANES
from .effects import CARDS, EVENT_NAMES, FORESIGHT, TARGETED_CARDS, WARD

MAX_WIZARDS = 5
MAX_TILES = 250
MAX_LAPS = 10
MAX_WEIGHT = 9  # of a card in the deck
FACES = 6
POSITIONS = MAX_TILES * MAX_LAPS + FACES + 1  # room to look one roll past the Hat
START = 0

SUBJECT, FOE = 0, 1  # the sides of a fight: `state.seat`, and the mover or the rival

ROLL, STRIKE_FIRST, STRIKE_SECOND, ADVANCE, STAY = range(5)
TAKE_LOWER, TAKE_HIGHER, CAST_FORESIGHT, CAST_WARD = range(5, 9)
CAST_AT = 9  # plus the card, plus TARGETED_CARDS for each seat from the mover to the target
ACTION_TARGETS, ACTION_CARDS = np.divmod(
    np.arange(-CAST_AT, MAX_WIZARDS * TARGETED_CARDS), TARGETED_CARDS
)  # from CAST_AT on
ACTION_CARDS[[CAST_FORESIGHT, CAST_WARD]] = FORESIGHT, WARD

# The phases: choices, the end, and then the course of a turn. Of those, the rules pass straight
# through TAKING_DIE, EVENT and the last three; the others are chance nodes.
SPELL_CHOICE, TROLL_CHOICE, DUEL_CHOICE, DICE_CHOICE, OVER = range(5)
DIE, FIRST_DIE, SECOND_DIE, TAKING_DIE, CARD_DRAW, EVENT = range(5, 11)
OMEN_DRAW, TROLL_DIE, ATTACK, DEFENCE, FIGHT_OVER, EVENT_OVER, TURN_OVER = range(11, 18)

PLAIN_ACTIONS = np.zeros(TURN_OVER + 1, np.int64)  # by phase: what is legal with no card
PLAIN_ACTIONS[SPELL_CHOICE] = 1 << ROLL
PLAIN_ACTIONS[TROLL_CHOICE] = 1 << ADVANCE | 1 << STAY
PLAIN_ACTIONS[DUEL_CHOICE] = 1 << STRIKE_FIRST | 1 << STRIKE_SECOND
PLAIN_ACTIONS[DICE_CHOICE] = 1 << TAKE_LOWER | 1 << TAKE_HIGHER

BOARD = record_type(
    # What observers see from each position. It comes first, so that its rows are cache lines.
    scenery=(np.float32, (POSITIONS, FLOAT_LANES)),
    players=np.int32,
    hat=np.int32,
    first_player=np.int32,
    max_turns=np.int32,
    hand_limit=np.int32,  # 0 in the game with no cards
    open_hands=np.bool_,
    every_target=np.int64,  # the actions that cast Tailwind, one for each target
    seats=(np.uint8, 2 * MAX_WIZARDS),  # twice round the table
    hit_points=np.int8,
    strengths=(np.int8, FACES),
    duel_steps=np.int8,
    event_steps=(np.int8, (len(EVENT_NAMES), 2)),  # by event, and whether it was failed
    deck_size=np.uint8,
    deck=(np.uint8, CARDS * MAX_WEIGHT),  # each card, as often as its weight
    weights=(np.float64, CARDS),
    per_weight=np.float64,  # 1 / deck_size
    tile=(np.int16, POSITIONS),  # these three by position
    event=(np.uint8, POSITIONS),
    carry=(np.int16, POSITIONS),  # the steps to an event's `to`
    effect=(np.float32, POSITIONS),  # these two only describe the board to observers
    outlook=(np.float32, POSITIONS),
    block_size=np.uint8,
)

STATE = state_record(
    "wizard_race",
    stream=np.uint64,
    turns=np.int32,
    positions=(np.uint16, MAX_WIZARDS),
    seat=np.uint8,  # who chooses, or meets the event; in a duel, the wizard who was there first
    truncated=np.bool_,
    phase=np.uint8,
    face=np.int8,  # the die that the mover advances by
    mover=np.uint8,
    marks=np.uint8,  # the wizards who must miss a turn
    event=np.uint8,
    before_die=np.bool_,  # a spell set off this event, so the mover has yet to roll
    warded=np.bool_,
    lower_die=np.int8,  # Foresight's faces
    higher_die=np.int8,
    duelling=np.bool_,  # the fight is a duel, not one with the rival
    attacker=np.uint8,  # a side
    attack=np.int8,  # the strength that awaits a defence
    attackers_points=np.int8,  # hit points
    defenders_points=np.int8,
    held=(np.int8, MAX_WIZARDS),
    hands=(np.int8, (MAX_WIZARDS, COUNT_LANES)),
)
