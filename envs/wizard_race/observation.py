"""What a wizard sees, and how a state is imagined from it. Version 0 is frozen.

An observation depends on positions, marks, hands and the pending choice, and on nothing earlier:
the exact solver relies on that.
"""

import numpy as np

from ...common.arrays import Array
from ..engine import rulebook
from ..engine.game import Game
from ..engine.layout import Field, Layout
from ..engine.rulebook import implements
from ..jit.compiler import Record, rule, signed, small_index
from ..jit.intrinsics import copy_floats, lowest_bit, write_counts
from ..jit.llvm import FLOAT_LANES
from . import effects, nodes, pieces, rules
from . import records as r
from .records import STATE

BEHIND, AHEAD = 2, 8  # a Gust's reach, and a Tailwind's with the longest roll
HAT_IN_SIGHT = 12
PER_FACE = 1 / r.FACES
LEAD_SCALE = 1 / 16
CARDS_SCALE = 0.5
_SCENERY = 2 + BEHIND + 1 + AHEAD  # position, near_hat and surroundings, which open a block
_STEPS, _EFFECT, _OUTLOOK, _MEETS, _DRAWS = range(5)  # the parts of an option
_CHOICES = 4

# What meeting an event is worth on average, in tiles. A missed turn costs a mean roll. The steps of
# the troll and the rival cancel out, so no setting changes these.
_MEAN_ROLL = 3.5
_HAT_EFFECT = 6.0
_EVENT_EFFECTS = np.array(
    [
        sum(
            chance * (effect.steps - _MEAN_ROLL * effect.misses_turn)
            for chance, (*_, effect) in effects.branches(effects.EVENTS, event)
        )
        for event in range(len(effects.EVENTS))
    ]
)


def layout_of(players: int, longest_move: int, hat: int, hand_limit: int) -> Layout:
    reach, lead = longest_move * PER_FACE, hat * LEAD_SCALE
    option = (
        "steps / 6, the landing tile's effect, the mean effect of the next roll from there, "
        "whether a wizard stands there, whether it draws a card"
    )
    header = [
        Field("acting", 1, "1 if the observer must act"),
        Field("choice", _CHOICES, "the pending choice, one-hot: roll or cast, troll, duel, dice"),
        Field("before_die", 1, "1 if a spell set off this troll, so the mover has yet to roll"),
        Field("first_option", 5, f"*stay*, or the lower die: {option}", -reach, reach),
        Field("second_option", 5, "*advance*, or the higher die: likewise", -reach, reach),
    ]
    block = [
        Field("position", 1, "position / the Hat's"),
        Field("near_hat", 1, f"0 from {HAT_IN_SIGHT} tiles out, rising to 1 at the Hat"),
        Field(
            "surroundings",
            BEHIND + 1 + AHEAD,
            f"the effect of each tile from {BEHIND} behind to {AHEAD} ahead",
            -reach,
            reach,
        ),
        Field("lead", 1, "tiles ahead of the observer, / 16", -lead, lead),
        Field("misses_turn", 1, "1 if marked to miss a turn"),
        Field("mover", 1, "1 if this is the wizard's turn"),
    ]
    if hand_limit:
        block += [
            Field("hand", effects.CARDS, "cards of each kind; 0 where hidden", high=hand_limit),
            Field("cards", 1, "cards in hand, / 2", high=hand_limit * CARDS_SCALE),
        ]
    return Layout(header, block, players)


# No setting moves a field within the header or a block, so kernels have them as constants.
_AT = layout_of(2, r.MAX_TILES, r.MAX_TILES, 1).offsets()
_HEADER_SIZE, _ACTING, _CHOICE = _AT["header_size"], _AT["at_acting"], _AT["at_choice"]
_FIRST_OPTION, _SECOND_OPTION = _AT["at_first_option"], _AT["at_second_option"]
_BEFORE_DIE, _POSITION, _LEAD = _AT["at_before_die"], _AT["at_position"], _AT["at_lead"]
_MISSES_TURN, _MOVER = _AT["at_misses_turn"], _AT["at_mover"]
_HAND, _CARDS = _AT["at_hand"], _AT["at_cards"]

# By phase, whether the observer acts, and `before_die`.
_HEADERS = np.zeros((r.TURN_OVER + 1, 2, 2, _HEADER_SIZE), np.float32)
_HEADERS[: r.OVER, 1, :, _ACTING] = _HEADERS[: r.OVER, :, 1, _BEFORE_DIE] = 1
_HEADERS[: r.OVER, :, :, _CHOICE : _CHOICE + _CHOICES] = np.eye(_CHOICES)[:, None, None]
_FLOATS = np.array([0, 1], np.float32)  # looking a flag up is quicker than converting it


def describe_board(board: Array) -> None:
    """Fill in the tables that observations copy from, given the board's events."""
    hat = int(board["hat"][0])
    positions = np.arange(r.POSITIONS)
    effect = (_EVENT_EFFECTS[board["event"][0]] + board["carry"][0]) * PER_FACE
    effect[hat:] = _HAT_EFFECT * PER_FACE
    around = effect[np.clip(positions[:, None] + np.arange(-BEHIND, AHEAD + 1), 0, hat)]
    near_hat = np.clip(1 - (hat - positions) / HAT_IN_SIGHT, 0, 1)
    board["effect"][0] = effect
    board["outlook"][0] = around[:, BEHIND + 1 : BEHIND + 1 + r.FACES].mean(axis=1)
    board["scenery"][0, :, :_SCENERY] = np.column_stack([positions / hat, near_hat, around])


