"""Sorting a batch's games into those that wait for the own seat and those that can go on."""

from ...common.arrays import Array
from ...envs.jit.compiler import kernel


@kernel
def find_moving(
    acting: Array,
    masks: Array,
    own_seats: Array,
    skip_forced: bool,
    moving: Array,
    actions: Array,
) -> int:
    """Mark and count the games that need no choice of the own seat, and fill in its forced move."""
    count = 0
    for game in range(len(moving)):
        seat, goes_on = own_seats[game], False
        for other in range(acting.shape[1]):
            goes_on |= acting[game, other]
        if acting[game, seat]:
            choices = only = 0
            for action in range(masks.shape[2]):
                choices += masks[game, seat, action]
                only += masks[game, seat, action] * action
            actions[game, seat], goes_on = only, skip_forced and choices == 1
        moving[game] = goes_on
        count += goes_on
    return count


@kernel
def list_seats(
    acting: Array, moving: Array, casting: Array, player: int, slots: Array, seats: Array
) -> int:
    """Write down, and count, the seats at which one player must now choose."""
    count = 0
    for game in range(len(moving)):
        if moving[game]:
            for seat in range(acting.shape[1]):
                slots[count], seats[count] = game, seat
                count += acting[game, seat] & (casting[game, seat] == player)
    return count
