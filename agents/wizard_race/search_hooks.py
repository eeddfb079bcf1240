"""The race's hints for `search`."""

import numpy as np

from ...common.arrays import Array
from ...envs.engine.rulebook import implements
from ...envs.jit.compiler import Record, rule
from ...envs.jit.intrinsics import lowest_bit
from ...envs.wizard_race import effects, nodes, pieces
from ...envs.wizard_race import records as r
from ...envs.wizard_race.game import WizardRace
from ..search import hooks
from .distances import distances

_CARD_TURNS, _FULL_HAND_TURNS = 0.9, 0.7  # what a card is worth, and having no room for one costs
_SPREAD = 0.6  # of a wizard's finishing time, over the root of the turns that it needs


def make_guide(game: WizardRace) -> Array:
    return distances(game).resting


@implements(hooks.quick_action, r.STATE)
def quick_action(state: Record, board: Record, seat: int) -> int:
    """Foresight, else Entangle on the next seat, else the plain choice."""
    legal = nodes.legal_actions(state, board, seat)
    if state.phase == r.DICE_CHOICE:
        own = state.positions[seat]
        lower = state.lower_die + r.FACES * board.effect[own + state.lower_die]
        higher = state.higher_die + r.FACES * board.effect[own + state.higher_die]
        return r.TAKE_LOWER if lower > higher else r.TAKE_HIGHER
    wanted = legal & (
        1 << r.CAST_FORESIGHT | 1 << r.CAST_AT + effects.TARGETED_CARDS + effects.ENTANGLE
    )
    return lowest_bit(wanted if wanted else legal)


@implements(hooks.chapter, r.STATE)
def chapter(state: Record, board: Record) -> int:
    return int(state.turns >= board.players)


@implements(hooks.clock, r.STATE)
def clock(state: Record, board: Record) -> int:
    return int(state.turns)


@implements(hooks.estimate, r.STATE)
def estimate(state: Record, board: Record, seat: int, guide: Array) -> float:
    own = _turns_needed(state, board, seat, guide)
    odds_against = 0.0
    for wizard in range(board.players):
        if wizard != seat:
            theirs = _turns_needed(state, board, wizard, guide)
            spread = _SPREAD * np.sqrt(max(own + theirs, 1.0) / 2)
            odds_against += np.exp(min((own - theirs) / spread, 50.0))
    wins = 1 / (1 + odds_against)
    return float(wins - (1 - wins) / (board.players - 1))


@rule
def _turns_needed(state: Record, board: Record, wizard: int, guide: Array) -> float:
    waiting = (wizard - state.mover) % board.players / board.players + pieces.is_marked(
        state, wizard
    )
    held = state.held[wizard]
    cards = _CARD_TURNS * held - _FULL_HAND_TURNS * (held == board.hand_limit)
    return float(guide[state.positions[wizard]] + waiting - cards)
