"""What a run asks of a learning algorithm, and the playing and descending that all share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from torch import Tensor

from ..models.categorical import Categorical
from ..models.policies import FastPolicy, Steps, Unrolled
from .own_loss import OwnLoss
from .settings import AlgorithmSettings

MAX_GRAD_NORM, VALUE_WEIGHT = 0.5, 0.5  # as Stable-Baselines3 has them

OwnSettings = TypeVar("OwnSettings", bound=AlgorithmSettings)


class Transitions(NamedTuple):
    """One step's tensors are (streams, ...), and a rollout's are (steps, streams, ...)."""

    observations: Tensor
    masks: Tensor  # bool, by action
    memory: Tensor  # what the policy knew before the step: zeros in a new episode
    logits: Tensor  # those that it played by, with the illegal ones left in
    values: Tensor
    actions: Tensor
    rewards: Tensor
    ended: Tensor  # bool: the game is over, so nothing that comes later counts for this step
    forgot: Tensor  # bool: so is its series, and the stream goes on with a blank memory
    cut_off_values: Tensor  # of where an episode stood if it was cut off, and else 0
    others_observations: Tensor  # these two are for a user's loss, and else have no seats
    others_actions: Tensor
    co_players: Tensor  # whom its game is with: an index into all the members of all `others`
    bonuses: Tensor  # by action: what a generator of partners pays, which `rewards` include
    weights: Tensor  # of the step in the policy's objective: 1, unless a generator says otherwise

    @classmethod
    def stacked(cls, steps: Sequence["Transitions"]) -> "Transitions":
        return cls(*(torch.stack(parts) for parts in zip(*steps, strict=True)))

    def with_bonuses(self, bonuses: Tensor) -> "Transitions":
        earned = bonuses.gather(-1, self.actions[..., None])[..., 0]
        return self._replace(bonuses=self.bonuses + bonuses, rewards=self.rewards + earned)

    def as_steps(self) -> Steps:
        """A rollout as a policy with memory goes through it again."""
        began = torch.cat([torch.zeros_like(self.forgot[:1]), self.forgot[:-1]])
        return Steps(self.observations, self.memory[0], began[..., None], _has_choice(self.masks))


class Batch(NamedTuple):
    """The decisions of one gradient step, with what the policy now makes of them."""

    rows: Tensor  # their places in the flattened rollout
    steps: Steps
    outputs: Unrolled
    policy: Categorical

    def of(self, by_step: Tensor) -> Tensor:
        """Its rows of a (steps, streams, ...) tensor."""
        return by_step.flatten(0, 1).index_select(0, self.rows)

    def value_loss(self, returns: Tensor) -> Tensor:
        """Summed over the critics. A user's model beside a central critic has two."""
        targets = self.of(returns)
        return torch.stack([(one - targets).square().mean() for one in self.outputs.values]).sum()


