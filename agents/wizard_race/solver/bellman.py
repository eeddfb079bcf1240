"""The race's rules restated as equations between the solver's tables.

It repeats the order of a turn, for speed, and reads what events and cards do from `effects`.
A test holds it to the engine's own tree.
"""

from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....envs.engine import rulebook
from ....envs.jit.compiler import Record, kernel, rule, signed
from ....envs.jit.intrinsics import lowest_bit
from ....envs.wizard_race import effects
from ....envs.wizard_race import records as r
from ....envs.wizard_race.effects import Effect, effect_of, failure_of, spell_of
from ....envs.wizard_race.pieces import is_marked, moved
from .tables import (
    BY_DIE,
    BY_OTHERS_SPELL,
    BY_OWN_SPELL,
    DIE,
    HAND_BASE,
    HERO,
    LANDED,
    MARKINGS,
    MOVER_MARKED,
    NO_HAND,
    OTHER_MARKED,
    SETTLED,
    STAGES,
    TURN,
    TURN_ACTIONS,
    VILLAIN,
    Tables,
)

THE_MOVER = -1  # as a side: whoever moves is taken for the hero
_UNTOUCHED = Effect()


class Spot(NamedTuple):
    role: int
    own: int
    other: int
    marks: int
    hand: int
    others_hand: int


@rule
def _value(tables: Tables, board: Record, stage: int, spot: Spot) -> float:
    role, own, other, marks, hand, others_hand = spot
    if own >= board.hat:
        return 1.0 - role
    if other >= board.hat:
        return 0.0 + role
    # As tables.values[role, stage, own, ...], less seven checks for a negative index.
    hat, hands = board.hat, len(tables.with_card)
    plane = (((role * STAGES + stage) * hat + own) * hat + other) * MARKINGS + marks
    return float(tables.values.flat[np.uint64((plane * hands + hand) * hands + others_hand)])


@rule
def _after(board: Record, spot: Spot, own: Effect, others: Effect) -> Spot:
    """The spot once the mover and the other wizard have each undergone an effect."""
    marks = spot.marks | own.misses_turn * MOVER_MARKED | others.misses_turn * OTHER_MARKED
    places = moved(board, spot.own, own.steps), moved(board, spot.other, others.steps)
    return Spot(spot.role, places[0], places[1], marks, spot.hand, spot.others_hand)


@rule
def _after_one(board: Record, spot: Spot, cause: int, effect: Effect) -> Spot:
    if cause == BY_OTHERS_SPELL:
        return _after(board, spot, _UNTOUCHED, effect)
    return _after(board, spot, effect, _UNTOUCHED)


@rule
def _holding(spot: Spot, hand: int, others_hand: int) -> Spot:
    return Spot(spot.role, spot.own, spot.other, spot.marks, hand, others_hand)


@rule
def _better(side: int, first: float, second: float) -> float:
    return max(first, second) if side == HERO else min(first, second)


# A card that the hero has not been shown.


@rule
def _villains_hand(spot: Spot) -> int:
    return spot.hand if spot.role == VILLAIN else spot.others_hand


@rule
def _possibilities(tables: Tables, spot: Spot) -> int:
    return effects.CARDS if _villains_hand(spot) >= len(tables.castable) else 1


@rule
def draw_chance(board: Record, card: int) -> float:
    return float(board.weights[card] * board.per_weight)


@rule
def _chance(board: Record, card: int, possibilities: int) -> float:
    return draw_chance(board, card) if possibilities > 1 else 1.0


@rule
def _shown(tables: Tables, spot: Spot, card: int) -> Spot:
    """The spot once the villain's unseen card, if there is one, has turned out to be `card`."""
    if _possibilities(tables, spot) == 1:
        return spot
    hand = tables.with_card[_villains_hand(spot), card]
    if spot.role == VILLAIN:
        return _holding(spot, hand, spot.others_hand)
    return _holding(spot, spot.hand, hand)


# The end of the turn, and the duel.


