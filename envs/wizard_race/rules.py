"""The rules of the Wizard Race and of its cards, in the order of the rule book.

Each rule leaves in `state.phase` what comes next. `nodes.py` strings them into a game. Where a
flag is multiplied in, an `if` would be a branch that the processor cannot guess.
"""

from ..jit.compiler import Record, rule, signed
from . import effects
from . import records as r
from .effects import Effect, effect_of, failure_of, spell_of
from .pieces import add_cards, block_with_ward, mark, moved, pass_over_marked, seat_after


@rule
def _undergo(state: Record, board: Record, wizard: int, effect: Effect, then: int) -> None:
    """Whoever reaches the Hat wins at once; otherwise play goes on with `then`."""
    state.positions[wizard] = position = moved(board, state.positions[wizard], effect.steps)
    mark(state, wizard, effect.misses_turn)
    state.phase = r.OVER if position == board.hat else then


# Step 1: the mover rolls, or first casts a card.


@rule
def cast_on_roll(state: Record, card: int) -> None:
    add_cards(state, state.mover, card, -1)
    state.warded = card == effects.WARD
    state.phase = r.FIRST_DIE if card == effects.FORESIGHT else r.DIE


@rule
def cast_at(state: Record, board: Record, card: int, target: int) -> None:
    add_cards(state, state.mover, card, -1)
    spell, lands = spell_of(card), not block_with_ward(state, target)
    mark(state, target, lands & spell.misses_turn)
    state.phase = r.DIE
    if lands & (spell.steps != 0):
        _undergo(state, board, target, Effect(spell.steps, False), r.EVENT)
        state.seat, state.before_die = target, True
        state.event = board.event[state.positions[target]]


# Step 2: the die, and the card that it may bring.


@rule
def foresee(state: Record, face: int) -> None:
    first = state.lower_die
    if state.phase == r.FIRST_DIE:
        state.lower_die = face
        state.phase = r.SECOND_DIE
    else:
        state.lower_die, state.higher_die = min(first, face), max(first, face)
        state.phase = r.DICE_CHOICE
        if face == first:
            take_die(state, face)


@rule
def take_die(state: Record, face: int) -> None:
    state.face = face
    state.phase = r.TAKING_DIE


@rule
def draws_card(state: Record, board: Record, face: int) -> bool:
    has_room = state.held[state.mover] < board.hand_limit
    return bool((face <= effects.HIGHEST_DRAWING_FACE) & has_room)


@rule
def advance(state: Record, board: Record) -> None:
    state.seat = mover = state.mover
    then = r.CARD_DRAW if draws_card(state, board, state.face) else r.EVENT
    _undergo(state, board, mover, Effect(signed(state.face), False), then)
    event = board.event[state.positions[mover]]
    state.event = event * (not state.warded)  # NO_EVENT is 0


@rule
def draw_card(state: Record, card: int) -> None:
    add_cards(state, state.mover, card, 1)
    state.phase = r.EVENT


# Step 3: the event.


@rule
def meet_event(state: Record, board: Record) -> None:
    wizard, event = state.seat, state.event
    if event < effects.TROLL:
        carry = board.carry[state.positions[wizard]] * (event != effects.NO_EVENT)
        _undergo(state, board, wizard, effect_of(board, event, carry), r.EVENT_OVER)
    elif event == effects.RIVAL:
        begin_fight(state, board, duelling=False, foe_strikes_first=True)
    else:
        state.phase = r.TROLL_DIE if event == effects.TROLL else r.OMEN_DRAW


@rule
def read_omen(state: Record, outcome: int) -> None:
    state.event = effects.FORETOLD[outcome]
    state.phase = r.EVENT


@rule
def face_troll(state: Record, board: Record, face: int) -> None:
    if face % 2:
        _undergo(state, board, state.seat, failure_of(board, effects.TROLL), r.EVENT_OVER)
    else:
        state.phase = r.TROLL_CHOICE


@rule
def answer_troll(state: Record, board: Record, advances: bool) -> None:
    effect = effect_of(board, effects.TROLL if advances else effects.NO_EVENT)
    _undergo(state, board, state.seat, effect, r.EVENT_OVER)


@rule
def leave_event(state: Record, board: Record) -> None:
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
def begin_fight(state: Record, board: Record, duelling: bool, foe_strikes_first: bool) -> None:
    state.duelling, state.attacker = duelling, r.FOE if foe_strikes_first else r.SUBJECT
    state.attackers_points = state.defenders_points = board.hit_points
    state.phase = r.ATTACK


@rule
def attack(state: Record, board: Record, face: int) -> None:
    state.attack = effects.strength(board, face)
    state.phase = r.DEFENCE


@rule
def defend(state: Record, board: Record, face: int) -> None:
    """Then the two swap roles."""
    left = state.defenders_points - effects.harm(state.attack, effects.strength(board, face))
    state.attackers_points, state.defenders_points = left, state.attackers_points
    state.attacker ^= r.FOE ^ r.SUBJECT
    state.phase = r.ATTACK if left > 0 else r.FIGHT_OVER


@rule
def end_fight(state: Record, board: Record) -> None:
    won = state.attacker == r.FOE  # the loser is the one who would have struck next
    if state.duelling:
        winner, loser = (state.seat, state.mover) if won else (state.mover, state.seat)
        gain, loss = effects.duel_effects(board)
        _undergo(state, board, loser, loss, r.TURN_OVER)
        _undergo(state, board, winner, gain, r.TURN_OVER)
    else:
        effect = effect_of(board, effects.RIVAL, failed=not won)
        _undergo(state, board, state.seat, effect, r.EVENT_OVER)


# Step 5: the next turn.


@rule
def pass_turn(state: Record, board: Record) -> None:
    state.mover = state.seat = pass_over_marked(state, board)
    state.warded = False
    state.turns += 1
    state.truncated = state.turns == board.max_turns
    state.phase = r.OVER if state.truncated else r.SPELL_CHOICE
