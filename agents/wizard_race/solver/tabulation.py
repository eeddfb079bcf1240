"""Asking an agent what it would do at every choice in the game, through real observations."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....common.progress import Report
from ....envs.engine import rulebook
from ....envs.jit.compiler import kernel, records
from ....envs.jit.intrinsics import write_flags
from ....envs.wizard_race import effects
from ....envs.wizard_race import records as r
from ....envs.wizard_race.game import WizardRace
from ...exact import ExactPolicy
from .tables import (
    BY_DIE,
    BY_OTHERS_SPELL,
    BY_OWN_SPELL,
    MARKINGS,
    OTHER_MARKED,
    TURN_ACTIONS,
    Tables,
    possible_hands,
    possible_hands_with_room,
)

_ROWS_AT_ONCE = 4096
_DICE = np.array([(low, high) for high in range(1, r.FACES + 1) for low in range(1, high)])


class _Choices(NamedTuple):
    """One kind of choice, with the mover on one position."""

    phase: int
    cause: int
    others: tuple[int, ...]  # the other wizard's positions
    after_cast: bool  # so the mover's hand has room
    table: Array  # [other, marks, own hand, other's hand, ...]
    actions: Array | int  # whose probabilities the table holds


def tabulate(
    game: WizardRace, tables: Tables, side: int, policy: ExactPolicy, report: Report
) -> None:
    """Fill in one side's probabilities."""
    states, hands = records(game.state_type), possible_hands(game)
    rows = np.empty((2, game.observation_size), np.float32)
    grid, sizes = functools.lru_cache(maxsize=8)(_grid), hands.sum(axis=1)
    # Hidden hands of one size look alike, so only the first of each is asked about.
    alike = np.arange(len(hands)) if game.open_hands else np.searchsorted(sizes, sizes)
    for own in range(game.settings.hat):
        for choices in _choices_at(game, tables, side, own):
            table, pairs = choices.table, len(_DICE) if choices.phase == r.DICE_CHOICE else 1
            own_hands = possible_hands_with_room(game) if choices.after_cast else len(hands)
            asked = [range(own_hands), range(len(hands))]  # the mover's hands, and the other's
            hidden = int(choices.phase != r.DUEL_CHOICE and choices.cause != BY_OTHERS_SPELL)
            twins = alike[asked[hidden]]
            by_seat = (tuple(np.unique(twins) if at == hidden else asked[at]) for at in range(2))
            spots, cells = grid(choices.others, *by_seat, (*table.shape[:4], pairs))
            flat = table.reshape(-1, *np.shape(choices.actions))
            for first in range(0, len(spots), _ROWS_AT_ONCE):
                some = slice(first, first + _ROWS_AT_ONCE)
                observations = np.empty((len(spots[some]), game.observation_size), np.float32)
                masks = np.empty((len(observations), game.num_actions), np.bool_)
                scene = (choices.phase, choices.cause, own, spots[some], hands)
                _observe(states, game.board, *scene, rows, observations, masks)
                flat[cells[some]] = policy(observations, masks)[:, choices.actions]
            for other in () if game.open_hands else choices.others:
                by_hand = np.moveaxis(table[other], 1 + hidden, 0)
                by_hand[: len(twins)] = by_hand[twins]
        report((own + 1) / game.settings.hat)


def _choices_at(game: WizardRace, tables: Tables, side: int, own: int) -> Iterator[_Choices]:
    hat = game.settings.hat
    events, tiles = (game.board[name][0, :hat] for name in ("event", "tile"))
    anywhere = tuple(range(hat))
    trolls = tuple(np.flatnonzero(np.isin(events, (effects.TROLL, effects.OMEN))).tolist())

    def troll(cause: int, others: tuple[int, ...]) -> _Choices:
        table = tables.advances[side, cause, own]
        return _Choices(r.TROLL_CHOICE, cause, others, cause != BY_DIE, table, r.ADVANCE)

    actions = TURN_ACTIONS[: tables.turn.shape[-1]]
    yield _Choices(r.SPELL_CHOICE, BY_DIE, anywhere, False, tables.turn[side, own], actions)
    if own != r.START:
        met = tuple(np.flatnonzero(tiles == tiles[own]).tolist())
        table = tables.strikes_first[side, own]
        yield _Choices(r.DUEL_CHOICE, BY_DIE, met, False, table, r.STRIKE_FIRST)
    if own in trolls:
        yield troll(BY_DIE, anywhere)
    if game.hand_limit:
        table = tables.takes_higher[side, own]
        yield _Choices(r.DICE_CHOICE, BY_DIE, anywhere, True, table, r.TAKE_HIGHER)
        yield troll(BY_OTHERS_SPELL, trolls)
        if own in trolls:
            yield troll(BY_OWN_SPELL, anywhere)


def _grid(
    others: tuple[int, ...],
    own_hands: tuple[int, ...],
    others_hands: tuple[int, ...],
    shape: tuple[int, ...],
) -> tuple[Array, Array]:
    """Rows of (other, marks, own hand, other's hand, pair of dice), and their cells in a table."""
    _, markings, _, _, pairs = shape
    listed = others, range(markings), own_hands, others_hands, range(pairs)
    axes = (np.array(axis, np.int64) for axis in listed)
    indices = [axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]
    cells = np.ravel_multi_index(indices, shape)
    if markings < MARKINGS:  # the mover cannot be marked yet
        indices[1] = indices[1] * OTHER_MARKED
    return np.stack(indices, axis=1).astype(np.int16), cells


@kernel
def _observe(
    states: Array,
    boards: Array,
    phase: int,
    cause: int,
    own: int,
    spots: Array,
    hands: Array,
    rows: Array,
    observations: Array,
    masks: Array,
) -> None:
    """What the deciding wizard sees at each spot. The mover takes seat 0."""
    state, board = states[0], boards[0]
    rulebook.start(state, board)
    state.phase, state.before_die, state.mover = phase, cause != BY_DIE, 0
    state.seat = seat = int(phase == r.DUEL_CHOICE or cause == BY_OTHERS_SPELL)
    state.positions[0] = own
    for row in range(len(spots)):
        state.positions[1], state.marks = spots[row, 0], spots[row, 1]
        for wizard in range(2):
            held = 0
            for card in range(effects.CARDS):
                state.hands[wizard, card] = hands[spots[row, 2 + wizard], card]
                held += hands[spots[row, 2 + wizard], card]
            state.held[wizard] = held
        state.lower_die, state.higher_die = _DICE[spots[row, 4], 0], _DICE[spots[row, 4], 1]
        rulebook.observe(state, board, 1 << seat, rows)
        for index in range(rows.shape[1]):
            observations[row, index] = rows[seat, index]
        write_flags(masks[row], rulebook.legal_actions(state, board, seat), masks.shape[1])
