"""Learning by looking ahead: every legal action is tried on shared dice, and the critic asked.

So the actor gets the exact gradient of its expected action value, with no ratio and no clipping.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..models.categorical import Categorical
from ..models.policies import Steps
from .base import VALUE_WEIGHT, Algorithm, Transitions, discounted_sums
from .settings import LookaheadSettings

# Actions differ in value by little, so in shared layers the critic would drown the actor out.
_ACTOR_WEIGHT = 10.0
_ROWS_AT_ONCE = 1280  # few enough for the processor's cache
_ROUND_ROWS = 128  # torch compiles a kernel for each number of rows that it meets


class Lookahead(Algorithm[LookaheadSettings]):
    """A game that the turn limit cuts off counts as over."""

    def restart(self, seed: int) -> None:
        self.counts.setdefault("branched_steps", 0)
        self.env.set_attr("dice_sets", self.settings.dice)  # each step now tries every action first
        super().restart(seed)

    def collect(self) -> None:
        steps, action_values, signs = [], [], []
        for _ in range(self.settings.rollout):
            steps.append(self.step(self.settings.temperature))
            action_values.append(self._action_values_tried())
            # Where a stream follows both seats of a duel, its next decision may be the opponent's.
            signs.append(self.tensor(np.float32(self.env.signs)).expand(self.env.num_envs))
        self.rollout = Transitions.stacked(steps)
        self._action_values, self._signs = torch.stack(action_values), torch.stack(signs)

    def update(self, entropy: float) -> None:
        rollout, settings = self.rollout, self.settings

        # TD(lambda) along the moves that were played, with each error averaged over the actions.
        logits, masks = rollout.logits.flatten(0, 1), rollout.masks.flatten(0, 1)
        played = Categorical.of(logits / settings.temperature, masks)
        expected = played.expectation(self._action_values.flatten(0, 1)).view_as(rollout.values)
        decay = settings.gamma * settings.gae_lambda * self._signs * ~rollout.ended
        advantages = discounted_sums(expected - rollout.values, decay)
        returns = advantages + rollout.values

        for batch in self.batches():
            policy_loss = -batch.policy.expectation(batch.of(self._action_values)).mean()
            entropy_loss = -batch.policy.entropy().mean()
            value_loss = batch.value_loss(returns)
            loss = _ACTOR_WEIGHT * (policy_loss + entropy * entropy_loss)
            loss = loss + VALUE_WEIGHT * value_loss
            self.descend(loss, batch, advantages, returns)
            self.log(
                loss=loss,
                policy_gradient_loss=policy_loss,
                entropy_loss=entropy_loss,
                value_loss=value_loss,
            )
        self.log(explained_variance=1 - advantages.var() / returns.var())

    @torch.no_grad()
    def _action_values_tried(self) -> Tensor:
        """(streams, actions): each one's reward and the value of where it led, over all dice."""
        tried = self.env.tried
        tried = tried._make(map(self.tensor, tried))
        self.counts["branched_steps"] += len(tried.streams)
        worth = tried.rewards + self.settings.gamma * tried.signs * self._values_after(tried)
        means = worth.view(self.settings.dice, -1).mean(0)
        places = (tried.streams * self.masks.shape[1] + tried.actions)[: len(means)]
        return torch.zeros(self.masks.shape, device=self.device).put_(places, means)

    def _values_after(self, tried: Any) -> Tensor:
        values = []
        for first in range(0, count := len(tried.streams), _ROWS_AT_ONCE):
            last = min(first + _ROWS_AT_ONCE, count)
            rows = slice(max(first - (first - last) % _ROUND_ROWS, 0), last)  # some come twice
            memory = self.memory[tried.streams[rows]]
            after = Steps.single(tried.observations[rows], memory, tried.choosing[rows])
            values.append(self.policy.critic(after)[first - last :])
        return torch.cat(values)
