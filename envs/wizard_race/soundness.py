"""Which records from outside, a snapshot or an imagined state, the race's rules can go on from."""

from ..engine import rulebook
from ..engine.rulebook import implements
from ..jit.compiler import Record, rule
from ..jit.llvm import COUNT_LANES
from . import effects
from . import records as r

_CARD_PHASES = (r.DICE_CHOICE, r.FIRST_DIE, r.SECOND_DIE, r.CARD_DRAW)


@implements(rulebook.is_sound, r.STATE)
def is_sound(state: Record, board: Record) -> bool:
    if state.seat >= board.players or state.mover >= board.players:
        return False
    phase = state.phase
    sound = phase <= r.DEFENCE and phase not in (r.TAKING_DIE, r.EVENT)
    sound &= phase not in _CARD_PHASES or state.held[state.mover] < board.hand_limit
    sound &= phase != r.SPELL_CHOICE or state.seat == state.mover
    sound &= phase != r.SECOND_DIE or 1 <= state.lower_die <= r.FACES
    sound &= phase != r.DICE_CHOICE or 1 <= state.lower_die < state.higher_die <= r.FACES
    sound &= (
        state.event <= effects.OMEN and state.marks >> board.players == 0 and state.attacker <= 1
    )
    sound &= phase == r.OVER or 0 <= state.turns < board.max_turns
    for wizard in range(board.players):
        sound &= state.positions[wizard] < board.hat + (phase == r.OVER)
        sound &= _hand_is_sound(state, board, wizard)
    return bool(sound)


@rule
def _hand_is_sound(state: Record, board: Record, wizard: int) -> bool:
    sound, held = True, 0
    for card in range(COUNT_LANES):
        sound &= 0 <= state.hands[wizard, card] <= board.hand_limit * (card < effects.CARDS)
        held += state.hands[wizard, card]
    return bool(sound and held == state.held[wizard] <= board.hand_limit)
