"""The fast learner's rollout and update."""

import contextlib
import functools
import warnings
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import is_masking_supported
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from ....common.arrays import Array
from ....common.errors import InputError, suggest
from ...models.policies import FastMultiInputPolicy, FastPolicy, Stacks
from ...models.precision import LARGEST_IN_BFLOAT16, fits_bfloat16, has_bfloat16
from . import objective
from .buffer import ADVANTAGES, TensorBuffer
from ..magnet import MirrorDescent
from .obstacles import obstacle_in

PRECISIONS = ("auto", "float32", "bfloat16")
Chooser = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
_ROWS_AT_ONCE = 2048  # so that the critic's layers stay in the processor's cache


class FastPPO(MaskablePPO):
    """MaskablePPO, made faster for small networks and many envs. It takes its arguments.

    The update is the same, but its gradient is worked out by hand and the rollout stays on the
    device. That needs `MlpPolicy` or `MultiInputPolicy`, ReLU or Tanh, and discrete actions. With
    anything else it warns, and learns as MaskablePPO does. So it does from the time that the policy
    is given another kind of layer, or a hook. The critic is run once at the end of a rollout, so a
    callback finds no `values` among its locals.

    Args:
        *args: Those of `sb3_contrib.MaskablePPO`.
        precision: Of the products: `"float32"`, `"bfloat16"`, or `"auto"` for bfloat16 where the
            processor has instructions for it. The weights are always kept in float32. Bfloat16 is
            too coarse for large numbers, so float32 is used if the observation space goes beyond
            -16 to 16, and to learn from a rollout whose values do.
        **kwargs: Those of `sb3_contrib.MaskablePPO`.

    Raises:
        InputError: If `precision` is unknown, or later if the policy's numbers become NaN.

    Examples:
        >>> env = training.vec_env("alfea", num_games=64, shaping=0.3)
        >>> model = training.FastPPO("MlpPolicy", env, n_steps=16, batch_size=2048, n_epochs=2)
        >>> model.learn(4096).num_timesteps
        4096
    """

    policy_aliases: ClassVar[dict[str, Any]] = {
        **MaskablePPO.policy_aliases,
        "MlpPolicy": FastPolicy,
        "MultiInputPolicy": FastMultiInputPolicy,
    }
    policy: FastPolicy
    mirror_descent: MirrorDescent | None = None  # a run sets it

    def __init__(self, *args: Any, precision: str = "auto", **kwargs: Any) -> None:
        if precision not in PRECISIONS:
            raise InputError(f"unknown precision {precision!r}; {suggest(precision, PRECISIONS)}")
        self.precision = precision
        super().__init__(*args, **kwargs)

    def _setup_model(self) -> None:
        # A model that MaskablePPO saved names the stock policy, whose parameters are the same.
        stock = {kind: name for name, kind in MaskablePPO.policy_aliases.items()}
        self.policy_class = self.policy_aliases.get(
            stock.get(self.policy_class, ""), self.policy_class
        )
        own_buffer = self.rollout_buffer_class
        super()._setup_model()
        if own_buffer is not None and not own_buffer.__module__.startswith("sb3_contrib."):
            self._warn_of("it has a rollout buffer of its own")
        elif self._can_be_quick():
            self.rollout_buffer = self._buffer(
                TensorBuffer,
                features=self.policy.features_dim,
                flatten=self.policy.inputs,
                dtype=self._input_type(),
            )

    def _can_be_quick(self) -> bool:
        """Warns if not. It is asked before each use, as a policy can be changed at any time."""
        obstacle = obstacle_in(self.policy)
        if type(self)._update_info_buffer is not MaskablePPO._update_info_buffer:
            obstacle = "it has an _update_info_buffer of its own"
        if obstacle:
            self._warn_of(obstacle)
        return not obstacle

    def _warn_of(self, obstacle: str) -> None:
        warnings.warn(f"FastPPO is no faster than MaskablePPO here, as {obstacle}", stacklevel=3)

    def _buffer(self, kind: Any, **options: Any) -> Any:
        sizes = self.n_steps, self.observation_space, self.action_space
        options |= {"gamma": self.gamma, "gae_lambda": self.gae_lambda, "n_envs": self.n_envs}
        return kind(*sizes, self.device, **options)

    def _input_type(self) -> torch.dtype:
        fits, asked = fits_bfloat16(self.observation_space), self.precision == "bfloat16"
        if asked and not fits:
            warnings.warn(
                "FastPPO uses float32 here: bfloat16 is too coarse for an observation space that "
                f"goes beyond -{LARGEST_IN_BFLOAT16} to {LARGEST_IN_BFLOAT16}",
                stacklevel=5,
            )
        wanted = asked or (self.precision == "auto" and has_bfloat16(self.device))
        return torch.bfloat16 if wanted and fits else torch.float32

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer. Returns False if a callback stopped it."""
        if not isinstance(rollout_buffer, TensorBuffer):
            return super().collect_rollouts(
                env, callback, rollout_buffer, n_rollout_steps, use_masking
            )
        if use_masking and not is_masking_supported(env):
            raise InputError("the env has no `action_masks`: wrap it, or pass use_masking=False")
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        if not self._can_be_quick():
            self.rollout_buffer = self._buffer(self.rollout_buffer_class)
            started: Any = _AlreadyStarted(callback)
            return super().collect_rollouts(
                env, started, self.rollout_buffer, n_rollout_steps, use_masking
            )
        with self._playing() as player:
            choose = self._chooser(player, rollout_buffer)
            # Callbacks read these locals by name.
            for n_steps in range(n_rollout_steps):  # noqa: B007
                action_masks = np.asarray(env.env_method("action_masks")) if use_masking else None
                inputs = player.inputs(self._last_obs)
                obs_tensor, penalties = rollout_buffer.stage(inputs, action_masks, self._last_obs)
                chosen, log_probs = choose(obs_tensor, penalties)
                actions = chosen.cpu().numpy()
                new_obs, rewards, dones, infos = env.step(actions)
                self.num_timesteps += env.num_envs
                callback.update_locals(locals())
                if not callback.on_step():
                    return False
                rewards = np.array(rewards, np.float32)  # an env may pay whole numbers
                self._close_episodes(player, rewards, np.flatnonzero(dones).tolist(), infos)
                self._after_step(rollout_buffer)
                rollout_buffer.add_step(chosen, log_probs, rewards, self._last_episode_starts)
                self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
        self._estimate_advantages(rollout_buffer)
        callback.update_locals(locals())
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """Update the policy from the buffer."""
        buffer = self.rollout_buffer
        if not isinstance(buffer, TensorBuffer) or not self._can_be_quick():
            if self.mirror_descent is not None:
                raise InputError(f"magnet and proximal cannot apply, as {obstacle_in(self.policy)}")
            return super().train()
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        left: float = self._current_progress_remaining
        clips: Any = self.clip_range, self.clip_range_vf
        weights = objective.Weights(
            clips[0](left), clips[1] and clips[1](left), self.ent_coef, self.vf_coef
        )
        return self._update(buffer, weights)

    def _playing(self) -> contextlib.AbstractContextManager[FastPolicy]:
        """The policy that plays a rollout."""
        return contextlib.nullcontext(self.policy)

    def _chooser(self, player: FastPolicy, buffer: TensorBuffer) -> Chooser:
        """From a step's inputs and penalties to each stream's action and its log-probability."""
        return self._stacks(player, buffer).sample

    def _after_step(self, buffer: TensorBuffer) -> None:
        """For a subclass that keeps more of each step."""

    def _values(
        self, player: FastPolicy, observations: Any, streams: list[int] | None = None
    ) -> Tensor:
        """Of what all streams show next, or of how the games of some were cut off."""
        return player.values(observations)

    def _stacks(self, policy: FastPolicy, buffer: TensorBuffer) -> Stacks:
        return policy.stacks(buffer.inputs.shape[-1], buffer.products)

    def _summed_gradients(
        self,
        buffer: TensorBuffer,
        rows: Tensor,
        numbers: Tensor,
        stacks: Stacks,
        weights: objective.Weights,
    ) -> Tensor:
        """`objective.gradients` of one minibatch."""
        parts = zip(
            torch.split(rows, _ROWS_AT_ONCE), torch.split(numbers, _ROWS_AT_ONCE, 1), strict=True
        )
        sums = [objective.gradients(stacks, buffer.minibatch(*part), weights) for part in parts]
        return torch.stack(sums).sum(0)

    def _update(self, buffer: TensorBuffer, weights: objective.Weights) -> None:
        self.policy.optimizer.zero_grad()  # it may hold parameters that PPO's loss does not reach
        if (descent := self.mirror_descent) is not None:
            self.policy.set_training_mode(False)  # no dropout, and no new batch statistics
            forward = functools.partial(self._logits, buffer)
            buffer.log_priors = descent.log_priors(self.policy, buffer, forward)
            self.policy.set_training_mode(True)
            weights = weights._replace(kl_coef=descent.kl_coef)
        columns, figures = buffer.columns(), []
        for _ in range(self.n_epochs):
            figures.append(self._run_epoch(buffer, columns, weights))
            self._n_updates += 1
            if self._has_drifted(figures[-1][-1]):
                break
        self._log_update(buffer, figures, weights)

    def _logits(self, buffer: TensorBuffer, memory: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """(rows, actions) for the whole rollout, and the memory after it.

        The memory before it is `memory`, or else the one that it was played with.
        """
        parts = torch.split(buffer.inputs.flatten(0, 1), _ROWS_AT_ONCE)
        actor = self._stacks(self.policy, buffer).actor
        return torch.cat([actor.forward(part.to(buffer.products))[0].T for part in parts]), None

    def _close_episodes(
        self, player: FastPolicy, rewards: Array, ended: list[int], infos: list[dict[str, Any]]
    ) -> None:
        """Note the episodes' statistics, and add to a cut-off one what the critic expects after."""
        noted = [infos[at] for at in ended if "episode" in infos[at] or "is_success" in infos[at]]
        if noted:
            self._update_info_buffer(noted, np.ones(len(noted), np.bool_))
        cut_off = [at for at in ended if infos[at].get("TimeLimit.truncated")]
        if cut_off := [at for at in cut_off if infos[at].get("terminal_observation") is not None]:
            last = [infos[at]["terminal_observation"] for at in cut_off]
            if isinstance(last[0], dict):
                stacked: Any = {key: np.stack([one[key] for one in last]) for key in last[0]}
            else:
                stacked = np.stack(last)
            rewards[cut_off] += self.gamma * self._values(player, stacked, cut_off).cpu().numpy()

    def _check_finite(self, buffer: TensorBuffer) -> None:
        if not buffer.chosen_log_probabilities.isfinite().all():
            raise InputError("the policy's probabilities are no longer finite")

    def _estimate_advantages(self, buffer: TensorBuffer) -> None:
        self._check_finite(buffer)
        self._run_critic(buffer)
        if buffer.products != torch.float32 and np.abs(buffer.values).max() > LARGEST_IN_BFLOAT16:
            buffer.products = torch.float32
            self._run_critic(buffer)
        assert self._last_episode_starts is not None
        buffer.compute_returns_and_advantage(
            self._values(self.policy, self._last_obs), self._last_episode_starts
        )

    def _run_critic(self, buffer: TensorBuffer) -> None:
        parts = torch.split(buffer.inputs.flatten(0, 1), _ROWS_AT_ONCE)
        critic = self._stacks(self.policy, buffer).critic
        values = torch.cat([critic.forward(part.to(buffer.products))[0][0] for part in parts])
        buffer.values[:] = values.view(buffer.values.shape).cpu().numpy()

    def _run_epoch(
        self, buffer: TensorBuffer, columns: Tensor, weights: objective.Weights
    ) -> list[Tensor]:
        """Returns each minibatch's `objective.FIGURES`."""
        stacks = self._stacks(self.policy, buffer)
        figures, (gradient, learning) = [], stacks.shared_gradient()
        for rows in buffer.shuffled(self.batch_size):
            numbers = self._numbers(columns, rows)
            means = self._summed_gradients(buffer, rows, numbers, stacks, weights).div_(len(rows))
            figures.append(means[len(gradient) :].clone())
            if self._has_drifted(figures[-1]):
                break
            unclipped = means[: len(gradient)].mul_(learning)
            shrink = (self.max_grad_norm / (unclipped.norm() + 1e-6)).clamp_(max=1)
            torch.mul(unclipped, shrink, out=gradient)
            self.policy.optimizer.step()
            stacks.refresh()
        return figures

    def _numbers(self, columns: Tensor, rows: Tensor) -> Tensor:
        numbers = columns.index_select(1, rows)
        if self.normalize_advantage and len(rows) > 1:
            spread, mean = torch.std_mean(numbers[ADVANTAGES])
            numbers[ADVANTAGES].sub_(mean).div_(spread + 1e-8)
        return numbers

    def _has_drifted(self, figures: Tensor) -> bool:
        divergence = figures[objective.FIGURES.index("approx_kl")]
        return self.target_kl is not None and bool(divergence > 1.5 * self.target_kl)

    def _log_update(
        self, buffer: TensorBuffer, by_epoch: list[list[Tensor]], weights: objective.Weights
    ) -> None:
        table = torch.stack([figures for epoch in by_epoch for figures in epoch]).cpu().numpy()
        named = dict(zip(objective.FIGURES, table.T, strict=True))
        named["approx_kl"] = named["approx_kl"][-len(by_epoch[-1]) :]
        logged = {name: values.mean() for name, values in named.items()}
        logged["loss"] = table[-1, :3] @ [1, weights.ent_coef, weights.vf_coef]
        logged["explained_variance"] = explained_variance(
            buffer.values.ravel(), buffer.returns.ravel()
        )
        logged |= {"clip_range": weights.clip_range, "clip_range_vf": weights.clip_range_vf}
        for name, value in logged.items():
            if value is not None:
                self.logger.record(f"train/{name}", float(value))
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")


class _AlreadyStarted:
    """A callback that has been told of this rollout's start, and must not be told twice."""

    def __init__(self, callback: BaseCallback) -> None:
        self._callback = callback

    def on_rollout_start(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._callback, name)
