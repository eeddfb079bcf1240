"""The rules of the Wizard Race and of its cards, in the order of the rule book.

Each rule leaves in `state.phase` what comes next; `_play_on` takes the steps that need no input.
"""

from .. import rulebook
from ..compiler import Array, Record, rule
from ..machine import COUNT_LANES, nonzero_bits
from ..rulebook import CHANCE, NOBODY, TERMINAL, TURN, implements
from . import records as r
from .records import STATE


@implements(rulebook.start, STATE)
def start(state: Record, board: Record) -> None:
    for wizard in range(r.MAX_WIZARDS):
        state.positions[wizard] = r.START
        state.held[wizard] = 0
        for card in range(COUNT_LANES):
            state.hands[wizard, card] = 0
    state.turns = state.marks = 0
    state.truncated = state.before_die = state.warded = False
    state.winner = NOBODY
    state.mover = state.seat = board.first_player
    state.phase = r.SPELL_CHOICE


@implements(rulebook.kind, STATE)
def kind(state: Record) -> int:
    if state.phase > r.OVER:
        return CHANCE
    return TURN if state.phase < r.OVER else TERMINAL


@implements(rulebook.legal_actions, STATE)
def legal_actions(state: Record, board: Record, seat: int) -> int:
    held = nonzero_bits(state.hands[state.seat])
    targeted = (held & (1 << r.TARGETED_CARDS) - 1) * board.every_target
    spells = 1 << r.ROLL | held >> r.FORESIGHT << r.CAST_FORESIGHT | targeted
    choices = spells if state.phase == r.SPELL_CHOICE else r.PAIRS_OF_ACTIONS[state.phase]
    return int(choices * (seat == state.seat))


@implements(rulebook.apply_actions, STATE)
def apply_actions(state: Record, board: Record, actions: Array) -> None:
    action = actions[state.seat]
    if action == r.ROLL:
        state.phase = r.DIE
        return
    if action >= r.CAST_FORESIGHT:
        _cast(state, board, action)
    elif action >= r.TAKE_LOWER:
        _advance(state, board, state.lower_die if action == r.TAKE_LOWER else state.higher_die)
    elif action >= r.ADVANCE:
        _move(state, board, state.seat, r.TROLL_STEPS * (action == r.ADVANCE))
        state.phase = r.EVENT_OVER
    else:
        _begin_fight(state, True, action == r.STRIKE_SECOND)
    _play_on(state, board)


@implements(rulebook.ticket_count, STATE)
def ticket_count(state: Record, board: Record) -> int:
    return r.CARDS if state.phase == r.CARD_DRAW else r.FACES


@implements(rulebook.outcome_of, STATE)
def outcome_of(state: Record, board: Record, ticket: int) -> int:
    return ticket


@implements(rulebook.apply_outcome, STATE)
def apply_outcome(state: Record, board: Record, outcome: int) -> None:
    face = outcome + 1
    if state.phase == r.ATTACK:
        state.attack = r.STRENGTHS[outcome]
        state.phase = r.DEFENCE
        return
    if state.phase == r.DEFENCE:
        _defend(state, board, r.STRENGTHS[outcome])
    elif state.phase == r.DIE:
        _advance(state, board, face)
    elif state.phase == r.CARD_DRAW:
        _draw_card(state, outcome)
    elif state.phase == r.OMEN_DRAW:
        state.event = r.OMEN_EVENTS[outcome]
        state.phase = r.EVENT
    elif state.phase == r.TROLL_DIE:
        _face_troll(state, board, face)
    else:
        _foresee(state, board, face)
    _play_on(state, board)


@implements(rulebook.sole_witness, STATE)
def sole_witness(state: Record, board: Record) -> int:
    return int(state.mover) if state.phase == r.CARD_DRAW and not board.open_hands else NOBODY


@implements(rulebook.final_return, STATE)
def final_return(state: Record, board: Record, seat: int) -> float:
    if state.truncated:
        return 0.0
    return 1.0 if seat == state.winner else -1.0 / int(board.players - 1)


@rule
def _play_on(state: Record, board: Record) -> None:
    if state.phase == r.EVENT:
        _meet_event(state, board)
    if state.winner != NOBODY:
        state.phase = r.OVER
    if state.phase == r.EVENT_OVER:
        _leave_event(state, board)
    if state.phase == r.TURN_OVER:
        _pass_turn(state, board)


@rule
def seat_after(board: Record, seat: int, steps: int) -> int:
    later = seat + steps
    return int(later - board.players) if later >= board.players else later


@rule
def moved(board: Record, position: int, steps: int) -> int:
    return int(min(max(position + steps, r.START), board.hat))


@rule
def _move(state: Record, board: Record, wizard: int, steps: int) -> None:
    state.positions[wizard] = moved(board, state.positions[wizard], steps)
    if state.positions[wizard] == board.hat:
        state.winner = wizard


# Step 1: a spell.


@rule
def _cast(state: Record, board: Record, action: int) -> None:
    state.phase = r.DIE
    if action == r.CAST_FORESIGHT:
        _discard(state, state.mover, r.FORESIGHT)
        state.phase = r.FIRST_DIE
    elif action == r.CAST_WARD:
        _discard(state, state.mover, r.WARD)
        state.warded = True
    else:
        after, card = divmod(action - r.CAST_AT, r.TARGETED_CARDS)
        _discard(state, state.mover, card)
        _cast_at(state, board, card, seat_after(board, state.mover, after))


