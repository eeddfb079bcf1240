"""CoMeDi (Sarkar and others, 2023): conventions that do not fit each other, found one by one.

Each new member learns to do well with her copies, and badly with the earlier members whom she suits
best. She could do that by noticing strangers and throwing the game. So she also learns to do well
in mixed play, where her partners behave like strangers at first, and then like her.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ....agents.player import LabelledAgent
from ....agents.population import as_one
from ....agents.specs import AgentSpec, ObjectSpec, load
from ....common.arrays import Array
from ....common.errors import InputError
from ....common.progress import Report
from ....envs.engine.game import Game
from ....evaluation.results import mean_decisions
from ....evaluation.statistics import Estimate
from ...algorithms.base import Transitions
from ..coaching import Priorities
from ..learner import Learner
from ..plan import Plan
from ..session import opened, train_together
from ..settings import TrainSettings
from .cross_play import payoff_among
from .members import check_no_memory, finished

_OPENINGS = (0.25, 0.5)  # the shares of a game for which mixed play is mixed
_BEST_SUITED_FIRST = -3.0  # as `prioritised`
_LEAST_KEPT = 0.5  # of her lead over random play, after the shorter opening


def generate(members: Sequence[Plan], settings: TrainSettings, report: Report) -> dict[str, Any]:
    game = members[0].game
    seats = game.num_players // 2 if game.simultaneous else 1
    among = {"mode": "pool", "pool_size": 1, "draw": "game", "own_seats": seats}
    earlier, sessions, mixed_play = list[Any](), list[Any](), list[Any]()
    for done, member in enumerate(members):
        if earlier:
            member = member._replace(
                settings=TrainSettings.checked(member.settings.plain() | among)
            )
        with opened([member]) as (session,):
            check_no_memory(session.learner, "comedi")
            if earlier:
                session.learner.coaching = _Apart(session.learner, earlier, settings.diversity)
                session.depends_on(sessions)
            train_together([session], _after(done * settings.population_steps, report))
        newest = finished(member)
        mixed_play.append(
            checked_cooperation(member, newest, earlier).to_dict() if earlier else None
        )
        earlier.append(newest.agent)
        sessions.append(session)
    return {"mixed_play": mixed_play}


def checked_cooperation(member: Plan, newest: LabelledAgent, earlier: Sequence[Any]) -> Estimate:
    """What she gets in mixed play. A saboteur does not recover when her partners turn into her."""
    game, opening = member.game, _decisions(member.game, _OPENINGS[0])
    mixed = load(_Mixed(newest.agent, earlier, opening), game)
    chance, together = (payoff_among(member, one, one) for one in (None, newest))
    recovered = payoff_among(member, newest, LabelledAgent("mixed play", mixed))
    least = chance.high + _LEAST_KEPT * (together.low - chance.high)
    if together.low > chance.high and recovered.high < least:
        raise InputError(
            f"{member.folder.path} sabotages instead of cooperating: in {game.label} she gets "
            f"{together.value:.3f} with her copies, but {recovered.value:.3f} if they open like "
            "strangers. Lower diversity, and choose another --out"
        )
    return recovered


class _Apart(Priorities):
    def __init__(self, learner: Learner, earlier: Sequence[Any], diversity: float) -> None:
        super().__init__(learner.game, learner.notes, _BEST_SUITED_FIRST)
        learner.mirror_samples = learner.settings.temperature >= 1  # as she herself plays
        mirror, strangers = learner.mirror, as_one(earlier)
        openings = [_decisions(learner.game, share) for share in _OPENINGS]
        # Each kind of game has its co-players, its weight, and the decision from which that holds.
        # Cross-play has half as many games as self-play, so it counts twice.
        kinds = [
            *[(mirror, 1.0, 0)] * 4,
            *[(strangers, -2 * diversity, 0)] * 2,
            *((_Mixed(mirror, earlier, opening), 1.0, opening) for opening in openings),
        ]
        self._kinds = [ObjectSpec("a partner", held=agent) for agent, _, _ in kinds]
        counts = [len(earlier) if agent is strangers else 1 for agent, _, _ in kinds]
        by_co_player = np.repeat([kind[1:] for kind in kinds], counts, axis=0)
        self._weights, self._openings = learner.algorithm.tensor(np.float32(by_co_player)).T

    def co_players(self, usual: Sequence[AgentSpec]) -> list[AgentSpec]:
        self._decided = torch.zeros((), device=self._weights.device)  # in each stream's game
        return super().co_players(self._kinds)

    def revised(self, rollout: Transitions) -> Transitions:
        weights = self._weights[rollout.co_players]
        for own, co_players, ended in zip(weights, rollout.co_players, rollout.ended, strict=True):
            own *= self._decided >= self._openings[co_players]
            self._decided = (self._decided + 1) * ~ended
        return super().revised(rollout)._replace(weights=weights)


class _Mixed:
    """In the opening, half of her choices are those of a stranger. Her memory counts them."""

    memory_size = 1

    def __init__(self, own: Any, strangers: Sequence[Any], opening: int) -> None:
        self._own, self._strangers, self._opening = own, [*strangers], opening

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        actions = self._own.act(observations, masks, rng)
        strange = (memory[:, 0] < self._opening) & (rng.random(len(masks)) < 0.5)
        stranger = self._strangers[rng.integers(len(self._strangers))]
        actions[strange] = stranger.act(observations[strange], masks[strange], rng)
        return actions, memory + 1


def _after(earlier: int, report: Report) -> Report:
    return lambda steps: report(earlier + steps)


def _decisions(game: Game, share: float) -> int:
    """So much of those that one seat has in a game."""
    return max(round(share * mean_decisions(game) / game.num_players), 1)
