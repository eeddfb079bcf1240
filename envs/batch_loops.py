"""The compiled loops behind `BatchEnv`. Each works on games `first` to `last`, for one thread."""

import numpy as np

from . import rulebook
from .compiler import Array, Record, kernel, rule
from .machine import count_bits, few, lowest_bit, nth_bit, prefetch, write_flags
from .randomness import scaled_below, stream_of
from .rulebook import TERMINAL, TURN

RESETTING, AUTORESET, OBSERVE_ALL, SKIP_FORCED = 1, 2, 4, 8  # the flags of `advance`
ALL_LEGAL = -1

_BLOCK = 64  # games that are played and then shown, while they are in the nearest cache
_LINE_FLOATS = 16  # in a cache line


@kernel
def advance(
    first: int,
    last: int,
    flags: int,
    actions: Array,
    where: Array,
    boards: Array,
    idle_action: int,
    states: Array,
    keys: Array,
    next_ids: Array,
    legal: Array,
    observations: Array,
    masks: Array,
    acting: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    game_ids: Array,
) -> None:
    """Step or reset the games in `where`, and write what their seats now see."""
    board = boards[0]
    _clear(rewards[first:last])
    for base in range(first, last, _BLOCK):
        block = range(np.uint64(base), np.uint64(min(base + _BLOCK, last)))
        for game in block:
            state = states[game]
            over, starting = rulebook.kind(state) == TERMINAL, flags & RESETTING
            if not where[game] or (over and not starting):
                terminated[game] &= over
                truncated[game] &= over
                continue
            terminated[game] = truncated[game] = False
            while True:  # one loop for the step and the reset after it: the rules compile once
                if starting:
                    game_ids[game] = next_ids[game]
                    next_ids[game] += len(states)
                    state.stream = stream_of(keys[game], game_ids[game])
                    rulebook.start(state, board)
                else:
                    rulebook.take_actions(state, board, actions[game])
                rulebook.settle(state, board)
                if rulebook.kind(state) == TERMINAL:
                    terminated[game], truncated[game] = not state.truncated, state.truncated
                    for seat in few(board.players):
                        rewards[game, seat] = rulebook.final_return(state, board, seat)
                    starting = flags & AUTORESET
                    if not starting:
                        break
                elif flags & SKIP_FORCED and _is_forced(state, board, actions[game]):
                    starting = 0
                else:
                    break
            _fetch_rows(state, observations[game])
        for game in block:
            if where[game]:
                state = states[game]
                observers = _show_choices(state, board, idle_action, legal[game], masks[game], acting[game])
                if not observers or flags & OBSERVE_ALL:
                    observers = (1 << board.players) - 1
                rulebook.observe(state, board, observers, observations[game])


@rule
def _clear(rewards: Array) -> None:
    flat = rewards.reshape(rewards.size)
    for index in range(len(flat)):
        flat[index] = 0


@rule
def _is_forced(state: Record, board: Record, actions: Array) -> bool:
    """Whether no seat has a choice. If so, `actions` now holds the forced ones."""
    for seat in few(board.players):
        choices = rulebook.legal_actions(state, board, seat)
        if count_bits(choices) > 1:
            return False
        actions[seat] = lowest_bit(choices)
    return True


@rule
def _show_choices(
    state: Record, board: Record, idle_action: int, legal: Array, masks: Array, acting: Array
) -> int:
    """Write each seat's choices, and return the seats that act."""
    actors = 0
    for seat in few(board.players):
        choices = rulebook.legal_actions(state, board, seat)
        legal[seat], acting[seat] = choices, choices != 0
        write_flags(masks[seat], choices | (choices == 0) << idle_action, masks.shape[1])
        actors |= (choices != 0) << seat
    return actors


@rule
def _fetch_rows(state: Record, rows: Array) -> None:
    """Ask for the memory that `observe` will write, so that it arrives while others play."""
    at = rows.shape[1] if rulebook.kind(state) == TURN else rows.size
    row = rows[state.seat]
    while at >= 0:
        prefetch(row, at)
        at -= _LINE_FLOATS


@kernel
def first_illegal(
    first: int, last: int, actions: Array, where: Array, legal: Array
) -> int:
    """The flat index of the first illegal action of a game in `where`, or ALL_LEGAL."""
    seats = legal.shape[1]
    count = (last - first) * seats
    chosen, allowed = actions[first:last].reshape(count), legal[first:last].reshape(count)
    faults = 0
    for index in range(count):  # no early exit, so that it runs on vectors
        faults += _is_illegal(chosen[index], allowed[index])
    for game in range(first, last if faults else first):
        for seat in range(seats if where[game] else 0):
            if _is_illegal(actions[game, seat], legal[game, seat]):
                return int(game * seats + seat)
    return ALL_LEGAL


@rule
def _is_illegal(action: int, choices: int) -> bool:
    return (choices != 0) & ((action >> 5 != 0) | (choices >> (action & 31) & 1 == 0))


@kernel
def choose_randomly(
    first: int,
    last: int,
    actions: Array,
    legal: Array,
    idle_action: int,
    key: int,
    calls: int,
) -> None:
    count = (last - first) * legal.shape[1]
    chosen, allowed = actions[first:last].reshape(count), legal[first:last].reshape(count)
    number = calls * legal.size + first * legal.shape[1]
    for index in range(count):  # two loops, as only the first can run on vectors
        choices = np.int64(allowed[index])
        chosen[index] = scaled_below(stream_of(key, number + index), count_bits(choices))
    for index in range(count):
        choices = allowed[index] | (allowed[index] == 0) << idle_action
        chosen[index] = nth_bit(choices, chosen[index])
