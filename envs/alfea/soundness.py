"""Which records from outside, a snapshot or an imagined state, Alfea's rules can go on from."""

from ..engine import rulebook
from ..engine.rulebook import implements
from ..jit.compiler import Record, rule
from .records import DRAW, MAX_COLOURS, OVER, START, STATE, TIE


@implements(rulebook.is_sound, STATE)
def is_sound(state: Record, board: Record) -> bool:
    everyone = (1 << board.players) - 1
    sound = state.phase <= OVER and state.seat == 0 and 1 <= state.trix <= board.alfea
    sound &= 0 <= state.rounds_left < board.rounds and _pile_is_sound(state, board)
    sound &= state.phase == OVER or (_prize_is_next(state, board) and state.trix < board.alfea)
    sound &= state.phase != DRAW or (state.drawing != 0 and state.pile_size > 0)
    sound &= state.phase != TIE or state.arriving != 0
    sound &= state.drawing <= everyone and 0 <= state.arriving <= everyone
    for fairy in range(board.players):
        sound &= _fairy_is_sound(state, board, fairy)
    return bool(sound)


@rule
def _prize_is_next(state: Record, board: Record) -> bool:
    left = state.prizes_left
    return bool(0 < left <= board.magic_per_round and board.next_prize[left] > 0)


@rule
def _pile_is_sound(state: Record, board: Record) -> bool:
    sound, size = True, 0
    for colour in range(MAX_COLOURS):
        most = board.chips_per_colour if colour < board.colours else 0
        sound &= 0 <= state.pile[colour] <= most and 0 <= state.played[colour] <= most
        size += state.pile[colour]
    return bool(sound and size == state.pile_size)


@rule
def _fairy_is_sound(state: Record, board: Record, fairy: int) -> bool:
    sound = START <= state.positions[fairy] <= board.alfea and state.origins[fairy] >= START
    held = 0
    for colour in range(MAX_COLOURS):
        most = board.hand_size if colour < board.colours else 0
        sound &= 0 <= state.hands[fairy, colour] <= most
        held += state.hands[fairy, colour]
    drawing = state.phase in (DRAW, TIE) and state.drawing >> fairy & 1 != 0
    sound &= held == state.held[fairy] and held + drawing <= board.hand_size
    return bool(sound and state.shown[fairy] <= board.colours)
