"""The rules of the Wizard Race and of its cards, in the order of the rule book.

Each rule leaves in `state.phase` what comes next.
"""

import numpy as np

from ...common.arrays import Array
from ..engine import rulebook
from ..engine.randomness import draw_below
from ..engine.rulebook import CHANCE, NOBODY, TERMINAL, TURN, implements
from ..jit.compiler import Record, rule, signed, small_index
from ..jit.intrinsics import add_count, nonzero_bits
from ..jit.llvm import COUNT_LANES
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
    state.mover = state.seat = board.first_player
    state.phase = r.SPELL_CHOICE


@implements(rulebook.kind, STATE)
def kind(state: Record) -> int:
    if state.phase > r.OVER:
        return CHANCE
    return TURN if state.phase < r.OVER else TERMINAL


@implements(rulebook.legal_actions, STATE)
def legal_actions(state: Record, board: Record, seat: int) -> int:
    choices = r.PLAIN_ACTIONS[state.phase]
    if board.hand_limit:
        held = nonzero_bits(state.hands[state.seat]) * (state.phase == r.SPELL_CHOICE)
        choices |= (held & (1 << r.TARGETED_CARDS) - 1) * board.every_target
        choices |= held >> r.FORESIGHT << r.CAST_FORESIGHT
    return int(choices * (seat == state.seat))


@implements(rulebook.take_actions, STATE)
def take_actions(state: Record, board: Record, actions: Array) -> None:
    action = actions[state.seat]
    if action == r.ROLL:
        state.phase = r.DIE
    elif action >= r.CAST_AT:
        _cast_at(state, board, action)
    elif action >= r.CAST_FORESIGHT:
        _cast_on_roll(state, action == r.CAST_WARD)
    elif action >= r.TAKE_LOWER:
        _take_die(state, state.higher_die if action == r.TAKE_HIGHER else state.lower_die)
    elif action >= r.ADVANCE:
        _move(state, board, state.seat, r.TROLL_STEPS * (action == r.ADVANCE), r.EVENT_OVER)
    else:
        _begin_fight(state, True, action == r.STRIKE_SECOND)


@implements(rulebook.ticket_count, STATE)
def ticket_count(state: Record, board: Record) -> int:
    return r.CARDS if state.phase == r.CARD_DRAW else r.FACES


@implements(rulebook.outcome_of, STATE)
def outcome_of(state: Record, board: Record, ticket: int) -> int:
    return ticket


@implements(rulebook.take_outcome, STATE)
def take_outcome(state: Record, board: Record, outcome: int) -> None:
    phase, face = state.phase, outcome + 1
    if phase == r.DIE:
        _take_die(state, face)
    elif phase == r.CARD_DRAW:
        _draw_card(state, outcome)
    elif phase == r.OMEN_DRAW:
        _read_omen(state, outcome)
    elif phase == r.TROLL_DIE:
        _face_troll(state, board, face)
    elif phase == r.ATTACK:
        _attack(state, face)
    elif phase == r.DEFENCE:
        _defend(state, face)
    else:
        _foresee(state, face)


@implements(rulebook.reach_node, STATE)
def reach_node(state: Record, board: Record) -> None:
    if state.phase == r.TAKING_DIE:
        _advance(state, board)
    if state.phase == r.EVENT:
        _meet_event(state, board)
    _wind_up(state, board)


@implements(rulebook.begin_settling, STATE)
def roll_and_advance(state: Record, board: Record) -> None:
    if state.phase == r.DIE:
        _take_die(state, _roll(state))
    while state.phase in (r.FIRST_DIE, r.SECOND_DIE):
        _foresee(state, _roll(state))
    if state.phase == r.TAKING_DIE:
        _advance(state, board)


@implements(rulebook.settle, STATE)
def settle(state: Record, board: Record) -> None:
    """A turn from top to bottom. After an omen or a spell's event it goes round again."""
    while state.phase > r.OVER:
        if state.phase < r.CARD_DRAW:
            roll_and_advance(state, board)
        if state.phase == r.CARD_DRAW:
            _draw_card(state, draw_below(state, r.CARDS))
        if state.phase == r.EVENT:
            _meet_event(state, board)
        if state.phase != r.EVENT_OVER:
            _settle_event(state, board)
        _wind_up(state, board)


