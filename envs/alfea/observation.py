"""What a fairy sees, and how a state is imagined from it. Version 0 is frozen."""

from .. import rulebook
from ..compiler import Array, Record, rule
from ..layout import Field, Layout
from ..machine import copy_floats, write_bits, write_counts
from ..randomness import draw_below
from ..rulebook import implements
from . import rules
from .records import CHOOSE, MAGIC_PER_ROUND, STATE
from .settings import AlfeaSettings

PLAYED_SCALE = 0.25
MAGIC_SCALE = 0.25
_BLOCK_SCALARS = 4  # the single values that open a block; flights and shown follow


def layout_of(settings: AlfeaSettings) -> Layout:
    colours = settings.colours
    # A little slack covers float32 rounding of the scaled values.
    farthest = (len(settings.course) + 1.001) / colours
    most_magic = MAGIC_PER_ROUND * settings.rounds * MAGIC_SCALE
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
        Field("prizes_left", 1, "magic chips still on Alfea, / 4"),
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


@implements(rulebook.observe, STATE)
def observe(state: Record, board: Record, seats: int, rows: Array) -> None:
    """Write every row: each fairy's block is worked out once, in her own row, and then copied."""
    free = rules.free_places(state, board)
    leader = second = 0
    for fairy in range(board.players):
        place = rules.place(state, board, fairy)
        leader += fairy * (place == 0)
        second += fairy * (place == 1)
        _write_own_block(state, board, fairy, place, free, rows[fairy])
    own = board.header_size
    for observer in range(board.players):
        row = rows[observer]
        _write_header(state, board, observer, row)
        flights = own + board.at_flights
        copy_floats(row, board.at_leader_flights, rows[leader], flights, board.colours)
        copy_floats(row, board.at_second_flights, rows[second], flights, board.colours)
        for after in range(1, board.players):
            fairy = observer + after
            source = rows[fairy - board.players if fairy >= board.players else fairy]
            block = own + after * board.block_size
            copy_floats(row, block, source, own, _BLOCK_SCALARS)
            copy_floats(row, block + board.at_flights, source, flights, 2 * board.colours)


@rule
def _write_own_block(
    state: Record, board: Record, fairy: int, place: int, free: int, row: Array
) -> None:
    block, position = board.header_size, state.positions[fairy]
    row[block + board.at_position] = position * board.per_colour
    row[block + board.at_place] = place * board.per_rival
    row[block + board.at_magic] = state.magic[fairy] * MAGIC_SCALE
    row[block + board.at_chips] = state.held[fairy] * board.per_chip
    scale = board.per_colour * (position != board.alfea)
    for colour in range(board.colours):
        row[block + board.at_flights + colour] = rules.flight(board, free, position, colour) * scale
    write_bits(row, block + board.at_shown, 1 << state.shown[fairy], board.colours)


@rule
def _write_header(state: Record, board: Record, fairy: int, row: Array) -> None:
    row[board.at_acting] = state.phase == CHOOSE
    write_bits(row, board.at_seat, 1 << fairy, board.players)
    write_counts(row, board.at_hand, state.hands[fairy], board.colours, 1.0)
    write_counts(row, board.at_played, state.played, board.colours, PLAYED_SCALE)
    row[board.at_turns_left] = (board.alfea - state.trix) * board.per_trix_turn
    row[board.at_prizes_left] = state.prizes_left * MAGIC_SCALE
    row[board.at_rounds_left] = state.rounds_left * board.per_round
    row[board.at_trix_magic] = state.trix_magic * MAGIC_SCALE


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
            _deal_unseen_chips(state, fairy)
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
def _deal_unseen_chips(state: Record, fairy: int) -> None:
    for _ in range(state.held[fairy]):
        colour = rules.chip_in_pile(state, draw_below(state, state.pile_size))
        state.pile[colour] -= 1
        state.pile_size -= 1
        state.hands[fairy, colour] += 1
