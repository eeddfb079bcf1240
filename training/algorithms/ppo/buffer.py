"""A rollout kept on the learner's device, in the form that the update reads."""

from collections.abc import Callable, Generator, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import (
    MaskableDictRolloutBufferSamples,
    MaskableRolloutBuffer,
    MaskableRolloutBufferSamples,
)
from stable_baselines3.common.buffers import BaseBuffer
from torch import Tensor
from torch.utils import _pytree as pytree

from ....common.arrays import Array
from ...models.policies import is_vector
from ...models.stack import padding

ADVANTAGES = 2  # their row among the `columns`

_ILLEGAL_LOGIT = -1e8  # as MaskablePPO has it


class Samples(NamedTuple):
    inputs: Tensor  # (rows, width)
    penalties: Tensor  # (actions, rows)
    actions: Tensor  # (1, rows)
    old_log_probabilities: Tensor  # these four are (rows,)
    old_values: Tensor
    advantages: Tensor
    returns: Tensor
    log_priors: Tensor | None = None  # (actions, rows), of magnetic mirror descent


class TensorBuffer(MaskableRolloutBuffer):
    """`rewards`, `values`, `advantages` and the rest are (steps, envs) arrays, as in its base.

    The policy's inputs and the masks are tensors only, and are never copied whole. `add` and `get`
    are for subclasses and callbacks, and work as MaskablePPO's do.
    """

    first_memory: Tensor  # (envs, size): what a recurrent policy knew before the first step
    log_priors: Tensor | None = None  # (steps * envs, actions), of magnetic mirror descent
    products: torch.dtype  # what this rollout is learned from in; at first that of `inputs`

    def __init__(
        self,
        *arguments: Any,
        features: int,
        dtype: torch.dtype,
        flatten: Callable[[Any], Tensor] = torch.as_tensor,
        **options: Any,
    ) -> None:
        self._features, self._flatten, self._dtype = features, flatten, dtype
        super().__init__(*arguments, **options)
        assert isinstance(self.action_space, spaces.Discrete)
        shape, width = (self.buffer_size, self.n_envs), features + padding(features, dtype)
        self.inputs = torch.zeros(*shape, width, dtype=dtype, device=self.device)
        self.penalties = torch.zeros(*shape, int(self.action_space.n), device=self.device)
        self.chosen = torch.zeros(shape, dtype=torch.int64, device=self.device)
        self.chosen_log_probabilities = torch.zeros(shape, device=self.device)

    def reset(self) -> None:
        for name in ("rewards", "returns", "episode_starts", "values", "advantages"):
            setattr(self, name, np.zeros((self.buffer_size, self.n_envs), np.float32))
        self.products = self._dtype
        self._unflattened: list[Any] = []
        BaseBuffer.reset(self)

    @property
    def observations(self) -> Any:  # type: ignore[override]
        """As the policy's first layer takes them. This and the next three are for callbacks."""
        return self.inputs[..., : self._features].float().cpu().numpy()

    @property
    def actions(self) -> Any:  # type: ignore[override]
        return self.chosen[..., None].cpu().numpy()

    @property
    def log_probs(self) -> Any:  # type: ignore[override]
        return self.chosen_log_probabilities.cpu().numpy()

    @property
    def action_masks(self) -> Any:  # type: ignore[override]
        return (self.penalties == 0).cpu().numpy()

    def add(  # type: ignore[override]
        self,
        obs: Any,
        action: Array,
        reward: Array,
        episode_start: Array,
        value: Tensor,
        log_prob: Tensor,
        action_masks: Array | None = None,
    ) -> None:
        self.stage(self._flatten(obs), action_masks, obs)
        self.values[self.pos] = value.flatten().cpu().numpy()
        self.add_step(torch.as_tensor(action).flatten(), log_prob, reward, episode_start)

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        assert self.full, "the rollout is not complete"
        observations, columns = self._observations_by_row(), self.columns()
        keyed = isinstance(observations, dict)
        samples: Any = MaskableDictRolloutBufferSamples if keyed else MaskableRolloutBufferSamples
        for rows in self.shuffled(batch_size):
            batch = self.minibatch(rows, columns[:, rows])
            yield samples(
                pytree.tree_map(itemgetter(rows), observations),
                batch.actions.T,
                batch.old_values,
                batch.old_log_probabilities,
                batch.advantages,
                batch.returns,
                (batch.penalties.T == 0).float(),
            )

    def stage(
        self, inputs: Tensor, masks: Array | None, observations: Any = None
    ) -> tuple[Tensor, Tensor]:
        """Keep what the envs show at this step, and return it as the actor takes it."""
        if not is_vector(self.observation_space):
            self._unflattened.append(pytree.tree_map(np.copy, observations))
        kept, penalties = self.inputs[self.pos], self.penalties[self.pos]
        kept[:, : self._features] = inputs
        if masks is None:
            penalties.zero_()
        else:
            illegal = torch.as_tensor(masks.reshape(self.n_envs, -1) == 0, device=self.device)
            torch.mul(illegal, _ILLEGAL_LOGIT, out=penalties)
        return kept, penalties.T

    def add_step(
        self, chosen: Tensor, log_probabilities: Tensor, rewards: Array, episode_starts: Any
    ) -> None:
        """Complete the step that was staged."""
        self.chosen[self.pos], self.chosen_log_probabilities[self.pos] = chosen, log_probabilities
        self.rewards[self.pos], self.episode_starts[self.pos] = rewards, episode_starts
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def columns(self) -> Tensor:
        """(4, steps * envs): the numbers of each `Samples`, sent to the device once an update."""
        numbers = torch.as_tensor(np.stack([self.values, self.advantages, self.returns]))
        return torch.cat([self.chosen_log_probabilities[None], numbers.to(self.device)]).flatten(1)

    def shuffled(self, batch_size: int | None) -> Iterator[Tensor]:
        """Each minibatch's rows, drawn just as the base class draws them."""
        envs, steps = np.divmod(
            np.random.permutation(self.buffer_size * self.n_envs), self.buffer_size
        )
        rows = torch.as_tensor(steps * self.n_envs + envs, device=self.device)
        yield from torch.split(rows, batch_size or len(rows))

    def minibatch(self, rows: Tensor, numbers: Tensor) -> Samples:
        """`numbers` is the `columns` of these rows."""
        samples = Samples(
            self.inputs.flatten(0, 1).index_select(0, rows).to(self.products),
            self.penalties.flatten(0, 1).index_select(0, rows).T,
            self.chosen.flatten().index_select(0, rows)[None],
            *numbers,
        )
        if self.log_priors is None:
            return samples
        return samples._replace(log_priors=self.log_priors.index_select(0, rows).T)

    def _observations_by_row(self) -> Tensor | dict[str, Tensor]:
        """In the form that the policy's own `forward` takes."""
        if is_vector(self.observation_space):
            return self.inputs.flatten(0, 1)[:, : self._features].float()

        def joined(steps: list[Array], shape: Any) -> Tensor:
            return self.to_torch(np.concatenate(steps).reshape(-1, *shape))

        shapes: Any = self.obs_shape
        if not isinstance(shapes, dict):
            return joined(self._unflattened, shapes)
        return {key: joined([one[key] for one in self._unflattened], shapes[key]) for key in shapes}
