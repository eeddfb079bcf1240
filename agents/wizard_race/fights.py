"""The exact odds of a fight."""

import functools
from fractions import Fraction

from ...envs.wizard_race.effects import HIT_POINTS, STRENGTHS, harm

_DAMAGES = [harm(attack, face) for attack in STRENGTHS for face in range(1, len(STRENGTHS) + 1)]
_MISS = Fraction(_DAMAGES.count(0), len(_DAMAGES))


@functools.cache
def attacker_wins(own: int = HIT_POINTS, foe: int = HIT_POINTS) -> Fraction:
    """The chance that the side about to strike wins, given both sides' hit points."""
    # A miss hands the same fight to the foe: w = hit + miss * (1 - w'), and likewise for w'.
    hit, foes_hit = _wins_by_hitting(own, foe), _wins_by_hitting(foe, own)
    return (hit + _MISS * (1 - foes_hit - _MISS)) / (1 - _MISS**2)


def _wins_by_hitting(own: int, foe: int) -> Fraction:
    wins = [1 if hurt >= foe else 1 - attacker_wins(foe - hurt, own) for hurt in _DAMAGES if hurt]
    return Fraction(sum(wins), len(_DAMAGES))
