"""An algorithm among its co-players, in stretches that can each be repeated from a checkpoint."""

import contextlib
import pkgutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from ...agents.networks.base import BaseNetwork, encoder_for
from ...agents.networks.weights import network_in, prefixed_tensors
from ...agents.specs import AgentSpec, ObjectSpec
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.progress import Report
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..algorithms.base import Algorithm
from ..algorithms.global_state import RandomStates, flushed_denormals, seed_cpu, seeded_accelerator
from ..algorithms.own_loss import OwnLoss
from ..models.conversion import copy_actor, copy_critic, network_of
from ..models.own_models import ModulePolicy, checked_module
from ..models.precision import bfloat16_matmuls
from ..vec_envs import AccompaniedVecEnv, parts_of
from .building import build_policy, training_env
from .coaching import Coaching, Priorities
from .own_code import OwnCode
from .settings import TrainSettings, algorithm_of, check_shape

_ROLLOUTS_A_LOG = 8


def learn(learners: Sequence["Learner"], steps: int, report: Report = lambda steps: None) -> None:
    """Train each until it has taken `steps` in all, within `training_conditions`.

    All collect before any updates, so that learners can be each other's partners.
    """
    with contextlib.ExitStack() as stretches:
        for learner in learners:
            stretches.enter_context(learner.stretch())
        while behind := [learner for learner in learners if learner.steps < steps]:
            report(min(learner.steps for learner in behind))
            for learner in behind:
                learner.collect()
            for learner in behind:
                learner.update()