@rule
def _settle_event(state: Record, board: Record) -> None:
    if state.phase == r.OMEN_DRAW:
        _read_omen(state, draw_below(state, len(r.OMEN_EVENTS)))
    elif state.phase == r.TROLL_DIE:
        _face_troll(state, board, _roll(state))
    while state.phase in (r.ATTACK, r.DEFENCE):
        if state.phase == r.ATTACK:
            _attack(state, _roll(state))
        _defend(state, _roll(state))


@rule
def _wind_up(state: Record, board: Record) -> None:
    if state.phase == r.FIGHT_OVER:
        _end_fight(state, board)
    if state.phase == r.EVENT_OVER:
        _leave_event(state, board)
    if state.phase == r.TURN_OVER:
        _pass_turn(state, board)


@rule
def _roll(state: Record) -> int:
    return draw_below(state, r.FACES) + 1


@implements(rulebook.sole_witness, STATE)
def sole_witness(state: Record, board: Record) -> int:
    return signed(state.mover) if state.phase == r.CARD_DRAW and not board.open_hands else NOBODY


@implements(rulebook.final_return, STATE)
def final_return(state: Record, board: Record, seat: int) -> float:
    if state.truncated:
        return 0.0
    return 1.0 if state.positions[seat] == board.hat else -1.0 / int(board.players - 1)


@rule
def seat_after(board: Record, seat: int, steps: int) -> int:
    return signed(board.seats[small_index(seat + steps)])


@rule
def moved(board: Record, position: int, steps: int) -> int:
    # The round trip tells LLVM that the result is no negative index.
    return int(np.int64(np.uint16(min(max(signed(position) + steps, r.START), board.hat))))


@rule
def _move(state: Record, board: Record, wizard: int, steps: int, then: int) -> None:
    """Move a wizard. Whoever reaches the Hat wins at once; otherwise play goes on with `then`."""
    state.positions[wizard] = position = moved(board, state.positions[wizard], steps)
    state.phase = r.OVER if position == board.hat else then


# Step 1: a spell.


@rule
def _cast_on_roll(state: Record, ward: bool) -> None:
    """Ward or Foresight, which change the roll that follows."""
    _add_cards(state, state.mover, r.WARD if ward else r.FORESIGHT, -1)
    state.warded = ward
    state.phase = r.DIE if ward else r.FIRST_DIE


@rule
def _cast_at(state: Record, board: Record, action: int) -> None:
    card, target = r.ACTION_CARDS[action], seat_after(board, state.mover, r.ACTION_TARGETS[action])
    _add_cards(state, state.mover, card, -1)
    blocked = (target != state.mover) & (state.hands[target, r.WARD] > 0)
    _add_cards(state, target, r.WARD, -signed(blocked))
    state.marks |= ((card == r.ENTANGLE) & (not blocked)) << target
    state.phase = r.DIE
    if (card != r.ENTANGLE) & (not blocked):
        state.seat, state.before_die = target, True
        _move(
            state, board, target, r.SPELL_STEPS if card == r.TAILWIND else -r.SPELL_STEPS, r.EVENT
        )
        state.event = board.event[state.positions[target]]


@rule
def _add_cards(state: Record, wizard: int, card: int, count: int) -> None:
    add_count(state.hands[wizard], card, count)
    state.held[wizard] += count


# Step 2: the die.


@rule
def _foresee(state: Record, face: int) -> None:
    first = state.lower_die
    if state.phase == r.FIRST_DIE:
        state.lower_die = face
        state.phase = r.SECOND_DIE
    else:
        state.lower_die, state.higher_die = min(first, face), max(first, face)
        state.phase = r.DICE_CHOICE
        if face == first:
            _take_die(state, face)


@rule
def _take_die(state: Record, face: int) -> None:
    state.face = face
    state.phase = r.TAKING_DIE


@rule
def draws_card(state: Record, board: Record, face: int) -> bool:
    return bool((face <= r.HIGHEST_DRAWING_FACE) & (state.held[state.mover] < board.hand_limit))


