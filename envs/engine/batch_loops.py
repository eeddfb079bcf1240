"""The compiled loops behind `BatchEnv`. Each works on games `first` to `last`, for one thread."""

import numpy as np

from ...common.arrays import Array
from ..jit.compiler import Record, kernel, rule, signed
from ..jit.intrinsics import count_bits, few, lowest_bit, nth_bit, prefetch, write_flags
from . import rulebook
from .randomness import scaled_below, stream_of
from .rulebook import TERMINAL, TURN

RESETTING, AUTORESET, OBSERVE_ALL, SKIP_FORCED = 1, 2, 4, 8  # the flags of `advance`
GOING_ON = 16  # with RESETTING: from the states as they are
ALL_LEGAL = -1

# Games are played and then shown a block at a time, while they are in the nearest cache.
_BLOCK = 63  # so that a set of them is one integer
_LINE_FLOATS = 16  # in a cache line
_CACHED_FLOATS = 2**19  # more observations than this are fetched ahead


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
    board, distant = boards[0], observations.size > _CACHED_FLOATS
    _clear(rewards[first:last])
    for base in range(first, last, _BLOCK):
        block = slice(base, min(base + _BLOCK, last))
        games, moves = states[block], actions[block]
        moving = _take_actions(
            games, board, flags, moves, where[block], terminated[block], truncated[block]
        )
        starting = moving if flags & (RESETTING | GOING_ON) == RESETTING else 0
        unsettled = moving
        while unsettled:  # one loop for the step and the reset after it, so the rules compile once
            _start(
                games, board, starting, len(states), keys[block], next_ids[block], game_ids[block]
            )
            ended = _settle(games, board, unsettled, observations[block], distant)
            _pay_out(games, board, ended, rewards[block], terminated[block], truncated[block])
            unsettled = starting = ended if flags & AUTORESET else 0
            if flags & SKIP_FORCED:
                unsettled = _take_forced_actions(games, board, moving, moves)
        everyone = (1 << board.players) - 1 if flags & OBSERVE_ALL else 0
        _show_choices(games, board, moving, idle_action, legal[block], masks[block], acting[block])
        _observe(games, board, moving, everyone, observations[block])


@rule
def _take_actions(
    games: Array,
    board: Record,
    flags: int,
    actions: Array,
    where: Array,
    terminated: Array,
    truncated: Array,
) -> int:
    """Returns the set of games that move. A flag stays up while its finished game stays."""
    moving = 0
    for game in range(len(games)):
        moving |= where[game] << game
    if flags & AUTORESET:  # then no game stays finished
        _clear(terminated)
        _clear(truncated)
    else:
        for game in range(len(games)):
            stays = rulebook.kind(games[game]) == TERMINAL and not (
                flags & RESETTING and where[game]
            )
            moving &= ~(stays << game)
            terminated[game] &= stays
            truncated[game] &= stays
    left = 0 if flags & RESETTING else moving
    while left:
        game, left = lowest_bit(left), left & left - 1
        rulebook.take_actions(games[game], board, actions[game])
        rulebook.begin_settling(games[game], board)
    return moving


@rule
def _start(
    games: Array,
    board: Record,
    chosen: int,
    stride: int,
    keys: Array,
    next_ids: Array,
    game_ids: Array,
) -> None:
    while chosen:
        game, chosen = lowest_bit(chosen), chosen & chosen - 1
        game_ids[game] = next_ids[game]
        next_ids[game] += stride
        games[game].stream = stream_of(keys[game], game_ids[game])
        rulebook.start(games[game], board)


@rule
def _settle(games: Array, board: Record, chosen: int, observations: Array, distant: bool) -> int:
    """Settle a set of games, and return those that are then over."""
    ended = 0
    while chosen:
        game, chosen = lowest_bit(chosen), chosen & chosen - 1
        rulebook.settle(games[game], board)
        ended |= (rulebook.kind(games[game]) == TERMINAL) << game
        if distant:
            _fetch_rows(games[game], observations[game])
    return ended


