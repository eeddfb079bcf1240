"""What may steer a learner from outside its algorithm: whom it meets, and what it is paid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor

from ...agents.population import Population, chances_of
from ...agents.specs import AgentSpec
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.game import Game
from ..algorithms.base import Transitions


class Coaching:
    """This base changes nothing."""

    def co_players(self, usual: Sequence[AgentSpec]) -> list[AgentSpec]:
        """Those that it meets until the next checkpoint."""
        return list(usual)

    def revised(self, rollout: Transitions) -> Transitions:
        """What it is to learn from in place of the rollout that it collected."""
        return rollout


class Priorities(Coaching):
    """A population's members are ranked by how little the learner earned with each since the last
    checkpoint, and drawn by a `power` of their ranks. A negative one ranks them the other way.

    Those earnings are kept in `notes`, which checkpoints store.
    """

    def __init__(self, game: Game, notes: dict[str, Tensor], power: float) -> None:
        self._game, self._notes, self._power = game, notes, power

    def co_players(self, usual: Sequence[AgentSpec]) -> list[AgentSpec]:
        kinds = [chances_of(spec.load(self._game)) for spec in usual]
        if self._power > 0 and all(len(kind) == 1 for kind in kinds):
            raise InputError(
                "prioritised ranks the members of a population, and there is none among `others`. "
                "Several agents are one as population:of=[greedy,polite]"
            )
        chosen, first, ranked = list(usual), 0, list[int]()
        earned = self._notes.get("earned")
        for at, kind in enumerate(kinds):
            if len(kind) > 1:
                own = slice(len(ranked), len(ranked) + len(kind))
                means = np.zeros(len(kind)) if earned is None else earned[own].numpy()
                weights = rankdata(-self._power * means) ** abs(self._power)
                chosen[at] = _Reweighted(usual[at].label, whole=usual[at], factors=weights)
                ranked += range(first, first + len(kind))
            first += len(kind)
        self._ranked, self._totals = ranked, torch.zeros(2, first)
        return chosen

    def revised(self, rollout: Transitions) -> Transitions:
        news = torch.stack([rollout.rewards, rollout.forgot.float()]).flatten(1).cpu()
        co_players = rollout.co_players.flatten().cpu()
        self._totals.index_add_(1, co_players[co_players >= 0], news[:, co_players >= 0])
        rewards, episodes = self._totals[:, self._ranked]
        self._notes["earned"] = rewards / episodes.clamp(min=1)
        return rollout


@dataclass(frozen=True, eq=False, kw_only=True)
class _Reweighted(AgentSpec):
    """A population with each member's chance multiplied by her factor, on any board."""

    whole: AgentSpec
    factors: Array

    def make(self, game: Game) -> object:
        members, chances = zip(*chances_of(self.whole.load(game)), strict=True)
        return Population(members, self.factors * chances)
