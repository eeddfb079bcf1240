"""What a tournament counts in a game of Alfea."""

from ...common.arrays import Array
from ..engine.rulebook import count_end, count_move, implements
from ..jit.compiler import Record
from ..traits.counts import Count, Counts
from . import rules
from .game import Alfea
from .records import CHOOSE, STATE

_TURNS, _CLASHES, _TRIX_MAGIC, _TEAM_MAGIC, _TITLES = range(5)


def counts_of(game: Alfea) -> Counts:
    named = (
        Count("turns", "turns"),
        Count("clashes", "flights lost to a clash"),
        Count("trix_magic", "magic chips lost to the Trix"),
        Count("team_magic", "magic chips won by the fairies"),
    )
    return Counts(named, titles=game.num_players, prize="title")


@implements(count_move, STATE)
def _count_move(state: Record, board: Record, moves: Array, counts: Array) -> None:
    if state.phase == CHOOSE:
        counts[_TURNS] += 1
        clashes = 0
        for fairy in range(board.players):
            alike = 0
            for other in range(board.players):
                alike += moves[other] == moves[fairy]
            clashes += (alike > 1) & (moves[fairy] < board.colours)
        counts[_CLASHES] += clashes


@implements(count_end, STATE)
def _count_end(state: Record, board: Record, counts: Array) -> None:
    counts[_TRIX_MAGIC], counts[_TEAM_MAGIC] = state.trix_magic, rules.team_magic(state, board)
    if counts[_TEAM_MAGIC] > state.trix_magic:
        for fairy in range(board.players):
            counts[_TITLES + fairy] = rules.title_share(state, board, fairy)
