"""The exact odds of a fight."""

import functools
from fractions import Fraction

from ...envs.wizard_race.effects import HIT_POINTS, STRENGTHS, harm
from ...envs.wizard_race.game import WizardRace


def first_strike_wins(game: WizardRace) -> float:
    points = game.settings.hit_points
    return float(attacker_wins(points, points, game.settings.strengths))


@functools.cache
def attacker_wins(
    own: int = HIT_POINTS, foe: int = HIT_POINTS, strengths: tuple[int, ...] = STRENGTHS
) -> Fraction:
    """The chance that the side about to strike wins, given both sides' hit points."""
    harms = [harm(attack, defence) for attack in strengths for defence in strengths]

    def wins_by_hitting(own: int, foe: int) -> Fraction:
        left = [foe - hurt for hurt in harms if hurt]
        wins = [1 - attacker_wins(points, own, strengths) if points > 0 else 1 for points in left]
        return Fraction(sum(wins), len(harms))

    # A miss hands the same fight to the foe: w = hit + miss * (1 - w'), and likewise for w'.
    miss = Fraction(harms.count(0), len(harms))
    hit, foes_hit = wins_by_hitting(own, foe), wins_by_hitting(foe, own)
    return (hit + miss * (1 - foes_hit - miss)) / (1 - miss**2)