@rule
def _turn_passed(tables: Tables, board: Record, spot: Spot) -> float:
    role, own, other, marks, hand, others_hand = spot
    if marks == OTHER_MARKED:
        return _value(tables, board, TURN, Spot(role, own, other, 0, hand, others_hand))
    marks = OTHER_MARKED if marks == MOVER_MARKED else 0  # two marks cancel
    return _value(tables, board, TURN, Spot(1 - role, other, own, marks, others_hand, hand))


@rule
def _duel_options(tables: Tables, board: Record, spot: Spot) -> tuple[float, float]:
    """The values if the wizard who was there strikes first, and second."""
    gain, loss = effects.duel_effects(board)
    lost = _turn_passed(tables, board, _after(board, spot, loss, gain))
    won = _turn_passed(tables, board, _after(board, spot, gain, loss))
    edge = tables.first_strike_wins * (lost - won)
    return won + edge, lost - edge


@rule
def _settled(tables: Tables, board: Record, spot: Spot) -> float:
    if board.tile[spot.own] != board.tile[spot.other] or spot.own == r.START:
        return _turn_passed(tables, board, spot)
    side = 1 - spot.role
    total, cards = 0.0, _possibilities(tables, spot) if side == VILLAIN else 1
    for card in range(cards):
        known = _shown(tables, spot, card) if cards > 1 else spot
        first, second = _duel_options(tables, board, known)
        if tables.fixed[side]:
            value = second + tables.strikes_first[side][known[1:]] * (first - second)
        else:
            value = _better(side, first, second)
        total += _chance(board, card, cards) * value
    return total


# Events.


@rule
def _carried(tables: Tables, board: Record, spot: Spot, cause: int, effect: Effect) -> float:
    """The value once an event has had its effect on the wizard who met it."""
    stage = SETTLED if cause == BY_DIE else DIE
    return _value(tables, board, stage, _after_one(board, spot, cause, effect))


@rule
def _troll(tables: Tables, board: Record, spot: Spot, cause: int) -> float:
    side = 1 - spot.role if cause == BY_OTHERS_SPELL else spot.role
    chosen, cards = 0.0, _possibilities(tables, spot) if side == VILLAIN else 1
    for card in range(cards):
        known = _shown(tables, spot, card) if cards > 1 else spot
        stay = _carried(tables, board, known, cause, _UNTOUCHED)
        advance = _carried(tables, board, known, cause, effect_of(board, effects.TROLL))
        if tables.fixed[side]:
            value = stay + tables.advances[side, cause][known[1:]] * (advance - stay)
        else:
            value = _better(side, stay, advance)
        chosen += _chance(board, card, cards) * value
    return (_carried(tables, board, spot, cause, failure_of(board, effects.TROLL)) + chosen) / 2


@rule
def _met(tables: Tables, board: Record, spot: Spot, cause: int) -> float:
    position = spot.other if cause == BY_OTHERS_SPELL else spot.own
    if board.event[position] == effects.NO_EVENT:
        return _carried(tables, board, spot, cause, _UNTOUCHED)
    omen = board.event[position] == effects.OMEN
    events, total = len(effects.FORETOLD) if omen else 1, 0.0
    for index in range(events):
        event = effects.FORETOLD[index] if omen else board.event[position]
        if event == effects.TROLL:
            total += _troll(tables, board, spot, cause)
        elif event == effects.RIVAL:
            won = _carried(tables, board, spot, cause, effect_of(board, effects.RIVAL))
            lost = _carried(tables, board, spot, cause, failure_of(board, effects.RIVAL))
            total += won + tables.first_strike_wins * (lost - won)
        else:
            total += _carried(
                tables, board, spot, cause, effect_of(board, event, board.carry[position])
            )
    return total * (1 / len(effects.FORETOLD)) if omen else total


# The die, and the card that it may bring.


@rule
def _advanced(tables: Tables, board: Record, spot: Spot, face: int, stage: int) -> float:
    spot = _after(board, spot, Effect(face, False), _UNTOUCHED)
    if face > effects.HIGHEST_DRAWING_FACE or tables.with_card[spot.hand, 0] == NO_HAND:
        return _value(tables, board, stage, spot)
    if spot.role == VILLAIN and len(tables.with_card) > len(tables.castable):
        unseen = _holding(spot, len(tables.castable) + spot.hand, spot.others_hand)
        return _value(tables, board, stage, unseen)
    total = 0.0
    for card in range(effects.CARDS):
        drawn = _holding(spot, tables.with_card[spot.hand, card], spot.others_hand)
        total += board.weights[card] * _value(tables, board, stage, drawn)
    return float(total * board.per_weight)


