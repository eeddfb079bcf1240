"""Alfea's hints for `search`."""

import numpy as np

from ...common.arrays import Array
from ...envs.alfea import rules
from ...envs.alfea.records import STATE
from ...envs.engine.game import Game
from ...envs.engine.rulebook import draw_member, implements
from ...envs.jit.compiler import Record
from ...envs.jit.intrinsics import lowest_bit
from ..search import hooks

# Of the team's lead over the Trix, for each round still to play that has this many magic chips.
_MAGIC_SPREAD, _FOR_MAGIC = 1.3, 3


def make_guide(game: Game) -> Array:
    return np.zeros(0)


@implements(hooks.quick_action, STATE)
def quick_action(state: Record, board: Record, seat: int) -> int:
    """Fairies in line for a prize fly as far as they can; the others could play anything."""
    legal, position = rules.legal_actions(state, board, seat), state.positions[seat]
    if legal >> board.colours or rules.place(state, board, seat) >= board.prize_count:
        return draw_member(state, legal)
    free, best, farthest = rules.free_places(state, board), 0, 0
    while legal:
        colour = lowest_bit(legal)
        legal &= legal - 1
        flight = rules.flight(board, free, position, colour)
        if flight > farthest:
            best, farthest = 0, flight
        best |= (flight == farthest) << colour
    return draw_member(state, best)


@implements(hooks.chapter, STATE)
def chapter(state: Record, board: Record) -> int:
    return int(state.rounds_left)


@implements(hooks.clock, STATE)
def clock(state: Record, board: Record) -> int:
    return int(state.trix)


@implements(hooks.estimate, STATE)
def estimate(state: Record, board: Record, seat: int, guide: Array) -> float:
    lead = rules.team_magic(state, board) - state.trix_magic
    spread = _MAGIC_SPREAD * (board.magic_per_round / _FOR_MAGIC)
    team_wins = 1 / (1 + np.exp(-lead / (spread * np.sqrt(state.rounds_left + 1.0))))
    title = (rules.title_share(state, board, seat) + 1 / board.players) / 2
    return float(team_wins * (1 - board.glory + board.glory * title))
