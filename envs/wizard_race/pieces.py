"""Seats, pawns, marks and hands: the small steps of the rules, each written to avoid a branch."""

import numpy as np

from ..engine.randomness import draw_below
from ..jit.compiler import Record, rule, signed, small_index
from ..jit.intrinsics import add_count, nonzero_bits
from . import records as r
from .effects import FORESIGHT, TARGETED_CARDS, WARD


@rule
def seat_after(board: Record, seat: int, steps: int) -> int:
    return signed(board.seats[small_index(seat + steps)])


@rule
def moved(board: Record, position: int, steps: int) -> int:
    """No move goes below the start or past the Hat."""
    # The round trip tells LLVM that the result is no negative index.
    return int(np.int64(np.uint16(min(max(signed(position) + steps, r.START), board.hat))))


@rule
def is_marked(state: Record, wizard: int) -> int:
    """1 if the wizard must miss a turn, else 0."""
    return int(state.marks >> wizard & 1)


@rule
def mark(state: Record, wizard: int, misses_turn: bool) -> None:
    state.marks |= misses_turn << wizard


@rule
def pass_over_marked(state: Record, board: Record) -> int:
    """The next wizard with no mark. Those before it lose theirs."""
    wizard = seat_after(board, state.mover, 1)
    marked = is_marked(state, wizard)  # the first is passed over with no branch to guess
    state.marks ^= marked << wizard
    wizard = seat_after(board, wizard, marked)
    while marked & state.marks >> wizard:
        state.marks ^= 1 << wizard
        wizard = seat_after(board, wizard, 1)
    return wizard


@rule
def random_card(state: Record, board: Record) -> int:
    return signed(board.deck[small_index(draw_below(state, signed(board.deck_size)))])


@rule
def add_cards(state: Record, wizard: int, card: int, count: int) -> None:
    add_count(state.hands[wizard], card, count)
    state.held[wizard] += count


@rule
def block_with_ward(state: Record, target: int) -> bool:
    """A target who holds a Ward, and is not the caster, discards it. Returns whether it did."""
    blocks = (target != state.mover) & (state.hands[target, WARD] > 0)
    add_cards(state, target, WARD, -signed(blocks))
    return bool(blocks)


@rule
def castable(state: Record, board: Record) -> int:
    """The set of actions that cast a card in the hand of whoever is to choose a spell."""
    held = nonzero_bits(state.hands[state.seat]) * (state.phase == r.SPELL_CHOICE)
    at_any_seat = (held & (1 << TARGETED_CARDS) - 1) * board.every_target
    return int(at_any_seat | held >> FORESIGHT << r.CAST_FORESIGHT)
