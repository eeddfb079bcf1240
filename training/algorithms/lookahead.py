"""Learning by looking ahead: every legal action is tried on shared dice, and the critic asked.

So the actor gets the exact gradient of its expected action value, with no ratio and no clipping.
Where a stream follows more than two seats, a move is judged by its afterstate: what its seat sees
when the next seat is to choose. The critic then learns the values of those too.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..models.categorical import Categorical
from ..models.policies import Steps
from .base import VALUE_WEIGHT, Algorithm, Batch, Transitions, discounted_sums
from .settings import LookaheadSettings

# Actions differ in value by little, so where layers are shared the critic would drown the actor.
_ACTOR_WEIGHT = 10.0
_ROWS_AT_ONCE = 1280  # few enough for the processor's cache
_ROUND_ROWS = 128  # torch compiles a kernel for each number of rows that it meets


class Lookahead(Algorithm[LookaheadSettings]):
    """A game that the turn limit cuts off counts as over."""

    def restart(self, seed: int) -> None:
        self.env.set_attr("dice_sets", self.settings.dice)  # each step now tries every action first
        super().restart(seed)

    def collect(self) -> None:
        steps, action_values, signs, afterstates = [], [], [], []
        for _ in range(self.settings.rollout):
            steps.append(self.step(self.settings.temperature))
            action_values.append(self._action_values_tried())
            # Where a stream follows every seat, its next decision may be another seat's.
            signs.append(self.tensor(np.float32(self.env.signs)).expand(self.env.num_envs))
            if (resolved := self.env.afterstates) is not None:
                afterstates.append([*map(self.tensor, resolved)])
        self.rollout = Transitions.stacked(steps)
        self._afterstates = [*map(torch.stack, zip(*afterstates, strict=True))]
        self._next_values = self.next_values() if afterstates else None
        self._action_values, self._signs = torch.stack(action_values), torch.stack(signs)

    def update(self, entropy: float) -> None:
        rollout, settings = self.rollout, self.settings
        action_values = self._action_values + rollout.bonuses

        # TD(lambda) along the moves that were played, with each error averaged over the actions.
        logits, masks = rollout.logits.flatten(0, 1), rollout.masks.flatten(0, 1)
        played = Categorical.of(logits / settings.temperature, masks)
        expected = played.expectation(action_values.flatten(0, 1)).view_as(rollout.values)
        decay = settings.gamma * settings.gae_lambda * self._signs * ~rollout.ended
        advantages = discounted_sums(expected - rollout.values, decay)
        returns = advantages + rollout.values

        for batch in self.batches():
            gains = batch.policy.expectation(batch.of(action_values))
            policy_loss = -(gains * batch.of(rollout.weights)).mean()
            entropy_loss = -batch.policy.entropy().mean()
            value_loss = batch.value_loss(returns) + self._afterstate_loss(batch, advantages)
            loss = _ACTOR_WEIGHT * (policy_loss + entropy * entropy_loss)
            loss = loss + VALUE_WEIGHT * value_loss
            self.descend(loss, batch, advantages, returns, action_values)
            self.log(
                loss=loss,
                policy_gradient_loss=policy_loss,
                entropy_loss=entropy_loss,
                value_loss=value_loss,
            )
        self.log(explained_variance=1 - advantages.var() / returns.var())

    def _afterstate_loss(self, batch: Batch, advantages: Tensor) -> Tensor | float:
        """An afterstate is worth the return of its seat's next decision, or of the game's end."""
        if self._next_values is None:
            return 0.0
        later = torch.cat([advantages[1:], torch.zeros_like(advantages[:1])]) * ~self.rollout.ended
        observations, weights, rewards, goes_on = map(batch.of, self._afterstates)
        targets = rewards + goes_on * batch.of(self._next_values + later)
        waiting = Steps.single(observations, observations[:, :0], torch.zeros_like(goes_on))
        return (weights * (self.policy.critic(waiting) - targets).square()).mean()

    @torch.no_grad()
    def _action_values_tried(self) -> Tensor:
        """(streams, actions): each legal one's reward and the value of where it led."""
        # The env has a row for each set of dice, each stream and each legal action, in that order.
        streams, actions, rewards, observations, choosing, signs = map(self.tensor, self.env.tried)
        self.counts["branched_steps"] += len(streams)
        values = torch.empty(len(streams), device=self.device)
        for rows in _round_slices(len(streams)):
            memory = self.memory.index_select(0, streams[rows])
            after = Steps.single(observations[rows], memory, choosing[rows])
            values[rows] = self.policy.critic(after)
        # A sign is 1, or -1 if the next decision is the opponent's, or 0 if the game is over.
        by_dice = (rewards + self.settings.gamma * signs * values).view(self.settings.dice, -1)
        places = (streams * self.masks.shape[1] + actions)[: by_dice.shape[1]]
        return torch.zeros(self.masks.shape, device=self.device).put_(places, by_dice.mean(0))


def _round_slices(count: int) -> Iterator[slice]:
    """They cover the rows. The last reaches back into the one before, to get a round length."""
    for first in range(0, count, _ROWS_AT_ONCE):
        last = min(first + _ROWS_AT_ONCE, count)
        length = math.ceil((last - first) / _ROUND_ROWS) * _ROUND_ROWS
        yield slice(max(last - length, 0), last)
