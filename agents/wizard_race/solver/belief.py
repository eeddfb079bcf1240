"""Bayes' rule for the villain's hand, from one of the hero's observations to its next.

An agent is not shown what was rolled or cast in between. So the engine's own rules play out every
way from the one to the other. Each way carries a weight for each hand that the villain may hold,
so that only what is public branches. The hero has seat 0, as `imagine` gives it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....envs.engine import rulebook
from ....envs.jit.compiler import Record, kernel, records, rule, signed
from ....envs.wizard_race import effects
from ....envs.wizard_race import records as r
from ....envs.wizard_race.game import WizardRace
from .bellman import cause_of, draw_chance, hand_number, spot_of
from .tables import HERO, MARKINGS, NO_HAND, TURN_ACTIONS, VILLAIN, Tables

# Ways that are less likely than these are dropped: at first, and on a second try for what was seen
# against the odds. Any belief is legal, so that can loosen the bound but not break it.
_NEGLIGIBLE, _SURPRISING, _SURELY_NEGLIGIBLE = 1e-5, 1e-4, 2e-7
_ASTRAY = 30  # times that, while the hero is elsewhere than it ends up, which few ways mend
_DEEPEST, _MOST_TURNS = 256, 1024
_SEEN, _NOW, _FIRST_TURN = range(3)  # places in `Ways`; the stack comes after the turns
_STACK = _FIRST_TURN + _MOST_TURNS
_TOP, _TURNS_DONE, _TURNS_END = range(3)


class Ways(NamedTuple):
    """What the hero sees at the end, the way in hand, the villain's turns to come, and a stack."""

    states: Array
    weights: Array  # [place, villain's hand]
    keys: Array  # of the turns, so that ways which lead to the same one are merged
    ends: Array
    moves: Array
    negligible: float
    alone: bool  # the villain is no mixture, so only its hand is in doubt


def updated(
    game: WizardRace,
    tables: Tables,
    earlier: Array,
    actions: Array,
    beliefs: Array,
    observations: Array,
    alone: bool,
) -> Array:
    """(n, hands): the chance of each hand together with `observations`.

    `beliefs` held at the `earlier` observations, where the hero chose `actions`. A row with no
    belief is the hero's first choice in its game. If the villain is `alone`, and no member of a
    mixture, an empty hand is simply given the chance 1.
    """
    seen = earlier, actions, beliefs, observations
    found = _followed(game, tables, seen, _NEGLIGIBLE, alone)
    rows = found.sum(axis=1) < _SURPRISING
    found[rows] = _followed(game, tables, [part[rows] for part in seen], _SURELY_NEGLIGIBLE, alone)
    return found


def _followed(
    game: WizardRace, tables: Tables, seen: Sequence[Array], negligible: float, alone: bool
) -> Array:
    earlier, actions, beliefs, observations = seen
    places = _STACK + _DEEPEST
    ways = Ways(
        records(game.state_type, places),
        np.zeros((places, beliefs.shape[1])),
        np.zeros(places, np.int64),
        np.zeros(3, np.int64),
        np.zeros(2, np.int64),
        negligible,
        alone,
    )
    found = np.zeros(beliefs.shape)
    _follow(tables, ways, game.board, earlier, actions, beliefs, observations, found)
    return found


@kernel
def _follow(
    tables: Tables,
    ways: Ways,
    boards: Array,
    earlier: Array,
    actions: Array,
    beliefs: Array,
    observations: Array,
    found: Array,
) -> None:
    board, now, ends = boards[0], ways.states[_NOW], ways.ends
    for row in range(len(observations)):
        rulebook.imagine(ways.states[_SEEN], board, observations[row])
        if ways.alone and not ways.states[_SEEN].held[1]:
            found[row, 0] = 1
            continue
        ends[_TOP], ends[_TURNS_DONE], ends[_TURNS_END] = _STACK, _FIRST_TURN, _FIRST_TURN
        known = 0.0
        for hand in range(beliefs.shape[1]):
            ways.weights[_NOW, hand] = beliefs[row, hand]
            known += beliefs[row, hand]
        if known:
            rulebook.imagine(now, board, earlier[row])
            _hero_plays(tables, ways, board, actions[row])
        else:
            rulebook.start(now, board)
            now.mover = now.seat = 1
            ways.weights[_NOW, 0] = 1
            _await_turn(tables, ways)
        _play_out(tables, ways, board, found[row])


