"""What a fairy sees, and how a state is imagined from it. Version 0 is frozen."""

import numpy as np

from ...common.arrays import Array
from ..engine import rulebook
from ..engine.game import Game
from ..engine.layout import Field, Layout
from ..engine.randomness import draw_below
from ..engine.rulebook import implements
from ..jit.compiler import Record, rule
from ..jit.intrinsics import bin_of, few, write_bits, write_counts, write_distances, write_four
from . import rules
from .records import CHOOSE, STATE
from .settings import AlfeaSettings

PLAYED_SCALE = 0.25
MAGIC_SCALE = 0.25


def layout_of(settings: AlfeaSettings) -> Layout:
    colours = settings.colours
    # A little slack covers float32 rounding of the scaled values.
    farthest = (len(settings.course) + 1.001) / colours
    a_round = sum(settings.prizes) * MAGIC_SCALE
    most_magic = a_round * settings.rounds
    header = [
        Field("acting", 1, "1 while chips are being chosen"),
        Field("seat", settings.players, "her seat, one-hot"),
        Field("hand", colours, "her chips of each colour", high=settings.hand_size),
        Field(
            "played",
            colours,
            "chips of each colour played this round, / 4",
            high=settings.chips_per_colour * PLAYED_SCALE,
        ),
        Field("leader_flights", colours, "`flights` of the fairy in first place", high=farthest),
        Field("second_flights", colours, "`flights` of the fairy in second place", high=farthest),
        Field("turns_left", 1, "the share of their way that the Trix have still to go"),
        Field("prizes_left", 1, "magic chips still on Alfea, / 4", high=max(a_round, 1.0)),
        Field("rounds_left", 1, "rounds after this one, / `rounds`"),
        Field("trix_magic", 1, "magic chips of the Trix, / 4", high=most_magic),
    ]
    block = [
        Field("position", 1, "position / `colours`", high=farthest),
        Field("place", 1, "the share of the other fairies who are ahead (ties by seat)"),
        Field("magic", 1, "magic chips, / 4", high=most_magic),
        Field("chips", 1, "chips in hand, / `hand_size`"),
        Field(
            "flights",
            colours,
            "how far each colour would carry her, / `colours`; 0 on Alfea",
            high=farthest,
        ),
        Field("shown", colours, "the chip that she showed last turn, one-hot; 0 for none"),
    ]
    return Layout(header, block, settings.players)


def magic_won(game: Game, observations: Array) -> Array:
    """The team's magic chips: what reward shaping pays for."""
    return np.asarray(sum(game.layout.by_seat(observations, "magic")[..., 0].T) / MAGIC_SCALE)


@implements(rulebook.observe, STATE)
def observe(state: Record, board: Record, seats: int, rows: Array) -> None:
    """Write every row, so that each fairy's block is worked out only once."""
    free = rules.free_places(state, board)
    leader = second = 0
    for fairy in few(board.players):
        place = rules.place(state, board, fairy)
        leader += state.positions[fairy] * (place == 0)
        second += state.positions[fairy] * (place == 1)
        for observer in few(board.players):
            after = fairy - observer + board.players * (fairy < observer)
            block = board.header_size + after * board.block_size
            _write_block(state, board, fairy, place, free, rows[observer], block)
    for observer in few(board.players):
        _write_header(state, board, observer, rows[observer])
        _write_flights(board, free, leader, rows[observer], board.at_leader_flights)
        _write_flights(board, free, second, rows[observer], board.at_second_flights)


@rule
def _write_flights(board: Record, free: int, position: int, row: Array, at: int) -> None:
    """`rules.flight` for all colours at once."""
    scale = board.per_colour * (position != board.alfea)
    write_distances(row, at, board.landings, free, position, board.colours, scale)


@rule
def _write_block(
    state: Record, board: Record, fairy: int, place: int, free: int, row: Array, block: int
) -> None:
    position, magic = state.positions[fairy], state.magic[fairy] * MAGIC_SCALE
    place_share, chips = place * board.per_rival, state.held[fairy] * board.per_chip
    write_four(
        row, block + board.at_position, position * board.per_colour, place_share, magic, chips
    )
    _write_flights(board, free, position, row, block + board.at_flights)
    write_bits(row, block + board.at_shown, 1 << state.shown[fairy], board.colours)


@rule
def _write_header(state: Record, board: Record, fairy: int, row: Array) -> None:
    acting = (state.phase == CHOOSE) << board.at_acting
    write_bits(row, 0, acting | 1 << board.at_seat + fairy, board.at_hand)
    write_counts(row, board.at_hand, state.hands[fairy], board.colours, 1.0)
    write_counts(row, board.at_played, state.played, board.colours, PLAYED_SCALE)
    write_four(
        row,
        board.at_turns_left,
        (board.alfea - state.trix) * board.per_trix_turn,
        state.prizes_left * MAGIC_SCALE,
        state.rounds_left * board.per_round,
        state.trix_magic * MAGIC_SCALE,
    )


@implements(rulebook.imagine, STATE)
def imagine(state: Record, board: Record, observation: Array) -> int:
    rules.start(state, board)
    state.phase = CHOOSE
    state.trix = board.alfea - round(observation[board.at_turns_left] / board.per_trix_turn)
    state.prizes_left = round(observation[board.at_prizes_left] / MAGIC_SCALE)
    state.rounds_left = round(observation[board.at_rounds_left] / board.per_round)
    state.trix_magic = round(observation[board.at_trix_magic] / MAGIC_SCALE)
    observer = 0
    for seat in range(board.players):
        if observation[board.at_seat + seat]:
            observer = seat
    for colour in range(board.colours):
        state.played[colour] = round(observation[board.at_played + colour] / PLAYED_SCALE)
        state.hands[observer, colour] = round(observation[board.at_hand + colour])
        seen = state.played[colour] + state.hands[observer, colour]
        state.pile[colour] -= seen
        state.pile_size -= seen
    for after in range(board.players):
        fairy = (observer + after) % board.players
        _read_block(state, board, fairy, observation, board.header_size + after * board.block_size)
        if fairy != observer:
            _deal_unseen_chips(state, board, fairy)
    return observer


@rule
def _read_block(state: Record, board: Record, fairy: int, observation: Array, block: int) -> None:
    state.positions[fairy] = round(observation[block + board.at_position] / board.per_colour)
    state.magic[fairy] = round(observation[block + board.at_magic] / MAGIC_SCALE)
    state.held[fairy] = round(observation[block + board.at_chips] / board.per_chip)
    for colour in range(board.colours):
        if observation[block + board.at_shown + colour]:
            state.shown[fairy] = colour


@rule
def _deal_unseen_chips(state: Record, board: Record, fairy: int) -> None:
    for _ in range(state.held[fairy]):
        colour = min(bin_of(state.pile, draw_below(state, state.pile_size)), board.colours - 1)
        state.pile[colour] -= 1
        state.pile_size -= 1
        state.hands[fairy, colour] += 1