@rule
def _fetch_rows(state: Record, rows: Array) -> None:
    """Ask for the memory that `observe` will write, so that it arrives while others play."""
    row, at = rows[state.seat], rows.shape[1] if rulebook.kind(state) == TURN else rows.size
    while at > 0:
        prefetch(row, at - 1)
        at -= _LINE_FLOATS
    prefetch(row, 0)


@rule
def _pay_out(
    games: Array, board: Record, ended: int, rewards: Array, terminated: Array, truncated: Array
) -> None:
    while ended:
        game, ended = lowest_bit(ended), ended & ended - 1
        terminated[game], truncated[game] = not games[game].truncated, games[game].truncated
        for seat in few(board.players):
            rewards[game, seat] = rulebook.final_return(games[game], board, seat)


@rule
def _clear(array: Array) -> None:
    for index in range(array.size):
        array.flat[index] = 0


@rule
def _take_forced_actions(games: Array, board: Record, chosen: int, actions: Array) -> int:
    """Move on, and return, the games in which no seat has a choice."""
    moved = 0
    while chosen:
        game, chosen = lowest_bit(chosen), chosen & chosen - 1
        forced = rulebook.kind(games[game]) != TERMINAL
        for seat in few(board.players):
            choices = rulebook.legal_actions(games[game], board, seat)
            forced &= count_bits(choices) <= 1
            actions[game, seat] = lowest_bit(choices)
        if forced:
            rulebook.take_actions(games[game], board, actions[game])
            moved |= 1 << game
    return moved


@rule
def _show_choices(
    games: Array,
    board: Record,
    chosen: int,
    idle_action: int,
    legal: Array,
    masks: Array,
    acting: Array,
) -> None:
    while chosen:
        game, chosen = lowest_bit(chosen), chosen & chosen - 1
        state = games[game]
        if rulebook.kind(state) == TURN:
            legal[game, 0] = legal[game, 1] = 0
            for seat in few(board.players - 2):
                legal[game, seat + 2] = 0
            legal[game, state.seat] = rulebook.legal_actions(state, board, state.seat)
        else:
            for seat in few(board.players):
                legal[game, seat] = rulebook.legal_actions(state, board, seat)
    seats, actions = legal.size, masks.shape[2]
    choices, acts, rows = legal.reshape(seats), acting.reshape(seats), masks.reshape(seats, actions)
    for index in range(seats):
        acts[index] = choices[index] != 0
    for index in range(np.uint16(seats)):
        write_flags(rows[index], choices[index] | (choices[index] == 0) << idle_action, actions)


@rule
def _observe(games: Array, board: Record, chosen: int, everyone: int, observations: Array) -> None:
    while chosen:
        game, chosen = lowest_bit(chosen), chosen & chosen - 1
        state = games[game]
        seats = 1 << state.seat if rulebook.kind(state) == TURN else (1 << board.players) - 1
        rulebook.observe(state, board, seats | everyone, observations[game])


@kernel
def copy_games(
    states: Array,
    legal: Array,
    slots: Array,
    key: int,
    deals: Array,
    copies: Array,
    copies_legal: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    """Copy the games in `slots`, and give each the dice of its deal."""
    for at in range(len(slots)):
        copies[at] = states[slots[at]]
        game = copies[at]
        game.stream = stream_of(key, deals[at])
        for seat in few(legal.shape[1]):
            copies_legal[at, seat] = legal[slots[at], seat]
        if rulebook.kind(game) == TERMINAL:
            terminated[at], truncated[at] = not game.truncated, game.truncated


@kernel
def first_illegal(first: int, last: int, actions: Array, where: Array, legal: Array) -> int:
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
        choices = signed(allowed[index])
        chosen[index] = scaled_below(stream_of(key, number + index), count_bits(choices))
    for index in range(count):
        choices = allowed[index] | (allowed[index] == 0) << idle_action
        chosen[index] = nth_bit(choices, chosen[index])
