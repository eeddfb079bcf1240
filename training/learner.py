"""A PPO model with its opponents, in stretches that can each be repeated from a checkpoint."""

import contextlib
import random
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import get_device, set_random_seed
from threadpoolctl import threadpool_limits

from ..agents.networks.mlp import Layer, Network
from ..agents.networks.weights import layer_tensors, layers_in
from ..agents.specs import Entrant, load
from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.engine.game import Game
from ..envs.engine.randomness import derive_seed
from .fast.muon import Muon
from .fast.overlap import OverlappedPPO
from .fast.ppo import FastPPO
from .rewards import Reward
from .settings import TrainSettings
from .vec_envs import BatchVecEnv, SeatVecEnv, TeamVecEnv

_ROLLOUTS_A_LOG = 8


@contextlib.contextmanager
def training_conditions() -> Iterator[None]:
    """Set torch up for small networks, and put the caller's settings and generators back after.

    Products use bfloat16 where the processor has it.
    """
    before, checks = torch.get_num_threads(), torch.distributions.Distribution._validate_args
    generators = random.getstate(), np.random.get_state()
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        with threadpool_limits(1, "blas"), torch.random.fork_rng(devices=[]), _quick_products():
            yield
    finally:
        torch.set_num_threads(before)
        torch.distributions.Distribution.set_default_validate_args(checks)
        random.setstate(generators[0])
        np.random.set_state(generators[1])


@contextlib.contextmanager
def _quick_products() -> Iterator[None]:
    """Torch 2.9 has a switch for each backend. It raises if the old one is read beside those."""
    backends: Any = torch.backends
    if not hasattr(backends, "fp32_precision"):
        precision = torch.get_float32_matmul_precision()
        torch.set_float32_matmul_precision("medium")
        try:
            yield
        finally:
            torch.set_float32_matmul_precision(precision)
        return
    precision, backends.mkldnn.matmul.fp32_precision = backends.mkldnn.matmul.fp32_precision, "bf16"
    try:
        yield
    finally:
        backends.mkldnn.matmul.fp32_precision = precision


def build_model(env: Any, settings: TrainSettings, rate: Callable[[float], float]) -> MaskablePPO:
    # Whole minibatches only: a last one of a single row would have no spread to normalise by.
    decisions = env.num_envs * settings.rollout
    batches = max(round(decisions / settings.batch_size), 1)
    while decisions % batches:
        batches -= 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You are trying to run .* on the GPU")
        return _kind_of_model(env, settings)(
            "MlpPolicy",
            env,
            learning_rate=rate,
            n_steps=settings.rollout,
            batch_size=decisions // batches,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            policy_kwargs={
                "net_arch": {
                    "pi": [*settings.hidden],
                    "vf": [*(settings.critic or settings.hidden)],
                },
                "optimizer_class": Muon if settings.optimiser == "muon" else torch.optim.Adam,
                "activation_fn": torch.nn.ReLU,
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
            device=_usable_device(settings.device),
        )


def _kind_of_model(env: Any, settings: TrainSettings) -> type[MaskablePPO]:
    if settings.learner == "stock":
        return MaskablePPO
    return OverlappedPPO if settings.threads > 1 and isinstance(env, SeatVecEnv) else FastPPO