@rule
def _cast_at(state: Record, board: Record, card: int, target: int) -> None:
    if (target != state.mover) & (state.hands[target, r.WARD] > 0):
        _discard(state, target, r.WARD)
    elif card == r.ENTANGLE:
        state.marks |= 1 << target
    else:
        _move(state, board, target, r.SPELL_STEPS if card == r.TAILWIND else -r.SPELL_STEPS)
        state.seat = target
        state.event = board.event[state.positions[target]]
        state.before_die = True
        state.phase = r.EVENT


@rule
def _discard(state: Record, wizard: int, card: int) -> None:
    state.hands[wizard, card] -= 1
    state.held[wizard] -= 1


# Step 2: the die.


@rule
def _foresee(state: Record, board: Record, face: int) -> None:
    first = state.lower_die
    if state.phase == r.FIRST_DIE:
        state.lower_die = face
        state.phase = r.SECOND_DIE
    elif face == first:
        _advance(state, board, face)
    else:
        state.lower_die, state.higher_die = min(first, face), max(first, face)
        state.phase = r.DICE_CHOICE


@rule
def draws_card(state: Record, board: Record, face: int) -> bool:
    return bool((face <= r.HIGHEST_DRAWING_FACE) & (state.held[state.mover] < board.hand_limit))


@rule
def _advance(state: Record, board: Record, face: int) -> None:
    state.seat = state.mover
    _move(state, board, state.mover, face)
    state.event = r.NO_EVENT if state.warded else board.event[state.positions[state.mover]]
    state.phase = r.CARD_DRAW if draws_card(state, board, face) else r.EVENT


@rule
def _draw_card(state: Record, card: int) -> None:
    state.hands[state.mover, card] += 1
    state.held[state.mover] += 1
    state.phase = r.EVENT


# Step 3: the event.


@rule
def _meet_event(state: Record, board: Record) -> None:
    wizard, event = state.seat, state.event
    if event < r.TROLL:
        carry = board.carry[state.positions[wizard]] * (event != r.NO_EVENT)
        _move(state, board, wizard, r.EVENT_STEPS[event] + carry)
        state.marks |= (r.DELAYING_EVENTS >> event & 1) << wizard
        state.phase = r.EVENT_OVER
    elif event == r.RIVAL:
        _begin_fight(state, False, True)
    else:
        state.phase = r.TROLL_DIE if event == r.TROLL else r.OMEN_DRAW


@rule
def _face_troll(state: Record, board: Record, face: int) -> None:
    odd = face % 2
    _move(state, board, state.seat, -r.TROLL_STEPS * odd)
    state.phase = r.EVENT_OVER if odd else r.TROLL_CHOICE


@rule
def _end_rival_fight(state: Record, board: Record, won: bool) -> None:
    _move(state, board, state.seat, r.RIVAL_STEPS if won else -r.RIVAL_STEPS)
    state.marks |= (not won) << state.seat
    state.phase = r.EVENT_OVER


@rule
def _leave_event(state: Record, board: Record) -> None:
    if state.before_die:
        state.before_die = False
        state.phase = r.DIE
    else:
        state.seat = opponent_at(state, board, state.positions[state.mover])
        state.phase = r.TURN_OVER if state.seat == NOBODY else r.DUEL_CHOICE


# Step 4: the duel.


@rule
def opponent_at(state: Record, board: Record, position: int) -> int:
    """Whom the mover would duel on `position`."""
    after = 1
    while after < board.players:
        wizard = seat_after(board, state.mover, after)
        if board.tile[state.positions[wizard]] == board.tile[position] and position != r.START:
            return wizard
        after += 1
    return NOBODY


@rule
def _begin_fight(state: Record, duelling: bool, foe_strikes_first: bool) -> None:
    state.duelling = duelling
    state.attacker = foe_strikes_first
    state.hit_points[0] = state.hit_points[1] = r.HIT_POINTS
    state.phase = r.ATTACK


@rule
def _defend(state: Record, board: Record, strength: int) -> None:
    defender = 1 - state.attacker
    state.hit_points[defender] -= max(state.attack - strength, 0)
    if state.hit_points[defender] > 0:
        state.attacker = defender
        state.phase = r.ATTACK
    elif state.duelling:
        _end_duel(state, board, defender == 1)
    else:
        _end_rival_fight(state, board, defender == 1)


@rule
def _end_duel(state: Record, board: Record, mover_lost: bool) -> None:
    steps = r.DUEL_STEPS if mover_lost else -r.DUEL_STEPS
    _move(state, board, state.seat, steps)
    _move(state, board, state.mover, -steps)
    state.phase = r.TURN_OVER


# Step 5: the next turn.


@rule
def _pass_turn(state: Record, board: Record) -> None:
    wizard = seat_after(board, state.mover, 1)
    while state.marks >> wizard & 1:
        state.marks ^= 1 << wizard
        wizard = seat_after(board, wizard, 1)
    state.mover = state.seat = wizard
    state.warded = False
    state.turns += 1
    state.truncated = state.turns == board.max_turns
    state.phase = r.OVER if state.truncated else r.SPELL_CHOICE
