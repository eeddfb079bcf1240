"""The tables in which the two-player race is solved, and which races fit in them.

One wizard is the hero, the other the villain, and every value is the chance that the hero wins.
A spot is seen from the mover: (role, own position, other's position, marks, own hand, other's
hand), where the role is 0 if the hero moves. Fights are summed up by their exact odds.

In `late` tables the hero is not shown a card that the villain draws, until the villain next has a
choice or a turn, or is the target of a spell. Such an unseen card is a fresh draw from the deck for
all that the hero knows, so a hand that holds one is just one more hand, numbered after the others.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....common.limits import check_memory
from ....envs.engine.game import Game
from ....envs.wizard_race import effects
from ....envs.wizard_race import records as r
from ....envs.wizard_race.game import WizardRace
from ...exact import NoExactAnswerError
from ...solving import MEMORY_LIMIT_GB
from ..fights import first_strike_wins

HERO, VILLAIN = 0, 1
# The stages of a turn: its start, before the die, before the event, before the duel.
STAGES = 4
TURN, DIE, LANDED, SETTLED = range(STAGES)
MOVER_MARKED, OTHER_MARKED, MARKINGS = 1, 2, 4
# How a wizard came to meet an event.
BY_DIE, BY_OWN_SPELL, BY_OTHERS_SPELL = range(3)
NO_HAND = -1
HAND_BASE = 5  # a hand's code has one digit for each kind of card
TURN_ACTIONS = np.array([r.ROLL, *range(r.CAST_FORESIGHT, r.CAST_AT + 2 * effects.TARGETED_CARDS)])

_BYTES_A_SPOT = 2 * STAGES * MARKINGS * 8  # roles, stages, marks, float64


class Tables(NamedTuple):
    values: Array  # [role, stage, own, other, marks, own hand, other's hand]
    first_strike_wins: float
    hand_numbers: Array  # by code; smaller hands have lower numbers
    # [hand, card]: the hand after a draw, or NO_HAND if it is full. For a hand with an unseen card,
    # what it turns out to be. The next two have no rows for those.
    with_card: Array
    without_card: Array  # [hand, card]: the hand after a discard, or NO_HAND
    castable: Array  # [hand]: the spells that it allows, as a set of places in TURN_ACTIONS
    # A side that is `fixed` plays by the probabilities below; any other plays its best.
    fixed: Array  # [side]
    turn: Array  # [side, own, other, marks / 2, own hand, other's hand, TURN_ACTIONS]
    advances: Array  # [side, cause, own, other, marks, own hand, other's hand]
    strikes_first: Array  # [side, own, other, marks, own hand, other's hand]
    takes_higher: Array  # [side, own, other, marks / 2, own hand, other's hand, pair of dice]


@functools.cache
def all_hands(limit: int, kinds: tuple[int, ...] = tuple(range(effects.CARDS))) -> Array:
    """Every hand of these kinds of card, as counts by card, smallest first."""
    drawn = (
        cards
        for size in range(limit + 1)
        for cards in itertools.combinations_with_replacement(kinds, size)
    )
    return np.array([[cards.count(card) for card in range(effects.CARDS)] for cards in drawn])


def possible_hands(game: WizardRace) -> Array:
    """The hands that the tables number: those with no card that the deck lacks."""
    return all_hands(game.hand_limit, tuple(np.flatnonzero(game.draw_chances).tolist()))


def hands_with_room(limit: int, kinds: int = effects.CARDS) -> int:
    return math.comb(limit - 1 + kinds, kinds)


def possible_hands_with_room(game: WizardRace) -> int:
    return hands_with_room(game.hand_limit, int(np.count_nonzero(game.draw_chances)))


def count_positions(game: WizardRace) -> int:
    """The positions at the start of a turn: places, hands, and the others' marks."""
    seats = game.num_players
    return int((game.settings.hat * len(possible_hands(game))) ** seats * 2 ** (seats - 1))