class Learner:
    """Use it within `training_conditions`."""

    def __init__(self, game: Game, settings: TrainSettings, others: Sequence[Entrant]) -> None:
        self.game, self.settings = game, settings
        self.pool: list[Network] = []
        self.others = list(others)  # already loaded
        self._mirror = Network(game, [], sample=True)  # the learner's copy in the other seats
        self.env = self._make_env()
        set_random_seed(derive_seed(settings.seed, "weights") % 2**32)
        self.model = build_model(
            self.env, settings, lambda _: settings.learning_rate * self._left()
        )
        self.model.set_logger(Logger(None, []))
        self._refresh_mirror()

    def take_first_weights(self) -> None:
        """For a run with no checkpoint yet."""
        if self.settings.start_from:
            self._copy_weights(load(self.settings.start_from, self.game))

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def network(self, sample: bool = False) -> Network:
        layers = [
            Layer(linear.weight.detach().cpu().numpy().T, linear.bias.detach().cpu().numpy())
            for linear in self._linears()
        ]
        return Network(self.game, layers, sample=sample)

    def learn(self, steps: int, report: Callable[[float], None]) -> None:
        """Train for at least `steps`. All randomness starts afresh from the seed and the step."""
        seed = derive_seed(self.settings.seed, "training", self.steps)
        set_random_seed(seed % 2**32)
        self._refresh_mirror()
        if isinstance(self.env, SeatVecEnv):
            self.env.others = self._company()
        self.env.seed(seed)
        self.model.set_env(self.env, force_reset=True)

        def before_rollout() -> None:
            self._refresh_mirror()
            self.model.ent_coef = self.settings.entropy * self._left()
            report(self.steps)

        callback = _EachRollout(before_rollout)
        torch.set_num_threads(self.settings.threads - isinstance(self.model, OverlappedPPO))
        try:
            self.model.learn(steps, callback, _ROLLOUTS_A_LOG, reset_num_timesteps=False)
        except (InputError, RuntimeError):  # how the env, the mirror or torch meet a NaN
            self._check_not_diverged()
            raise
        self._check_not_diverged()
        if self.settings.mode == "pool":
            self.pool = [*self.pool, self.network(sample=True)][-self.settings.pool_size :]

    def snapshot(self) -> dict[str, Array]:
        """All that a resumed run needs: actor, critic, optimiser and pool."""
        policy = self.model.policy
        tensors = {f"policy.{name}": value for name, value in policy.state_dict().items()}
        for index, moments in policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": value for name, value in moments.items()}
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        for index, network in enumerate(self.pool):
            arrays |= layer_tensors(network.layers, f"pool.{index}")
        return arrays

    def restore(self, arrays: Mapping[str, Array], steps: int) -> None:
        policy = self.model.policy
        weights: dict[str, torch.Tensor] = {}
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for full_name, array in arrays.items():
            group, name = full_name.split(".", 1)
            if group == "policy":
                weights[name] = torch.tensor(array)
            elif group == "optimiser":
                index, name = name.split(".")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
        policy.load_state_dict(weights)
        policy.optimizer.load_state_dict({**policy.optimizer.state_dict(), "state": moments})
        pool = (layers_in(arrays, f"pool.{index}") for index in range(self.settings.pool_size))
        self.pool = [Network(self.game, layers, sample=True) for layers in pool if layers]
        self.model.num_timesteps = steps

    def _check_not_diverged(self) -> None:
        policy, seen = self.model.policy, self.model._last_obs
        if seen is None:
            seen = self.game.layout.high[None]
        with torch.no_grad():
            actor, critic = policy.mlp_extractor(torch.as_tensor(seen, device=policy.device))
            outputs = [*policy.parameters(), policy.action_net(actor), policy.value_net(critic)]
        if not all(output.isfinite().all() for output in outputs):
            raise InputError(
                f"training diverged by step {self.steps:,}: the network's numbers are no longer "
                "finite. Earlier checkpoints are kept. Try a lower learning_rate"
            ) from None

    def _refresh_mirror(self) -> None:
        self._mirror.layers = self.network().layers

    def _left(self) -> float:
        """The share of the learning rate and the entropy bonus that is left."""
        if not self.settings.anneal or not hasattr(self, "model"):
            return 1.0
        rollout_began = self.steps - self.env.num_envs * self.model.rollout_buffer.pos
        return max(1 - rollout_began / self.settings.steps, 0.0)

    def _make_env(self) -> BatchVecEnv:
        game, settings = self.game, self.settings
        reward = Reward(game, settings.shaping, settings.team_reward)
        if settings.mode == "self" and game.simultaneous:
            return TeamVecEnv(game, settings.streams // game.num_players, reward=reward)
        return SeatVecEnv(game, settings.streams, self._company(), reward=reward)

    def _company(self) -> list[Entrant]:
        itself = [] if self.settings.mode == "fixed" else [self._mirror, *self.pool]
        return [*(Entrant("the learner", network) for network in itself), *self.others]

    def _linears(self) -> list[torch.nn.Linear]:
        policy = self.model.policy
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        return [module for module in modules if isinstance(module, torch.nn.Linear)]

    def _copy_weights(self, source: Any) -> None:
        if hidden_widths(source) != self.settings.hidden:
            raise InputError(
                f"start_from {self.settings.start_from!r} must be a ReLU network with hidden = "
                f"{list(self.settings.hidden)} that reads observations alone"
            )
        for linear, (weight, bias) in zip(self._linears(), source.layers, strict=True):
            linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})


def hidden_widths(agent: Any) -> tuple[int, ...] | None:
    """The `hidden` setting of a network that training could go on from, else None."""
    plain = isinstance(agent, Network) and agent.normaliser is None
    if not plain or agent.activation != "relu" or agent.reads_mask:
        return None
    return tuple(len(layer.bias) for layer in agent.layers[:-1]) or None


class _EachRollout(BaseCallback):
    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self._action = action

    def _on_rollout_start(self) -> None:
        self._action()

    def _on_step(self) -> bool:
        return True


def _usable_device(name: str) -> torch.device:
    try:
        device = get_device("auto") if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each backend fails in its own way
        cause = str(error).splitlines()[0]
        raise InputError(f"device {name!r} cannot be used here: {cause}") from None
    return device
