"""The race as the engine sees it: its nodes, and which rule each move sets off."""

from ...common.arrays import Array
from ..engine import rulebook
from ..engine.randomness import draw_below
from ..engine.rulebook import CHANCE, NOBODY, TERMINAL, TURN, implements
from ..jit.compiler import Record, rule, signed
from ..jit.llvm import COUNT_LANES
from . import effects, rules
from . import records as r
from .pieces import castable, random_card, seat_after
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
        choices |= castable(state, board)
    return int(choices * (seat == state.seat))


@implements(rulebook.take_actions, STATE)
def take_actions(state: Record, board: Record, actions: Array) -> None:
    action = actions[state.seat]
    if action == r.ROLL:
        state.phase = r.DIE
    elif action >= r.CAST_AT:
        target = seat_after(board, state.mover, r.ACTION_TARGETS[action])
        rules.cast_at(state, board, r.ACTION_CARDS[action], target)
    elif action >= r.CAST_FORESIGHT:
        rules.cast_on_roll(state, r.ACTION_CARDS[action])
    elif action >= r.TAKE_LOWER:
        rules.take_die(state, state.higher_die if action == r.TAKE_HIGHER else state.lower_die)
    elif action >= r.ADVANCE:
        rules.answer_troll(state, board, action == r.ADVANCE)
    else:
        rules.begin_fight(state, board, duelling=True, foe_strikes_first=action == r.STRIKE_SECOND)


@implements(rulebook.ticket_count, STATE)
def ticket_count(state: Record, board: Record) -> int:
    if state.phase == r.CARD_DRAW:
        return signed(board.deck_size)
    return len(effects.FORETOLD) if state.phase == r.OMEN_DRAW else r.FACES


@implements(rulebook.outcome_of, STATE)
def outcome_of(state: Record, board: Record, ticket: int) -> int:
    return signed(board.deck[ticket]) if state.phase == r.CARD_DRAW else ticket


@implements(rulebook.take_outcome, STATE)
def take_outcome(state: Record, board: Record, outcome: int) -> None:
    phase, face = state.phase, outcome + 1
    if phase == r.DIE:
        rules.take_die(state, face)
    elif phase == r.CARD_DRAW:
        rules.draw_card(state, outcome)
    elif phase == r.OMEN_DRAW:
        rules.read_omen(state, outcome)
    elif phase == r.TROLL_DIE:
        rules.face_troll(state, board, face)
    elif phase == r.ATTACK:
        rules.attack(state, board, face)
    elif phase == r.DEFENCE:
        rules.defend(state, board, face)
    else:
        rules.foresee(state, face)


@implements(rulebook.reach_node, STATE)
def reach_node(state: Record, board: Record) -> None:
    if state.phase == r.TAKING_DIE:
        rules.advance(state, board)
    if state.phase == r.EVENT:
        rules.meet_event(state, board)
    _wind_up(state, board)


@implements(rulebook.begin_settling, STATE)
def begin_settling(state: Record, board: Record) -> None:
    """What the action itself decides: a spell's plain event, and then the roll."""
    if state.phase == r.EVENT:
        rules.meet_event(state, board)
        if state.phase == r.EVENT_OVER:
            rules.leave_event(state, board)
    _roll_and_advance(state, board)


@rule
def _roll_and_advance(state: Record, board: Record) -> None:
    if state.phase == r.DIE:
        rules.take_die(state, _roll(state))
    while state.phase in (r.FIRST_DIE, r.SECOND_DIE):
        rules.foresee(state, _roll(state))
    if state.phase == r.TAKING_DIE:
        rules.advance(state, board)


@implements(rulebook.settle, STATE)
def settle(state: Record, board: Record) -> None:
    """A turn from top to bottom. After an omen or a spell's event it goes round again."""
    while state.phase > r.OVER:
        if state.phase < r.CARD_DRAW:
            _roll_and_advance(state, board)
        if state.phase == r.CARD_DRAW:
            rules.draw_card(state, random_card(state, board))
        if state.phase == r.EVENT:
            rules.meet_event(state, board)
        if state.phase != r.EVENT_OVER:
            _settle_event(state, board)
        _wind_up(state, board)


@rule
def _settle_event(state: Record, board: Record) -> None:
    if state.phase == r.OMEN_DRAW:
        rules.read_omen(state, draw_below(state, len(effects.FORETOLD)))
    elif state.phase == r.TROLL_DIE:
        rules.face_troll(state, board, _roll(state))
    while state.phase in (r.ATTACK, r.DEFENCE):
        if state.phase == r.ATTACK:
            rules.attack(state, board, _roll(state))
        rules.defend(state, board, _roll(state))


@rule
def _wind_up(state: Record, board: Record) -> None:
    if state.phase == r.FIGHT_OVER:
        rules.end_fight(state, board)
    if state.phase == r.EVENT_OVER:
        rules.leave_event(state, board)
    if state.phase == r.TURN_OVER:
        rules.pass_turn(state, board)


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
