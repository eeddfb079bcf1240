"""Value iteration with a proven error bound.

Values start at 0 and only rise, so they are always lower bounds. How little a sweep changes them
says nothing certain about how far they have yet to go; each function here proves an upper bound.
"""

import math

import numpy as np

from ....common.arrays import Array
from ....common.progress import Report
from ....envs.engine import registry
from ....envs.engine.playouts import random_playouts
from ....envs.jit.compiler import records
from ....envs.wizard_race import records as r
from ....envs.wizard_race.game import WizardRace
from ...exact import NoExactAnswerError
from . import bellman
from .hands import check_tabulated
from .tables import DIE, HERO, LANDED, SETTLED, TURN, VILLAIN, Tables

_ALL_STAGES = (DIE, TURN, SETTLED, LANDED)
_ROUNDING = 1e-15  # a change this small is float64 noise
_ROUNDING_GAP = 1e-9  # and a gap this small, once nothing changes, is its sum over a long game

# Lengths fall off at least geometrically. If at most a thousandth of games last half the turn
# limit, about a millionth at most reach it.
TRIAL_GAMES, LONG_SHARE = 10_000, 1e-3


def sweep(
    game: WizardRace, tables: Tables, stages: tuple[int, ...] = _ALL_STAGES, roles: int = 2
) -> tuple[float, float]:
    return bellman.sweep(tables, game.board, np.array(stages), roles, np.empty(r.FACES))


def action_values(
    game: WizardRace,
    tables: Tables,
    side: int,
    observations: Array,
    masks: Array,
    beliefs: Array | None = None,
) -> Array:
    """`beliefs` are (rows, hands) chances of the opponent's hand, where that is hidden."""
    observations, masks = check_tabulated(game, observations, masks)
    beliefs = np.zeros((len(masks), 0)) if beliefs is None else np.ascontiguousarray(beliefs, float)
    values, states = np.where(masks, 0.0, np.nan), records(game.state_type)
    seen = observations, masks, beliefs
    bellman.evaluate_actions(tables, states, game.board, side, *seen, np.empty(r.FACES), values)
    return values


def converge_optimal(
    game: WizardRace, tables: Tables, tolerance: float, report: Report
) -> tuple[Array, float, int]:
    """The mover's chances at the start of a turn, their error bound, and the sweeps taken.

    One role bounds the mover's chance from below, and the other bounds the opponent's.
    """
    lower, opponents = (tables.values[role, TURN, :, :, ::2] for role in (HERO, VILLAIN))
    for sweeps in range(1, game.settings.max_turns + 1):
        rise, _ = sweep(game, tables)
        error = (
            max(1 - (own + theirs).min() for own, theirs in zip(lower, opponents, strict=True)) / 2
        )
        report(_share_done(error, tolerance))
        stalled = rise <= _ROUNDING
        if error <= tolerance or (stalled and error < _ROUNDING_GAP):
            return (lower + 1 - opponents) / 2, max(float(error), _ROUNDING), sweeps
        if stalled:
            break
    raise limit_matters(game, "from some positions play can go on longer than that")


def converge_against(game: WizardRace, tables: Tables, tolerance: float, report: Report) -> float:
    """Settle tables with a fixed side, and return the error bound.

    Lifted by `tolerance`, values stay at most that far above the truth. Once a sweep raises none
    of them, they are above it too (Park's induction rule).
    """
    threshold, lifted_for = tolerance / 20, None
    for sweeps in range(game.settings.max_turns):
        rise, _ = sweep(game, tables)
        report(_share_done(rise, threshold))
        if lifted_for is None:
            if rise <= max(threshold, _ROUNDING):
                np.add(tables.values, tolerance, out=tables.values)
                lifted_for = sweeps
        elif rise <= _ROUNDING:
            return tolerance
        elif (lifted_for := lifted_for - 1) < 0:  # lifted too soon
            np.subtract(tables.values, tolerance, out=tables.values)
            threshold, lifted_for = threshold / 100, None
    raise limit_matters(game, "from some positions play can go on longer than that")


def tolerance_for(game: WizardRace) -> float:
    return 1e-6 if game.hand_limit else 1e-13


def check_turn_limit(game: WizardRace) -> None:
    """Refuse at once a game whose random play comes near its turn limit."""
    half = max(game.settings.max_turns // 2, 1)
    halved = registry.load(game, max_turns=half)
    for games in (20, TRIAL_GAMES):  # a few first, as endless games are slow
        long = random_playouts(halved, games).truncated.sum()
        if long > max(games * LONG_SHARE, 1):
            raise limit_matters(game, f"{long / games:.1%} of random games last {half:,} turns")


def limit_matters(game: WizardRace, evidence: str) -> NoExactAnswerError:
    return NoExactAnswerError(
        f"exact answers ignore max_turns, and here its {game.settings.max_turns:,} turns would "
        f"matter: {evidence}. Raise max_turns, or measure by playing with `spellrace tournament`"
    )


def _share_done(error: float, tolerance: float) -> float:
    return min(max(math.log(max(error, tolerance)) / math.log(tolerance), 0), 1)
