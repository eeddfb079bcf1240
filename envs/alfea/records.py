"""The records that Alfea's compiled rules work on, and the names of their values."""

import numpy as np

from ..engine.rulebook import state_record
from ..jit.compiler import record_type
from ..jit.llvm import COUNT_LANES

MAX_FAIRIES = 6
MAX_COLOURS = COUNT_LANES
MAX_TILES = 62  # with Alfea, the course fits the 63 value bits of an int64

MAX_PRIZES, MAX_PRIZE = 3, 4

START = 0

DRAW, TIE, CHOOSE, OVER = range(4)  # the phases that are nodes
ARRIVALS = 4  # and the one that the rules pass straight through
PHASE_NAMES = ("draw", "tie", "choose", "over")

# In a set of places, bit p - 1 stands for position p.
BOARD = record_type(
    players=np.int32,
    colours=np.int32,
    chips_per_colour=np.int32,
    hand_size=np.int32,
    alfea=np.int32,  # the position after the last tile
    fountain=np.int32,
    rounds=np.int32,
    glory=np.float64,
    prize_count=np.int8,
    magic_per_round=np.int8,
    next_prize=(np.int8, MAX_PRIZES * MAX_PRIZE + 1),  # by the magic chips still on Alfea
    landings=(np.int64, MAX_COLOURS),  # for each colour, its tiles and Alfea
    always_free=np.int64,  # the Red Fountain and Alfea
    per_colour=np.float32,  # reciprocals that scale an observation
    per_rival=np.float32,
    per_chip=np.float32,
    per_round=np.float32,
    per_trix_turn=np.float32,
    header_size=np.uint16,
    block_size=np.uint16,
    **dict.fromkeys(
        (
            "at_acting",
            "at_seat",
            "at_hand",
            "at_played",
            "at_leader_flights",
            "at_second_flights",
            "at_turns_left",
            "at_prizes_left",
            "at_rounds_left",
            "at_trix_magic",
            "at_position",
            "at_place",
            "at_magic",
            "at_chips",
            "at_flights",
            "at_shown",
        ),
        np.uint16,
    ),
)

STATE = state_record(
    "alfea",
    stream=np.uint64,
    seat=np.uint8,
    truncated=np.bool_,
    phase=np.uint8,
    rounds_left=np.int8,  # after this one
    trix=np.int8,
    trix_magic=np.int8,
    prizes_left=np.int8,  # magic chips still on Alfea
    drawing=np.uint8,  # the fairies who have yet to draw
    arriving=np.int8,  # the fairies who reached Alfea this turn and have no place yet
    pile_size=np.int16,
    pile=(np.int8, MAX_COLOURS),
    played=(np.int8, MAX_COLOURS),  # this round
    hands=(np.int8, (MAX_FAIRIES, MAX_COLOURS)),
    held=(np.int8, MAX_FAIRIES),
    positions=(np.int8, MAX_FAIRIES),
    origins=(np.int8, MAX_FAIRIES),  # where each fairy set out from this turn
    shown=(np.uint8, MAX_FAIRIES),  # the last action of each; a pass before the round's first
    magic=(np.int8, MAX_FAIRIES),
)