@rule
def _rolled(tables: Tables, board: Record, spot: Spot, stage: int) -> float:
    total = 0.0
    for face in range(1, r.FACES + 1):
        total += _advanced(tables, board, spot, face, stage)
    return total * (1 / r.FACES)


@rule
def _foreseen(tables: Tables, board: Record, spot: Spot, by_face: Array) -> float:
    role, own, other, marks, hand, others_hand = spot
    total, pair = 0.0, 0
    for face in range(r.FACES):
        by_face[face] = _advanced(tables, board, spot, face + 1, LANDED)
        total += by_face[face]
    fixed = tables.fixed[role]
    shares = tables.takes_higher[role, own, other, marks >> 1, hand, others_hand * fixed]
    for higher in range(r.FACES):
        for lower in range(higher):
            low, high = by_face[lower], by_face[higher]
            total += 2 * (low + shares[pair] * (high - low) if fixed else _better(role, low, high))
            pair += 1
    return total * (1 / (r.FACES * r.FACES))


# Spells.


@rule
def _cast(tables: Tables, board: Record, spot: Spot, action: int, scratch: Array) -> float:
    card = r.ACTION_CARDS[action]
    spot = _holding(spot, tables.without_card[spot.hand, card], spot.others_hand)
    if card == effects.FORESIGHT:
        return _foreseen(tables, board, spot, scratch)
    if card == effects.WARD:
        return _rolled(tables, board, spot, SETTLED)
    at_other = action >= r.CAST_AT + effects.TARGETED_CARDS
    total, cards = 0.0, _possibilities(tables, spot) if at_other else 1
    for unseen in range(cards):
        known = _shown(tables, spot, unseen) if cards > 1 else spot
        total += _chance(board, unseen, cards) * _aimed(tables, board, known, card, at_other)
    return total


@rule
def _aimed(tables: Tables, board: Record, spot: Spot, card: int, at_other: bool) -> float:
    unwarded = tables.without_card[spot.others_hand, effects.WARD] if at_other else NO_HAND
    if unwarded != NO_HAND:
        return _value(tables, board, DIE, _holding(spot, spot.hand, unwarded))
    cause = BY_OTHERS_SPELL if at_other else BY_OWN_SPELL
    spell = spell_of(card)
    if not spell.steps:
        return _carried(tables, board, spot, cause, spell)
    return _met(tables, board, _after_one(board, spot, cause, spell), cause)


@rule
def _turn(tables: Tables, board: Record, spot: Spot, scratch: Array) -> float:
    role, own, other, marks, hand, others_hand = spot
    if hand >= len(tables.castable):  # the sweep has just dealt with the hands that it may be
        total = 0.0
        for card in range(effects.CARDS):
            value = _value(tables, board, TURN, _shown(tables, spot, card))
            total += draw_chance(board, card) * value
        return total
    fixed, result = tables.fixed[role], _value(tables, board, DIE, spot)
    shares = tables.turn[role, own, other, marks >> 1, hand, others_hand * fixed]
    if fixed:
        result *= shares[0]
    slots = tables.castable[hand]
    while slots:
        slot, slots = lowest_bit(slots), slots & slots - 1
        if not fixed or shares[slot]:
            value = _cast(tables, board, spot, TURN_ACTIONS[slot], scratch)
            result = result + shares[slot] * value if fixed else _better(role, result, value)
    return result


