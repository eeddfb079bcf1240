"""What a tournament counts in a race."""

from ...common.arrays import Array
from ..engine.rulebook import count_move, implements
from ..jit.compiler import Record
from ..traits.counts import Count, Counts, Landings
from . import effects
from . import records as r
from .game import WizardRace
from .pieces import moved

_TURNS, _DUELS, _RIVAL_FIGHTS, _SPELLS, _LANDINGS = range(5)


def counts_of(game: WizardRace) -> Counts:
    named = (
        Count("turns", "turns, of all wizards together"),
        Count("duels", "duels"),
        Count("rival_fights", "fights with the old rival"),
        Count("spells", "spells cast", shown=game.hand_limit > 0),
    )
    landings = Landings(
        game.settings.tiles,
        {event.tile: event.event.replace("_", " ") for event in game.settings.events},
        "Where wizards land",
        "The tile that the die reaches, before its event. The last tile is the Hat.",
    )
    return Counts(named, landings=landings)


@implements(count_move, r.STATE)
def _count_move(state: Record, board: Record, moves: Array, counts: Array) -> None:
    phase, face = state.phase, 0
    if phase == r.SPELL_CHOICE:
        counts[_TURNS] += 1
        counts[_SPELLS] += moves[state.seat] != r.ROLL
    elif phase == r.DIE or (phase == r.SECOND_DIE and moves[0] + 1 == state.lower_die):
        face = moves[0] + 1
    elif phase == r.DICE_CHOICE:
        face = state.lower_die if moves[state.seat] == r.TAKE_LOWER else state.higher_die
    elif phase == r.DUEL_CHOICE:
        counts[_DUELS] += 1
    elif phase == r.DEFENCE and not state.duelling:
        harm = effects.harm(state.attack, effects.strength(board, moves[0] + 1))
        counts[_RIVAL_FIGHTS] += harm >= state.defenders_points
    if face:
        counts[_LANDINGS + board.tile[moved(board, state.positions[state.mover], face)] - 1] += 1