@rule
def _play_out(tables: Tables, ways: Ways, board: Record, found: Array) -> None:
    now, ends = ways.states[_NOW], ways.ends
    while ends[_TOP] > _STACK or ends[_TURNS_DONE] < ends[_TURNS_END]:
        its_turn = ends[_TOP] == _STACK
        if its_turn:
            _copy(ways, ends[_TURNS_DONE], _NOW)
            ends[_TURNS_DONE] += 1
        else:
            ends[_TOP] -= 1
            _copy(ways, ends[_TOP], _NOW)
        rulebook.reach_node(now, board)
        if now.phase > r.OVER:
            _chance_plays(tables, ways, board)
        elif now.phase == r.OVER:
            continue
        elif now.seat == 0:
            if _looks_alike(tables, now, ways.states[_SEEN]):
                for hand in range(len(found)):
                    found[hand] += ways.weights[_NOW, hand]
        elif now.phase == r.SPELL_CHOICE and not its_turn:
            _await_turn(tables, ways)
        else:
            _villain_plays(tables, ways, board)


@rule
def _copy(ways: Ways, source: int, target: int) -> None:
    ways.states[target] = ways.states[source]
    for hand in range(ways.weights.shape[1]):
        ways.weights[target, hand] = ways.weights[source, hand]


@rule
def _branch(ways: Ways, chance: float) -> int:
    """Copy the way in hand to the place above the stack, and return that place."""
    place = ways.ends[_TOP]
    ways.states[place] = ways.states[_NOW]
    for hand in range(ways.weights.shape[1]):
        ways.weights[place, hand] = chance * ways.weights[_NOW, hand]
    return int(place)


@rule
def _keep(ways: Ways) -> bool:
    """Put that branch on the stack, unless it is negligible."""
    total = 0.0
    for hand in range(ways.weights.shape[1]):
        total += ways.weights[ways.ends[_TOP], hand]
    astray = ways.states[_NOW].positions[0] != ways.states[_SEEN].positions[0]
    least = ways.negligible * (_ASTRAY if astray else 1)
    kept = total > least and ways.ends[_TOP] + 1 < len(ways.states)
    ways.ends[_TOP] += kept
    return bool(kept)


@rule
def _key(tables: Tables, state: Record) -> int:
    places = signed(state.positions[0]) * r.POSITIONS + signed(state.positions[1])
    cards = hand_number(tables, state, 0) * effects.CARDS + signed(state.held[1])
    return (cards * r.POSITIONS**2 + places) * MARKINGS + signed(state.marks)


@rule
def _looks_alike(tables: Tables, state: Record, seen: Record) -> bool:
    if state.positions[1] != seen.positions[1] or state.phase != seen.phase:
        return False
    dice = state.lower_die == seen.lower_die and state.higher_die == seen.higher_die
    same_turn = state.mover == seen.mover and state.before_die == seen.before_die
    alike = same_turn and (dice or state.phase != r.DICE_CHOICE)
    return bool(alike and _key(tables, state) == _key(tables, seen))


@rule
def _await_turn(tables: Tables, ways: Ways) -> None:
    key, end = _key(tables, ways.states[_NOW]), ways.ends[_TURNS_END]
    for place in range(ways.ends[_TURNS_DONE], end):
        if ways.keys[place] == key:
            for hand in range(ways.weights.shape[1]):
                ways.weights[place, hand] += ways.weights[_NOW, hand]
            return
    if end < _STACK:
        _copy(ways, _NOW, end)
        ways.keys[end], ways.ends[_TURNS_END] = key, end + 1


@rule
def _act(ways: Ways, board: Record, place: int, action: int, card: int) -> None:
    """The rules see only that card of the villain's, if any, and the size of its hand."""
    state = ways.states[place]
    for kind in range(effects.CARDS):
        state.hands[1, kind] = kind == card
    ways.moves[state.seat] = action
    rulebook.take_actions(state, board, ways.moves)


@rule
def _hero_plays(tables: Tables, ways: Ways, board: Record, action: int) -> None:
    at_villain = action >= r.CAST_AT + effects.TARGETED_CARDS
    for warded in range(1 + at_villain):
        place = _branch(ways, 0.0)
        for hand in range(ways.weights.shape[1]):
            after = tables.without_card[hand, effects.WARD] if at_villain else NO_HAND
            if (after != NO_HAND) == warded:
                ways.weights[place, after if warded else hand] += ways.weights[_NOW, hand]
        if _keep(ways):
            _act(ways, board, place, action, effects.WARD if warded else -1)


