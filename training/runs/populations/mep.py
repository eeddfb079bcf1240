"""Maximum-entropy population training (Zhao and others, 2023).

All members learn by self-play at once, and each is also paid for actions that the population as a
whole finds unlikely. The run that learns among them is `prioritised`.
"""

from collections.abc import Sequence

import torch

from ....common.progress import Report
from ...algorithms.base import Transitions
from ...models.categorical import Categorical
from ..coaching import Coaching
from ..learner import Learner
from ..plan import Plan
from ..session import opened, train_together
from ..settings import TrainSettings
from .members import check_no_memory

_RAREST = 1e-3  # so that the bonus is bounded


def generate(members: Sequence[Plan], settings: TrainSettings, report: Report) -> None:
    with opened(members) as sessions:
        learners = [session.learner for session in sessions]
        for session in sessions:
            check_no_memory(session.learner, "mep")
            session.learner.coaching = _EntropyBonus(learners, settings.diversity)
            session.depends_on([other for other in sessions if other is not session])
        train_together(sessions, lambda steps: report(len(members) * steps))


class _EntropyBonus(Coaching):
    def __init__(self, population: Sequence[Learner], weight: float) -> None:
        self._population, self._weight = population, weight

    def revised(self, rollout: Transitions) -> Transitions:
        steps, masks = rollout.as_steps(), rollout.masks.flatten(0, 1)
        policies = [
            Categorical.of(member.policy.eval().unroll(steps).logits, masks).probabilities
            for member in self._population
        ]
        surprise = -torch.stack(policies).mean(0).clamp(min=_RAREST).log()
        return rollout.with_bonuses(self._weight * (surprise * masks).view_as(rollout.logits))