@kernel
def sweep(
    tables: Tables, boards: Array, stages: Array, roles: int, scratch: Array
) -> tuple[float, float]:
    """Recompute `stages` in place, from the Hat backwards. Returns the largest rise and fall."""
    board, seen, every = boards[0], len(tables.castable), len(tables.with_card)
    rise = fall = 0.0
    for heros in range(board.hat - 1, -1, -1):
        for villains in range(board.hat - 1, -1, -1):
            for stage in stages:
                for role in range(roles):
                    own, other = (heros, villains) if role == HERO else (villains, heros)
                    hands = every if role == VILLAIN and stage != DIE else seen
                    others_hands = every if role == HERO else seen
                    # Nobody is marked at the start of their own turn.
                    for marks in range(0, MARKINGS, 2 if stage == TURN else 1):
                        plane = tables.values[role, stage, own, other, marks]
                        for hand in range(hands):
                            for others_hand in range(others_hands):
                                spot = Spot(role, own, other, marks, hand, others_hand)
                                value = _recomputed(tables, board, stage, spot, scratch)
                                change = value - plane[hand, others_hand]
                                rise, fall = max(rise, change), max(fall, -change)
                                plane[hand, others_hand] = value
    return rise, fall


@rule
def _recomputed(tables: Tables, board: Record, stage: int, spot: Spot, scratch: Array) -> float:
    if stage == DIE:
        return _rolled(tables, board, spot, LANDED)
    if stage == LANDED:
        return _met(tables, board, spot, BY_DIE)
    if stage == SETTLED:
        return _settled(tables, board, spot)
    return _turn(tables, board, spot, scratch)


@kernel
def evaluate_actions(
    tables: Tables,
    states: Array,
    boards: Array,
    side: int,
    observations: Array,
    masks: Array,
    beliefs: Array,
    scratch: Array,
    out: Array,
) -> None:
    """Add each legal action's chance of winning, for an observer who plays `side`.

    `beliefs` are (rows, hands) chances of the opponent's hand. With no columns, it is as observed.
    """
    state, board = states[0], boards[0]
    for row in range(len(observations)):
        rulebook.imagine(state, board, observations[row])
        role = HERO if side == THE_MOVER else side ^ signed(state.mover)
        for hand in range(max(beliefs.shape[1], 1)):
            chance = beliefs[row, hand] if beliefs.shape[1] else 1.0
            if chance > 0:
                opponents = hand if beliefs.shape[1] else hand_number(tables, state, 1)
                spot = spot_of(state, role, hand_number(tables, state, 0), opponents)
                for action in range(masks.shape[1]):
                    if masks[row, action]:
                        value = _after_action(tables, state, board, spot, action, scratch)
                        own = value if role ^ state.mover == HERO else 1 - value
                        out[row, action] += chance * own


@rule
def spot_of(state: Record, role: int, first_hand: int, second_hand: int) -> Spot:
    """A state's spot, if seats 0 and 1 hold these hands."""
    mover, other = signed(state.mover), 1 - signed(state.mover)
    marks = is_marked(state, mover) * MOVER_MARKED + is_marked(state, other) * OTHER_MARKED
    hand, others_hand = (second_hand, first_hand) if mover else (first_hand, second_hand)
    own, others = signed(state.positions[mover]), signed(state.positions[other])
    return Spot(role, own, others, marks, hand, others_hand)


@rule
def hand_number(tables: Tables, state: Record, wizard: int) -> int:
    code = 0
    for card in range(effects.CARDS - 1, -1, -1):
        code = code * HAND_BASE + state.hands[wizard, card]
    return int(tables.hand_numbers[code])


@rule
def _after_action(
    tables: Tables, state: Record, board: Record, spot: Spot, action: int, scratch: Array
) -> float:
    if action == r.ROLL:
        return _value(tables, board, DIE, spot)
    if action >= r.CAST_FORESIGHT:
        return _cast(tables, board, spot, action, scratch)
    if action >= r.TAKE_LOWER:
        face = state.lower_die if action == r.TAKE_LOWER else state.higher_die
        return _advanced(tables, board, spot, face, LANDED)
    if action >= r.ADVANCE:
        effect = effect_of(board, effects.TROLL) if action == r.ADVANCE else _UNTOUCHED
        return _carried(tables, board, spot, cause_of(state), effect)
    first, second = _duel_options(tables, board, spot)
    return first if action == r.STRIKE_FIRST else second


@rule
def cause_of(state: Record) -> int:
    """How the wizard who is to choose came to meet its event."""
    by_spell = BY_OWN_SPELL if state.seat == state.mover else BY_OTHERS_SPELL
    return by_spell if state.before_die else BY_DIE