@rule
def _villain_plays(tables: Tables, ways: Ways, board: Record) -> None:
    now = ways.states[_NOW]
    own, spell = hand_number(tables, now, 0), now.phase == r.SPELL_CHOICE
    for option in range(len(TURN_ACTIONS) if spell else 2):
        action = TURN_ACTIONS[option] if spell else _PAIRS[now.phase, option]
        card = r.ACTION_CARDS[action] if action >= r.CAST_FORESIGHT else -1
        place = _branch(ways, 0.0)
        for hand in range(ways.weights.shape[1]):
            after = hand if card < 0 else tables.without_card[hand, card]
            if ways.weights[_NOW, hand] > 0 and after != NO_HAND:
                chance = _chance_of(tables, now, own, hand, option)
                ways.weights[place, after] += chance * ways.weights[_NOW, hand]
        if _keep(ways):
            _act(ways, board, place, action, card)


_PAIRS = np.zeros((r.OVER, 2), np.int64)  # by phase; the tables hold the chance of the first
_PAIRS[r.TROLL_CHOICE] = r.ADVANCE, r.STAY
_PAIRS[r.DUEL_CHOICE] = r.STRIKE_FIRST, r.STRIKE_SECOND
_PAIRS[r.DICE_CHOICE] = r.TAKE_HIGHER, r.TAKE_LOWER


@rule
def _chance_of(tables: Tables, state: Record, heros: int, villains: int, option: int) -> float:
    spot = spot_of(state, VILLAIN if state.mover else HERO, heros, villains)
    _, own, other, marks, hand, others_hand = spot
    if state.phase == r.SPELL_CHOICE:
        return float(tables.turn[VILLAIN, own, other, marks >> 1, hand, others_hand, option])
    if state.phase == r.DICE_CHOICE:
        pair = (state.higher_die - 1) * (state.higher_die - 2) // 2 + state.lower_die - 1
        first = tables.takes_higher[VILLAIN, own, other, marks >> 1, hand, others_hand, pair]
    elif state.phase == r.TROLL_CHOICE:
        first = tables.advances[VILLAIN, cause_of(state), own, other, marks, hand, others_hand]
    else:
        first = tables.strikes_first[VILLAIN, own, other, marks, hand, others_hand]
    return float(1 - first if option else first)


@rule
def _chance_plays(tables: Tables, ways: Ways, board: Record) -> None:
    now, seen = ways.states[_NOW], ways.states[_SEEN]
    if now.phase == r.ATTACK:
        _fight(tables, ways)
    elif now.phase == r.CARD_DRAW and now.mover == 1:
        _villain_draws(tables, ways, board)
    else:
        drawing = now.phase == r.CARD_DRAW
        outcomes = effects.CARDS if drawing else rulebook.ticket_count(now, board)
        for outcome in range(outcomes):
            # The hero still holds whatever it drew, unless that was a Ward.
            kept = drawing and outcome != effects.WARD
            if not kept or seen.hands[0, outcome] > now.hands[0, outcome]:
                place = _branch(ways, draw_chance(board, outcome) if drawing else 1 / outcomes)
                if _keep(ways):
                    rulebook.take_outcome(ways.states[place], board, outcome)


@rule
def _fight(tables: Tables, ways: Ways) -> None:
    """Straight to either end, where `attacker` is the loser."""
    for loser in (r.SUBJECT, r.FOE):
        first_wins = loser != ways.states[_NOW].attacker
        place = _branch(
            ways, tables.first_strike_wins if first_wins else 1 - tables.first_strike_wins
        )
        ways.states[place].phase, ways.states[place].attacker = r.FIGHT_OVER, loser
        _keep(ways)


@rule
def _villain_draws(tables: Tables, ways: Ways, board: Record) -> None:
    place = _branch(ways, 0.0)
    for hand in range(ways.weights.shape[1]):
        if ways.weights[_NOW, hand] > 0 and tables.with_card[hand, 0] != NO_HAND:
            for card in range(effects.CARDS):
                drawn = tables.with_card[hand, card]
                ways.weights[place, drawn] += ways.weights[_NOW, hand] * draw_chance(board, card)
    if _keep(ways):
        rulebook.take_outcome(ways.states[place], board, 0)