class Learner:
    """Make and use it within `training_conditions`."""

    def __init__(
        self,
        game: Game,
        settings: TrainSettings,
        others: Sequence[AgentSpec],
        code: OwnCode = OwnCode(),  # noqa: B008  (it is a tuple)
    ) -> None:
        self.game, self.settings = game, settings
        self.pool: list[BaseNetwork] = []
        self.others = list(others)
        torch.set_num_threads(1)  # so that the first weights do not depend on the caller's
        seed_cpu(derive_seed(settings.seed, "weights") % 2**32)
        module = checked_module(code.model(game)) if callable(code.model) else None
        self.env = training_env(game, settings, bool(getattr(module, "memory_size", 0)))
        self.policy = build_policy(game, self.env, settings, module)
        size = encoder_for(game, settings.encoder).size
        self._own_loss = OwnLoss(code.loss, size) if callable(code.loss) else None
        name = algorithm_of(settings).implementation(settings)
        kind = pkgutil.resolve_name(f"spellrace.training.algorithms.{name}")
        self.algorithm: Algorithm[Any] = kind(self.env, self.policy, settings, self._own_loss)
        self.mirror = self.network(sample=True)  # the learner's copy in the other seats
        self.mirror_samples = True
        self.notes: dict[str, torch.Tensor] = {}  # of its coaching, which checkpoints store
        self.coaching = Coaching()
        if settings.prioritised:
            self.coaching = Priorities(game, self.notes, settings.prioritised)

    def take_first_weights(self, start: AgentSpec) -> None:
        """Those of `start_from`, for a run with no checkpoint yet."""
        source, settings = start.load(self.game), self.settings
        try:
            if isinstance(self.policy, ModulePolicy):
                self.policy.tracer.take_weights(source)
                return
            check_shape(source, settings)
            copy_actor(source, self.policy)
            if algorithm_of(settings).takes_over_critic:
                copy_critic(source, self.policy)
        except InputError as error:
            raise InputError(f"start_from {settings.start_from!r} {error}") from None

    @property
    def steps(self) -> int:
        return self.algorithm.counts["steps"]

    @property
    def rollout_steps(self) -> int:
        return int(self.env.num_envs) * self.settings.rollout

    def network(self, sample: bool = False) -> BaseNetwork:
        return network_of(self.game, self.policy, sample, self.settings.encoder)

    @contextlib.contextmanager
    def stretch(self) -> Iterator[None]:
        """Around the rollouts between two checkpoints. All randomness starts from the step."""
        seed, settings = derive_seed(self.settings.seed, "training", self.steps), self.settings
        seed_cpu(seed % 2**32)
        self._refresh_mirror()
        if isinstance(parts_of(self.env)[0], AccompaniedVecEnv):
            self.env.set_attr("others", self.coaching.co_players(self._co_players()))
        torch.set_num_threads(settings.threads)
        self._logged = self.steps, time.perf_counter()
        try:
            with (
                seeded_accelerator(self.policy.device, seed % 2**32),
                bfloat16_matmuls(self.policy.in_bfloat16),
                flushed_denormals(),
            ):
                self.algorithm.restart(seed)
                self._random_states = RandomStates()  # so that other learners do not move them
                yield
        except (InputError, RuntimeError):  # how the env, the mirror or torch meet a NaN
            self._check_not_diverged()
            raise
        self._check_not_diverged()
        if self._own_loss:
            self._own_loss.check_has_taught(is_finished=self.steps >= settings.steps)
        if settings.mode == "pool":
            self.pool = [*self.pool, self.network(sample=True)][-settings.pool_size :]

    def collect(self) -> None:
        self._refresh_mirror()
        self.policy.set_training_mode(False)
        with self._random_states.in_use():
            self.algorithm.collect()
            if type(self.coaching) is not Coaching:  # MaskablePPO keeps a rollout of its own
                with torch.no_grad():
                    self.algorithm.rollout = self.coaching.revised(self.algorithm.rollout)

    def update(self) -> None:
        settings, logger = self.settings, self.algorithm.logger
        done = (self.steps - self.rollout_steps) / settings.steps
        left = max(1 - done, 0.0) if settings.anneal else 1.0
        for group in self.policy.optimizer.param_groups:
            group["lr"] = settings.learning_rate * left
        self.policy.set_training_mode(True)
        with self._random_states.in_use():
            self.algorithm.update(settings.entropy * left)
        logger.record("train/learning_rate", settings.learning_rate * left)
        if (steps := self.steps - self._logged[0]) >= _ROLLOUTS_A_LOG * self.rollout_steps:
            logger.record("time/fps", int(steps / (time.perf_counter() - self._logged[1])))
            logger.dump(self.steps)
            self._logged = self.steps, time.perf_counter()

    def snapshot(self) -> dict[str, Array]:
        """All that a resumed run needs: policy, optimiser, pool, and the algorithm's own state."""
        tensors = {f"policy.{name}": value for name, value in self.policy.state_dict().items()}
        for index, moments in self.policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": value for name, value in moments.items()}
        if self._own_loss:
            tensors |= {f"loss.{name}": value for name, value in self._own_loss.state().items()}
        tensors |= {f"coaching.{name}": value for name, value in self.notes.items()}
        tensors |= self.algorithm.state()
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        for index, network in enumerate(self.pool):
            arrays |= prefixed_tensors(network, f"pool.{index}")
        return arrays | (prefixed_tensors(self.network(), "traced") if self.settings.model else {})

    def restore(self, arrays: Mapping[str, Array], counts: Mapping[str, int]) -> None:
        """From a `snapshot`, and the algorithm's `counts` at that time."""
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for name, tensor in _tensors_under("optimiser.", arrays).items():
            index, name = name.split(".")
            moments.setdefault(int(index), {})[name] = tensor
        optimiser = self.policy.optimizer
        self.policy.load_state_dict(_tensors_under("policy.", arrays))
        optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
        past = (f"pool.{index}" for index in range(self.settings.pool_size))
        stored = (network_in(self.mirror, arrays, one, sample=True) for one in past)
        self.pool = [network for network in stored if network is not None]
        self.notes.update(_tensors_under("coaching.", arrays))
        self.algorithm.counts = Counter(counts)
        self.algorithm.restore(_tensors_under("", arrays))

    def edit_since(self, arrays: Mapping[str, Array]) -> str | None:
        """How the user's model or loss, just restored from these, shows that it was edited."""
        if isinstance(self.policy, ModulePolicy):
            then = network_in(self.mirror, arrays, "traced")
            if then is None or not self.policy.tracer.plays_alike(then):
                return "model has been edited (it gives other outputs with the same weights)"
        if self._own_loss and not self._own_loss.resumes(
            self.policy, _tensors_under("loss.", arrays)
        ):
            return (
                "loss has been edited (it gives another value for the same minibatch, or keeps "
                "state outside the model)"
            )
        return None

    def _check_not_diverged(self) -> None:
        outputs = [*self.policy.parameters()]
        if not self.settings.model:  # whose outputs are checked whenever it is copied
            width = self.policy.features_dim + self.policy.memory
            with torch.no_grad():
                actor, critic = self.policy.mlp_extractor(outputs[0].new_ones(1, width))
                outputs += [self.policy.action_net(actor), self.policy.value_net(critic)]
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
        network = self.network(self.mirror_samples)
        seated: list[Any] = [part.others[0].agent for part in parts if part.others]
        for mirror in {self.mirror, *seated}:
            vars(mirror).update(vars(network.for_board(mirror.game)))

    def _co_players(self) -> list[AgentSpec]:
        itself = [] if self.settings.mode == "fixed" else [self.mirror, *self.pool]
        return [*(ObjectSpec("the learner", held=network) for network in itself), *self.others]


def _tensors_under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(prefix): torch.tensor(array)
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