class Algorithm(ABC, Generic[OwnSettings]):
    """A run calls `restart` at each checkpoint, and then `collect` and `update` by turns.

    `env` is one of our `VecEnv`s. Draw random numbers from torch's or NumPy's global generator,
    which the run seeds.
    """

    def __init__(
        self, env: Any, policy: FastPolicy, settings: OwnSettings, own_loss: OwnLoss | None = None
    ) -> None:
        self.env, self.policy, self.settings, self.own_loss = env, policy, settings, own_loss
        self.device, self.logger = policy.device, Logger(None, [])
        self.counts = Counter(steps=0)  # each checkpoint's entry has these
        self.rollout: Transitions  # the last that was collected
        env.set_attr("watches_others", own_loss is not None)
        env.set_attr("staggered", True)

    @abstractmethod
    def collect(self) -> None:
        """Play `settings.rollout` steps of every stream, and keep them in `rollout`."""

    @abstractmethod
    def update(self, entropy: float) -> None:
        """Learn from that rollout. The run anneals this `entropy` bonus and the learning rate."""

    def state(self) -> dict[str, Tensor]:
        """Whatever a resumed run needs beside the policy and its optimiser."""
        return {}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """From a checkpoint's tensors, which include those of `state`."""

    def restart(self, seed: int) -> None:
        """Begin new games, so that a resumed run plays what an unbroken one does."""
        self.env.seed(seed)
        self._show(self.env.reset())
        self.memory = torch.zeros(self.env.num_envs, self.policy.memory, device=self.device)

    @torch.no_grad()
    def step(self, temperature: float = 1.0) -> Transitions:
        """Every stream makes one decision. `memory` is then that with which it made it."""
        env, observations, masks, before = self.env, self.observations, self.masks, self._kept()
        outputs = self.policy.unroll(Steps.single(observations, before, _has_choice(masks)[:, 0]))
        actions = Categorical.of(outputs.logits / temperature, masks).sample()
        no_seats = observations[:, :0]
        others_saw = no_seats
        if self.own_loss:
            others_saw = self.tensor(env.others_observations(self.own_loss.reads_others))
        was_between, co_players = env.between_games, self.tensor(env.co_player_numbers)
        seen, rewards, over, infos = env.step(actions.cpu().numpy())
        self._show(seen, over)
        self.memory = outputs.memory
        self.counts["steps"] += env.num_envs
        ends = {stream: infos[stream] for stream in np.flatnonzero(over).tolist()}
        self.log_episodes([info["episode"] for info in ends.values() if "episode" in info])
        return Transitions(
            observations,
            masks,
            before,
            outputs.logits,
            outputs.values[0],
            actions,
            self.tensor(rewards),
            self.tensor(over | was_between | env.between_games),
            self._forgot,
            self._cut_off_values(ends),
            others_saw,
            self.tensor(env.others_actions) if self.own_loss else no_seats,
            co_players,
            torch.zeros_like(outputs.logits),
            torch.ones_like(outputs.values[0]),
        )

    @torch.no_grad()
    def next_values(self) -> Tensor:
        """Once `rollout` is collected: the critic's values of where each of its steps led."""
        rollout, choosing = self.rollout, _has_choice(self.masks)[:, 0]
        now = self.policy.critic(Steps.single(self.observations, self._kept(), choosing))
        following = torch.cat([rollout.values[1:], now[None]])
        return torch.where(rollout.ended, rollout.cut_off_values, following)

    def batches(self) -> Iterator[Batch]:
        """Those of every epoch. With memory, each is some streams' whole rollouts."""
        steps = self.rollout.as_steps()
        if not self.policy.memory:  # every decision stands alone, as a stream of one step
            inputs, _, began, choosing = (part.flatten(0, 1)[None] for part in steps)
            steps = Steps(inputs, inputs[0, :, :0], began, choosing)
        length, streams = steps.inputs.shape[:2]
        count = min(max(round(length * streams / self.settings.batch_size), 1), streams)
        firsts = streams * torch.arange(length, device=self.device)[:, None]
        for _ in range(self.settings.epochs):
            for chosen in torch.randperm(streams).to(self.device).tensor_split(count):
                rows = (firsts + chosen).flatten()
                inputs, began, choosing = (
                    part.flatten(0, 1).index_select(0, rows).view(length, len(chosen), -1)
                    for part in (steps.inputs, steps.began, steps.choosing)
                )
                own = Steps(inputs, steps.memory[chosen], began, choosing)
                outputs = self.policy.unroll(own)
                masks = self.rollout.masks.flatten(0, 1).index_select(0, rows)
                yield Batch(rows, own, outputs, Categorical.of(outputs.logits, masks))

    def descend(
        self,
        loss: Tensor,
        batch: Batch,
        advantages: Tensor,
        returns: Tensor,
        action_values: Tensor | None = None,
    ) -> None:
        """One gradient step. Any loss of the user's is added, and is shown the last three."""
        if self.own_loss is not None:
            rollout = self.rollout
            decisions = {
                "observations": rollout.observations[..., : self.own_loss.observation_size],
                "masks": rollout.masks,
                "actions": rollout.actions,
                "advantages": advantages,
                "returns": returns,
                "others_observations": rollout.others_observations,
                "others_actions": rollout.others_actions,
                "action_values": action_values,
            }
            shown = {name: batch.of(one) for name, one in decisions.items() if one is not None}
            shown["advantages"] = normalised(shown["advantages"])
            term = self.own_loss.term(self.policy, batch.steps, shown, batch.outputs)
            self.log(added_loss=term)
            loss = loss + term
        self.policy.optimizer.zero_grad()
        torch.autograd.backward(loss)
        learning = [one for group in self.policy.optimizer.param_groups for one in group["params"]]
        torch.nn.utils.clip_grad_norm_(learning, MAX_GRAD_NORM, foreach=True)
        self.policy.optimizer.step()

    def log(self, **scalars: Tensor | float) -> None:
        """Each goes to TensorBoard as `train/NAME`, averaged since it was last written."""
        for name, scalar in scalars.items():
            value = scalar.item() if isinstance(scalar, Tensor) else scalar
            self.logger.record_mean(f"train/{name}", value)

    def tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def _show(self, observations: Any, over: Any = None) -> None:
        self.observations, self.masks = map(self.tensor, (observations, self.env.action_masks()))
        self._forgot = self.tensor(np.zeros(self.env.num_envs, bool) if over is None else over)

    def _kept(self) -> Tensor:
        return self.memory.index_fill(0, self._forgot.nonzero()[:, 0], 0)

    def _cut_off_values(self, ends: Mapping[int, dict[str, Any]]) -> Tensor:
        values = torch.zeros(self.env.num_envs, device=self.device)
        if streams := [stream for stream, info in ends.items() if info["TimeLimit.truncated"]]:
            last = self.tensor(np.stack([ends[one]["terminal_observation"] for one in streams]))
            choosing = torch.ones(len(streams), dtype=torch.bool, device=self.device)
            values[streams] = self.policy.critic(Steps.single(last, self.memory[streams], choosing))
        return values

    def log_episodes(self, episodes: Sequence[dict[str, Any]]) -> None:
        for key, name in (("r", "ep_rew_mean"), ("l", "ep_len_mean")) if episodes else ():
            mean = sum(episode[key] for episode in episodes) / len(episodes)
            self.logger.record_mean(f"rollout/{name}", mean)


def discounted_sums(terms: Tensor, discounts: Tensor) -> Tensor:
    """Along the steps: `sums[t] = terms[t] + discounts[t] * sums[t + 1]`."""
    sums = terms.clone()
    for step in reversed(range(len(terms) - 1)):
        sums[step] += discounts[step] * sums[step + 1]
    return sums


def normalised(advantages: Tensor) -> Tensor:
    if len(advantages) < 2:
        return advantages
    return (advantages - advantages.mean()) / (advantages.std() + 1e-8)


def _has_choice(masks: Tensor) -> Tensor:
    return masks.sum(-1, keepdim=True, dtype=torch.uint8) > 1
