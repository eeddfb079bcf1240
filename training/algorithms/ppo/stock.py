"""sb3-contrib's MaskablePPO as a run's algorithm, for `learner=stock`."""

import functools
import warnings

from sb3_contrib import MaskablePPO

from ..base import Algorithm
from ..settings import PPOSettings


class StockPPO(Algorithm[PPOSettings]):
    def restart(self, seed: int) -> None:
        self.env.seed(seed)
        self._model.set_logger(self.logger)
        self._model._last_obs = None  # so that it resets the env
        _, self._callback = self._model._setup_learn(0, reset_num_timesteps=False)

    def collect(self) -> None:
        model = self._model
        model.collect_rollouts(self.env, self._callback, model.rollout_buffer, model.n_steps)
        self.counts["steps"] += self.env.num_envs * model.n_steps
        self.log_episodes([*(model.ep_info_buffer or ())])

    def update(self, entropy: float) -> None:
        self._model.ent_coef = entropy
        self._model.train()

    @functools.cached_property
    def _model(self) -> MaskablePPO:
        # Whole minibatches only: a last one of a single row would have no spread to normalise by.
        settings, decisions = self.settings, self.env.num_envs * self.settings.rollout
        batches = max(round(decisions / settings.batch_size), 1)
        while decisions % batches:
            batches -= 1
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You are trying to run .* on the GPU")
            return MaskablePPO(
                lambda *arguments, **keywords: self.policy,  # type: ignore[arg-type]
                self.env,
                learning_rate=lambda _: self.policy.optimizer.param_groups[0]["lr"],
                n_steps=settings.rollout,
                batch_size=decisions // batches,
                n_epochs=settings.epochs,
                gamma=settings.gamma,
                gae_lambda=settings.gae_lambda,
                clip_range=settings.clip_range,
                device=self.device,
            )
