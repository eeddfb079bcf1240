"""The compiled loops behind `BatchEnv`. Each works on games `first` to `last`, so threads can share."""

import numpy as np

from . import rulebook
from .compiler import Array, Record, kernel, rule
from .machine import count_bits, lowest_bit, nth_bit, write_flags
from .randomness import scaled_below, stream_of
from .rulebook import TERMINAL

RESETTING, AUTORESET, OBSERVE_ALL, SKIP_FORCED = 1, 2, 4, 8  # the flags of `advance`
ALL_LEGAL = -1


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
    board, seats = boards[0], legal.shape[1]
    _clear(rewards[first:last])
    for game in range(first, last):
        state = states[game]
        over = rulebook.kind(state) == TERMINAL
        if not where[game] or (over and not flags & RESETTING):
            terminated[game] &= over
            truncated[game] &= over
            continue
        terminated[game] = truncated[game] = False
        # One loop serves the step and the reset after it, so the rules are compiled once.
        starting = flags & RESETTING
        while True:
            if starting:
                game_ids[game] = next_ids[game]
                next_ids[game] += len(states)
                state.stream = stream_of(keys[game], game_ids[game])
                rulebook.start(state, board)
            else:
                rulebook.apply_actions(state, board, actions[game])
            rulebook.settle(state, board)
            over = rulebook.kind(state) == TERMINAL
            if not over:
                if flags & SKIP_FORCED and _is_forced(state, board, actions[game]):
                    starting = False
                    continue
                break
            truncated[game], terminated[game] = state.truncated, not state.truncated
            for seat in range(seats):
                rewards[game, seat] = rulebook.final_return(state, board, seat)
            starting = flags & AUTORESET
            if not starting:
                break
        observers = _publish_choices(
            state, board, idle_action, legal[game], masks[game], acting[game]
        )
        if over or flags & OBSERVE_ALL:
            observers = (1 << seats) - 1
        rulebook.observe(state, board, observers, observations[game])


@rule
def _clear(rewards: Array) -> None:
    flat = rewards.reshape(rewards.size)
    for index in range(len(flat)):
        flat[index] = 0


@rule
def _is_forced(state: Record, board: Record, actions: Array) -> bool:
    """Whether no seat has a choice. If so, `actions` now holds the forced ones."""
    for seat in range(len(actions)):
        choices = rulebook.legal_actions(state, board, seat)
        if count_bits(choices) > 1:
            return False
        actions[seat] = lowest_bit(choices)
    return True


@rule
def _publish_choices(
    state: Record, board: Record, idle_action: int, legal: Array, masks: Array, acting: Array
) -> int:
    """Write each seat's choices, and return the seats that act."""
    actors = 0
    for seat in range(len(legal)):
        choices = rulebook.legal_actions(state, board, seat)
        acts = choices != 0
        legal[seat], acting[seat] = choices, acts
        write_flags(masks[seat], choices | (not acts) << idle_action)
        actors |= acts << seat
    return actors


@kernel
def first_illegal(first: int, last: int, actions: Array, where: Array, legal: Array) -> int:
    """The flat index of the first illegal action of a game in `where`, or ALL_LEGAL."""
    seats = legal.shape[1]
    count = (last - first) * seats
    chosen, allowed = actions[first:last].reshape(count), legal[first:last].reshape(count)
    faults = 0
    for index in range(count):  # no early exit, so that it runs on vectors
        faults += _is_illegal(chosen[index], allowed[index])
    if faults:
        for index in range(count):
            if where[first + index // seats] and _is_illegal(chosen[index], allowed[index]):
                return int(first * seats + index)
    return ALL_LEGAL


@rule
def _is_illegal(action: int, choices: int) -> bool:
    return (choices != 0) & ((action >> 5 != 0) | (choices >> (action & 31) & 1 == 0))


@kernel
def choose_randomly(
    first: int, last: int, actions: Array, legal: Array, idle_action: int, key: int, calls: int
) -> None:
    count = (last - first) * legal.shape[1]
    chosen, allowed = actions[first:last].reshape(count), legal[first:last].reshape(count)
    number = calls * legal.size + first * legal.shape[1]
    for index in range(count):
        choices = np.int64(allowed[index]) | (allowed[index] == 0) << idle_action
        pick = scaled_below(stream_of(key, number + index), count_bits(choices))
        chosen[index] = nth_bit(choices, pick)