def lead_in_laps(game: Game, observations: Array) -> Array:
    """How far the observer is ahead of the best other wizard: what reward shaping pays for."""
    laps = game.layout.by_seat(observations, "position")[..., 0] * game.settings.laps
    return np.asarray(laps[:, 0] - laps[:, 1:].max(axis=1))


@implements(rulebook.observe, STATE)
def observe(state: Record, board: Record, seats: int, rows: Array) -> None:
    while True:
        observer = small_index(lowest_bit(seats))
        row = rows[observer]
        _write_header(state, board, observer, row)
        _write_block(state, board, observer, 0, row)
        _write_block(state, board, observer, 1, row)  # there always is a second wizard
        after = 2
        while after < board.players:
            _write_block(state, board, observer, after, row)
            after += 1
        seats &= seats - 1
        if not seats:
            return


@rule
def _write_header(state: Record, board: Record, observer: int, row: Array) -> None:
    header = _HEADERS[
        state.phase, small_index(observer == state.seat), small_index(state.before_die)
    ]
    copy_floats(row, 0, header, 0, _HEADER_SIZE)
    if state.phase == r.TROLL_CHOICE:
        _write_option(state, board, 0, row, _FIRST_OPTION)
        steps = effects.effect_of(board, effects.TROLL).steps
        _write_option(state, board, steps, row, _SECOND_OPTION)
    elif state.phase == r.DICE_CHOICE:
        _write_option(state, board, state.lower_die, row, _FIRST_OPTION)
        _write_option(state, board, state.higher_die, row, _SECOND_OPTION)


@rule
def _write_option(state: Record, board: Record, steps: int, row: Array, at: int) -> None:
    rolled = state.phase == r.DICE_CHOICE  # a troll's move sets off no event and draws no card
    landing = pieces.moved(board, state.positions[state.seat], steps)
    row[at + _STEPS] = steps * PER_FACE
    if rolled or landing == board.hat:
        row[at + _EFFECT] = board.effect[landing]
    if rolled and board.event[landing] < effects.TROLL:
        shift = effects.effect_of(board, board.event[landing], board.carry[landing]).steps
        landing = pieces.moved(board, landing, shift)
    row[at + _OUTLOOK] = board.outlook[landing]
    row[at + _MEETS] = (
        not state.before_die and rules.opponent_at(state, board, landing) != state.mover
    )
    row[at + _DRAWS] = rolled and rules.draws_card(state, board, steps)


@rule
def _write_block(state: Record, board: Record, observer: int, after: int, row: Array) -> None:
    wizard = small_index(pieces.seat_after(board, observer, after))
    block, position = small_index(_HEADER_SIZE + after * board.block_size), state.positions[wizard]
    copy_floats(row, block, board.scenery[position], 0, FLOAT_LANES)
    lead = signed(position) - state.positions[observer]
    row[block + _LEAD] = np.float32(lead) * np.float32(LEAD_SCALE)
    row[block + _MISSES_TURN] = _FLOATS[pieces.is_marked(state, wizard)]
    row[block + _MOVER] = _FLOATS[small_index(wizard == state.mover)]
    if board.hand_limit:
        visible = _FLOATS[small_index((after == 0) | board.open_hands)]
        write_counts(row, block + _HAND, state.hands[wizard], effects.CARDS, visible)
        row[block + _CARDS] = np.float32(state.held[wizard]) * np.float32(CARDS_SCALE)


@implements(rulebook.imagine, STATE)
def imagine(state: Record, board: Record, observation: Array) -> int:
    """The observer takes seat 0, and the count of turns starts again."""
    nodes.start(state, board)
    state.seat = 0
    for choice in range(_CHOICES):
        if observation[_CHOICE + choice]:
            state.phase = choice
    state.before_die = observation[_BEFORE_DIE] > 0
    state.lower_die = round(observation[_FIRST_OPTION + _STEPS] / PER_FACE)
    state.higher_die = round(observation[_SECOND_OPTION + _STEPS] / PER_FACE)
    for wizard in range(board.players):
        block = _HEADER_SIZE + wizard * board.block_size
        position = round(observation[block + _POSITION] * board.hat)
        state.positions[wizard] = pieces.moved(board, position, 0)
        pieces.mark(state, wizard, observation[block + _MISSES_TURN] > 0)
        if observation[block + _MOVER]:
            state.mover = wizard
        if board.hand_limit:
            _imagine_hand(state, board, wizard, observation, block)
    return 0


@rule
def _imagine_hand(
    state: Record, board: Record, wizard: int, observation: Array, block: int
) -> None:
    unseen = state.held[wizard] = round(observation[block + _CARDS] / CARDS_SCALE)
    for card in range(effects.CARDS):
        state.hands[wizard, card] = round(observation[block + _HAND + card])
        unseen -= state.hands[wizard, card]
    for _ in range(unseen):
        state.hands[wizard, pieces.random_card(state, board)] += 1
