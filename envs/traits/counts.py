"""What a game designer asks of a game: the things that are counted as it is played again."""

from typing import NamedTuple

from ...common.arrays import Array
from ..alfea import records as alfea
from ..alfea.rules import title_share
from ..engine.game import Game
from ..engine.rulebook import implements, per_game
from ..jit.compiler import Record
from ..wizard_race import records as race
from ..wizard_race.rules import moved


class Count(NamedTuple):
    name: str
    meaning: str


_TURNS, _CLASHES, _TRIX_MAGIC, _TEAM_MAGIC, _TITLES = range(5)
_DUELS, _RIVAL_FIGHTS, _SPELLS, _LANDINGS = range(1, 5)
_COUNTS = {
    "alfea": (
        Count("turns", "turns"),
        Count("clashes", "flights lost to a clash"),
        Count("trix_magic", "magic chips lost to the Trix"),
        Count("team_magic", "magic chips won by the fairies"),
    ),
    "wizard_race": (
        Count("turns", "turns, of all wizards together"),
        Count("duels", "duels"),
        Count("rival_fights", "fights with the old rival"),
        Count("spells", "spells cast"),
    ),
}


def counts_of(game: Game) -> tuple[Count, ...]:
    return _COUNTS[game.family]


def count_columns(game: Game) -> int:
    """The named counts are followed by the titles of each seat, or the landings on each tile."""
    return len(counts_of(game)) + int(game.num_players if game.team_game else game.settings.tiles)


@per_game
def count_move(state: Record, board: Record, moves: Array, counts: Array) -> None:
    """Count a move that is about to be made: `moves` by seat, or an outcome in `moves[0]`."""


@per_game
def count_end(state: Record, board: Record, counts: Array) -> None:
    """Count what is known once the game is over."""


@implements(count_move, alfea.STATE)
def _count_alfea_move(state: Record, board: Record, moves: Array, counts: Array) -> None:
    if state.phase == alfea.CHOOSE:
        counts[_TURNS] += 1
        clashes = 0
        for fairy in range(board.players):
            alike = 0
            for other in range(board.players):
                alike += moves[other] == moves[fairy]
            clashes += (alike > 1) & (moves[fairy] < board.colours)
        counts[_CLASHES] += clashes


@implements(count_end, alfea.STATE)
def _count_alfea_end(state: Record, board: Record, counts: Array) -> None:
    counts[_TRIX_MAGIC] = state.trix_magic
    for fairy in range(board.players):
        counts[_TEAM_MAGIC] += state.magic[fairy]
    if counts[_TEAM_MAGIC] > state.trix_magic:
        for fairy in range(board.players):
            counts[_TITLES + fairy] = title_share(state, board, fairy)


@implements(count_move, race.STATE)
def _count_race_move(state: Record, board: Record, moves: Array, counts: Array) -> None:
    phase, face = state.phase, 0
    if phase == race.SPELL_CHOICE:
        counts[_TURNS] += 1
        counts[_SPELLS] += moves[state.seat] != race.ROLL
    elif phase == race.DIE or (phase == race.SECOND_DIE and moves[0] + 1 == state.lower_die):
        face = moves[0] + 1
    elif phase == race.DICE_CHOICE:
        face = state.lower_die if moves[state.seat] == race.TAKE_LOWER else state.higher_die
    elif phase == race.DUEL_CHOICE:
        counts[_DUELS] += 1
    elif phase == race.DEFENCE and not state.duelling:
        harm = state.attack - race.STRENGTHS[moves[0]]
        counts[_RIVAL_FIGHTS] += harm >= state.defenders_points
    if face:
        counts[_LANDINGS + board.tile[moved(board, state.positions[state.mover], face)] - 1] += 1


@implements(count_end, race.STATE)
def _count_race_end(state: Record, board: Record, counts: Array) -> None:
    pass