def solvable(
    game: Game,
    memory_limit_gb: float = MEMORY_LIMIT_GB,
    with_secrets: bool = False,
    members: int = 1,
) -> WizardRace:
    """`game`, if it is a race that fits the tables. Each of a mixture's `members` has its own."""
    learn = "`spellrace exploit --learn` gives a lower bound on an agent's exploitability"
    if not isinstance(game, WizardRace):
        raise NoExactAnswerError(f"{game.label} is no wizard race")
    size = f"{game.label} has {count_positions(game):,} positions"
    if game.num_players > 2:
        raise NoExactAnswerError(
            f"{size} and {game.num_players} players, and only two-player games can be solved. "
            f"Set players=2, or {learn}"
        )
    if not (game.open_hands or with_secrets):
        raise NoExactAnswerError(
            f"{size} and hidden hands, and only open ones can be solved. Use spellbook_open, or "
            "`spellrace exploit --bounds` for both bounds on an agent's exploitability"
        )
    needed = members * _value_bytes(game) / 1e9
    size += f" for each of {members} members" * (members > 1)
    if not needed <= memory_limit_gb:
        raise NoExactAnswerError(
            f"{size}, which is too large: solving needs {needed:,.1f} GB and the limit is "
            f"{memory_limit_gb:g} GB. Lower tiles, laps or hand_limit, raise --memory-limit, "
            f"or {learn}"
        )
    return game


def check_room(game: WizardRace, fixed_sides: int = 0, members: int = 1) -> None:
    """Refuse what a raised memory limit allows but the machine cannot hold."""
    needed = members * _value_bytes(game) * (1.25 + fixed_sides + 0.75 * (not game.open_hands))
    check_memory(f"the tables of {game.label}", needed, "Lower tiles, laps or hand_limit")


def _value_bytes(game: WizardRace) -> float:
    return count_positions(game) / 2 * _BYTES_A_SPOT


def empty_tables(
    game: WizardRace, fixed: tuple[bool, bool] = (False, False), late: bool = False
) -> Tables:
    """Zeroed tables. Pages that are never written take no memory."""
    hands, hat = possible_hands(game), game.settings.hat
    digits = HAND_BASE ** np.arange(effects.CARDS)
    numbers = np.full(HAND_BASE**effects.CARDS, NO_HAND)
    codes = hands @ digits
    numbers[codes] = np.arange(len(hands))
    room = hands.sum(axis=1, keepdims=True) < game.hand_limit
    places = hat, hat
    spots = (*places, MARKINGS, len(hands), len(hands))
    turn_width = len(TURN_ACTIONS) if game.hand_limit else 1
    # A card that the deck lacks has no chance, so any other may stand in for it.
    drawn = np.where(game.draw_chances > 0, digits, digits[game.draw_chances.argmax()])
    with_card = np.where(room, numbers.take(codes[:, None] + drawn, mode="clip"), NO_HAND)
    if late:
        with_card = np.vstack([with_card, with_card[room[:, 0]]])
    return Tables(
        values=np.zeros((2, STAGES, hat, hat, MARKINGS, len(with_card), len(with_card))),
        first_strike_wins=first_strike_wins(game),
        hand_numbers=numbers,
        with_card=with_card,
        without_card=np.where(hands, numbers.take(codes[:, None] - digits, mode="clip"), NO_HAND),
        castable=(hands[:, r.ACTION_CARDS[TURN_ACTIONS[1:]]] > 0)
        @ (2 << np.arange(len(TURN_ACTIONS) - 1)),
        fixed=np.array(fixed),
        turn=np.zeros((2, *places, 2, len(hands), len(hands), turn_width)),
        advances=np.zeros((2, 3, *spots)),
        strikes_first=np.zeros((2, *spots)),
        takes_higher=np.zeros(
            (2, *places, 2, possible_hands_with_room(game), len(hands), math.comb(r.FACES, 2))
        ),
    )
