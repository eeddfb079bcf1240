"""A model with its opponents, in stretches that can each be repeated from a checkpoint."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...agents.networks.base import BaseNetwork
from ...agents.networks.weights import network_in, prefixed_tensors
from ...agents.specs import Entrant, load
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..algorithms.global_state import seed_cpu, seeded_accelerator
from ..algorithms.lookahead import Lookahead
from ..algorithms.ppo.overlap import OverlappedPPO
from ..models.conversion import copy_actor, copy_critic, network_of
from ..models.own_models import ModulePolicy, checked_module
from ..models.precision import fits_bfloat16, quick_products
from ..vec_envs import AccompaniedVecEnv, parts_of
from .building import build_model, training_env
from .own_code import OwnCode
from .settings import TrainSettings, check_shape

_ROLLOUTS_A_LOG = 8


class Learner:
    """Use it within `training_conditions`."""

    def __init__(
        self,
        game: Game,
        settings: TrainSettings,
        others: Sequence[Entrant],
        code: OwnCode = OwnCode(),  # noqa: B008  (it is a tuple)
    ) -> None:
        self.game, self.settings = game, settings
        self.pool: list[BaseNetwork] = []
        self.others = list(others)  # loaded; on many boards, those that are code are specs
        torch.set_num_threads(1)  # so that the first weights do not depend on the caller's
        seed_cpu(derive_seed(settings.seed, "weights") % 2**32)
        module = checked_module(code.model(game)) if callable(code.model) else None
        self.env = training_env(game, settings, bool(getattr(module, "memory_size", 0)))
        self.env.set_attr("watches_others", code.loss is not None)
        self.env.set_attr("dice_sets", settings.dice * settings.looks_ahead)
        self.model = build_model(game, self.env, settings, module, code.loss, self._learning_rate)
        self.model.set_logger(Logger(None, []))
        self._own_loss = getattr(self.model, "own_loss", None)
        self._mirror = self.network(sample=True)  # the learner's copy in the other seats

    def take_first_weights(self, start: Entrant | None = None) -> None:
        """For a run with no checkpoint yet. `start` stands in for what `start_from` names."""
        settings, policy = self.settings, self.model.policy
        if not settings.start_from:
            return
        source = load(start or settings.start_from, self.game)
        try:
            if isinstance(policy, ModulePolicy):
                policy.tracer.take_weights(source)
            else:
                check_shape(source, settings)
                copy_actor(source, policy)
                if settings.looks_ahead:  # an untrained critic would misguide the actor at once
                    copy_critic(source, policy)
        except InputError as error:
            raise InputError(f"start_from {settings.start_from!r} {error}") from None

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    @property
    def counts(self) -> dict[str, int]:
        """The steps that it has played, and those that it has tried in branches."""
        if isinstance(self.model, Lookahead):
            return {"steps": self.steps, "branched_steps": self.model.branched_steps}
        return {"steps": self.steps}

    @property
    def rollout_steps(self) -> int:
        return int(self.env.num_envs) * self.settings.rollout

    def network(self, sample: bool = False) -> BaseNetwork:
        return network_of(self.game, self.model.policy, sample, self.settings.encoder)

    def learn(self, steps: int, report: Callable[[float], None]) -> None:
        """Train for at least `steps`. All randomness starts afresh from the seed and the step."""
        seed = derive_seed(self.settings.seed, "training", self.steps)
        seed_cpu(seed % 2**32)
        self._refresh_mirror()
        if isinstance(parts_of(self.env)[0], AccompaniedVecEnv):
            self.env.set_attr("others", self._co_players())
        self.env.seed(seed)
        self.model._last_obs = None  # so that it resets the env

        def before_rollout() -> None:
            self._refresh_mirror()
            self.model.ent_coef = self.settings.entropy * self._left()
            report(self.steps)

        callback = _EachRollout(before_rollout)
        torch.set_num_threads(self.settings.threads - isinstance(self.model, OverlappedPPO))
        # Looking ahead goes by small differences between values.
        coarse = fits_bfloat16(self.model.observation_space) and not self.settings.looks_ahead
        try:
            with (
                seeded_accelerator(self.model.device, seed % 2**32),
                quick_products(coarse),
            ):
                self.model.learn(steps, callback, _ROLLOUTS_A_LOG, reset_num_timesteps=False)
        except (InputError, RuntimeError):  # how the env, the mirror or torch meet a NaN
            self._check_not_diverged()
            raise
        self._check_not_diverged()
        if self._own_loss:
            self._own_loss.check_has_taught(is_finished=self.steps >= self.settings.steps)
        if self.settings.mode == "pool":
            self.pool = [*self.pool, self.network(sample=True)][-self.settings.pool_size :]

    def snapshot(self) -> dict[str, Array]:
        """All that a resumed run needs: actor, critic, optimiser, magnet and pool."""
        policy = self.model.policy
        tensors = {f"policy.{name}": value for name, value in policy.state_dict().items()}
        for index, moments in policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": value for name, value in moments.items()}
        tensors |= {f"magnet.{name}": value for name, value in self._magnet_weights().items()}
        if self._own_loss:
            tensors |= {f"loss.{name}": one for name, one in self._own_loss.state(policy).items()}
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        for index, network in enumerate(self.pool):
            arrays |= prefixed_tensors(network, f"pool.{index}")
        return arrays | (prefixed_tensors(self.network(), "traced") if self.settings.model else {})

    def restore(self, arrays: Mapping[str, Array], steps: int, branched_steps: int = 0) -> None:
        """From a `snapshot`, and the `counts` at that time."""
        policy = self.model.policy
        weights: dict[str, torch.Tensor] = {}
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for full_name, array in arrays.items():
            group, _, name = full_name.partition(".")
            if group == "policy":
                weights[name] = torch.tensor(array)
            elif group == "magnet":
                self._magnet_weights()[name] = torch.tensor(array)
            elif group == "optimiser":
                index, name = name.split(".")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
        policy.load_state_dict(weights)
        policy.optimizer.load_state_dict({**policy.optimizer.state_dict(), "state": moments})
        past = (f"pool.{index}" for index in range(self.settings.pool_size))
        stored = (network_in(self._mirror, arrays, one, sample=True) for one in past)
        self.pool = [network for network in stored if network is not None]
        self.model.num_timesteps = steps
        if isinstance(self.model, Lookahead):
            self.model.branched_steps = branched_steps

    def has_model_of(self, arrays: Mapping[str, Array]) -> bool:
        """Whether a user's module, just restored from these, gives the outputs that it gave."""
        policy, then = self.model.policy, network_in(self._mirror, arrays, "traced")
        return (
            isinstance(policy, ModulePolicy)
            and then is not None
            and policy.tracer.plays_alike(then)
        )

    def has_loss_of(self, arrays: Mapping[str, Array]) -> bool:
        """Likewise for a user's loss, if there is one."""
        state = {
            name.removeprefix("loss."): torch.tensor(array)
            for name, array in arrays.items()
            if name.startswith("loss.")
        }
        return not self._own_loss or self._own_loss.resumes(self.model.policy, state)

    def _magnet_weights(self) -> dict[str, torch.Tensor]:
        descent = getattr(self.model, "mirror_descent", None)
        return {} if descent is None else descent.weights

    def _check_not_diverged(self) -> None:
        policy: Any = self.model.policy
        seen = self.model._last_obs
        inputs = torch.ones(1, policy.features_dim + self.settings.memory, device=policy.device)
        if seen is not None and not self.settings.memory:
            inputs = torch.as_tensor(seen, device=policy.device)
        outputs = [*policy.parameters()]
        if not self.settings.model:  # whose outputs are checked whenever it is copied
            with torch.no_grad():
                actor, critic = policy.mlp_extractor(inputs)
                outputs += [policy.action_net(actor), policy.value_net(critic)]
        if not all(output.isfinite().all() for output in outputs):
            raise InputError(
                f"training diverged by step {self.steps:,}: the network's numbers are no longer "
                "finite. Earlier checkpoints are kept. Try a lower learning_rate"
            ) from None

    def _refresh_mirror(self) -> None:
        """In place, as the env holds these objects: one for each board."""
        parts = [part for part in parts_of(self.env) if isinstance(part, AccompaniedVecEnv)]
        if not parts or self.settings.mode == "fixed":
            return
        network = self.network(sample=True)
        for mirror in {self._mirror, *(part.others[0].source for part in parts if part.others)}:
            vars(mirror).update(vars(network.for_board(mirror.game)))

    def _learning_rate(self, progress: float) -> float:
        return self.settings.learning_rate * self._left()

    def _left(self) -> float:
        """The share of the learning rate and the entropy bonus that is left."""
        if not self.settings.anneal or not hasattr(self, "model"):
            return 1.0
        rollout_began = self.steps - self.env.num_envs * self.model.rollout_buffer.pos
        return max(1 - rollout_began / self.settings.steps, 0.0)

    def _co_players(self) -> list[Entrant]:
        itself = [] if self.settings.mode == "fixed" else [self._mirror, *self.pool]
        return [*(Entrant("the learner", network) for network in itself), *self.others]


class _EachRollout(BaseCallback):
    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self._action = action

    def _on_rollout_start(self) -> None:
        self._action()

    def _on_step(self) -> bool:
        return True