@rule
def _advance(state: Record, board: Record) -> None:
    state.seat = mover = state.mover
    face = state.face
    _move(state, board, mover, face, r.CARD_DRAW if draws_card(state, board, face) else r.EVENT)
    state.event = board.event[state.positions[mover]] * (not state.warded)


@rule
def _draw_card(state: Record, card: int) -> None:
    _add_cards(state, state.mover, card, 1)
    state.phase = r.EVENT


# Step 3: the event.


@rule
def _meet_event(state: Record, board: Record) -> None:
    wizard, event = state.seat, state.event
    if event < r.TROLL:
        carry = board.carry[state.positions[wizard]] * (event != r.NO_EVENT)
        _move(state, board, wizard, r.EVENT_STEPS[event] + carry, r.EVENT_OVER)
        state.marks |= (r.DELAYING_EVENTS >> event & 1) << wizard
    elif event == r.RIVAL:
        _begin_fight(state, False, True)
    else:
        state.phase = r.TROLL_DIE if event == r.TROLL else r.OMEN_DRAW


@rule
def _read_omen(state: Record, outcome: int) -> None:
    state.event = r.OMEN_EVENTS[outcome]
    state.phase = r.EVENT


@rule
def _face_troll(state: Record, board: Record, face: int) -> None:
    odd = face & 1
    _move(state, board, state.seat, -r.TROLL_STEPS * odd, r.EVENT_OVER if odd else r.TROLL_CHOICE)


@rule
def _leave_event(state: Record, board: Record) -> None:
    if state.before_die:
        state.before_die = False
        state.phase = r.DIE
    else:
        state.seat = opponent_at(state, board, state.positions[state.mover])
        state.phase = r.TURN_OVER if state.seat == state.mover else r.DUEL_CHOICE


# Step 4: the duel, and the fight that it shares with the rival.


@rule
def opponent_at(state: Record, board: Record, position: int) -> int:
    """Whom the mover would duel on `position`: the mover itself if nobody."""
    wizard = seat_after(board, state.mover, 1)
    while wizard != state.mover:
        if board.tile[state.positions[wizard]] == board.tile[position] and position != r.START:
            break
        wizard = seat_after(board, wizard, 1)
    return wizard


@rule
def _begin_fight(state: Record, duelling: bool, foe_strikes_first: bool) -> None:
    state.duelling, state.attacker = duelling, foe_strikes_first
    state.attackers_points = state.defenders_points = r.HIT_POINTS
    state.phase = r.ATTACK


@rule
def _attack(state: Record, face: int) -> None:
    state.attack = r.STRENGTHS[small_index(face - 1)]
    state.phase = r.DEFENCE


@rule
def _defend(state: Record, face: int) -> None:
    left = state.defenders_points - max(state.attack - r.STRENGTHS[small_index(face - 1)], 0)
    state.attackers_points, state.defenders_points = left, state.attackers_points
    state.attacker ^= 1
    state.phase = r.ATTACK if left > 0 else r.FIGHT_OVER


@rule
def _end_fight(state: Record, board: Record) -> None:
    won = state.attacker == 1  # by `seat`, if it is the foe who would have struck next
    if state.duelling:
        winner, loser = (state.seat, state.mover) if won else (state.mover, state.seat)
        _move(state, board, loser, -r.DUEL_STEPS, r.TURN_OVER)
        _move(state, board, winner, r.DUEL_STEPS, r.TURN_OVER)
    else:
        _move(state, board, state.seat, r.RIVAL_STEPS if won else -r.RIVAL_STEPS, r.EVENT_OVER)
        state.marks |= (not won) << state.seat


# Step 5: the next turn.


@rule
def _pass_turn(state: Record, board: Record) -> None:
    wizard = seat_after(board, state.mover, 1)
    marked = state.marks >> wizard & 1  # the first is passed over with no branch to guess
    state.marks ^= marked << wizard
    wizard = seat_after(board, wizard, marked)
    while marked & state.marks >> wizard:
        state.marks ^= 1 << wizard
        wizard = seat_after(board, wizard, 1)
    state.mover = state.seat = wizard
    state.warded = False
    state.turns += 1
    state.truncated = state.turns == board.max_turns
    state.phase = r.OVER if state.truncated else r.SPELL_CHOICE
