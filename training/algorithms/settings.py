"""Each algorithm's settings and defaults. They load no torch, so a run can be checked at once."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from ...common.errors import InputError
from ...common.settings import Settings, one_of, ranged, setting
from ...envs.engine.game import Game

LEARNERS, OPTIMISERS = ("fast", "stock"), ("muon", "adam")
# PPO's defaults for the stock learner, and for going on from trained weights.
GENTLE_UPDATES = {
    "optimiser": "adam",
    "critic": (),
    "streams": 1024,
    "batch_size": 2048,
    "epochs": 2,
}


class AlgorithmSettings(Settings):
    """Those that every algorithm has. A subclass adds its own, and tells a run about itself."""

    algorithm_name: ClassVar[str]
    follows_every_seat: ClassVar[bool] = False  # whether it heeds `signs` and `afterstates`
    takes_over_critic: ClassVar[bool] = False  # that of `start_from`, beside its actor

    streams: int = ranged(2048, 6, 2**17, "decisions made side by side")
    rollout: int = ranged(16, 1, 4096, "steps of each stream between updates")
    batch_size: int = ranged(4096, 2, 2**20, "decisions in a gradient step")
    epochs: int = ranged(1, 1, 100, "passes over each rollout")
    optimiser: Annotated[str, BeforeValidator(one_of(OPTIMISERS, "optimiser"))] = setting(
        "muon", ", ".join(OPTIMISERS), "Muon for the hidden layers and Adam for the rest, or Adam"
    )
    learning_rate: float = ranged(3e-3, 0, 1, "Adam's rate at the start; Muon's is 12 times that")
    entropy: float = ranged(0.02, 0, 10, "the entropy bonus at the start")
    anneal: bool = setting(True, "true or false", "lower both of those linearly to 0 at the end")
    gamma: float = ranged(1.0, 0, 1, "the discount")
    gae_lambda: float = ranged(0.3, 0, 1, "how far advantages look ahead")

    # Each of these is given all the settings of the run.

    @staticmethod
    def implementation(run: Any) -> str:
        """`module:Class` of the `Algorithm`, within `training.algorithms`."""
        raise NotImplementedError

    @staticmethod
    def defaults(run: Any) -> dict[str, Any]:
        """Those in which it differs from the settings' own. A game's `training` overrides them."""
        return {}

    @staticmethod
    def defaults_in(game: Game, run: Any) -> dict[str, Any]:
        """Those that go by the game. They override its `training`."""
        return {}

    @staticmethod
    def check_fit(run: Any) -> None:
        """Raise an `InputError` for settings that it cannot honour together."""

    @staticmethod
    def branches(game: Game, run: Any) -> int:
        """How many copies of its game a stream may need at a step, for the check of memory."""
        return 0


class PPOSettings(AlgorithmSettings):
    algorithm_name = "ppo"

    learner: Annotated[str, BeforeValidator(one_of(LEARNERS, "learner"))] = setting(
        "fast", ", ".join(LEARNERS), "our PPO, or sb3-contrib's MaskablePPO"
    )
    clip_range: float = ranged(0.2, 0, 10, "PPO's clipping")
    magnet: float = ranged(
        0.0,
        0,
        10,
        "in [mirror descent](#magnetic-mirror-descent), the weight of the KL to the magnet",
    )
    magnet_rate: float = ranged(
        0.0, 0, 1, "how far the magnet moves to the policy at each update; 0 for a uniform magnet"
    )
    proximal: float = ranged(0.0, 0, 100, "the weight of the KL to the policy before each update")

    @staticmethod
    def implementation(run: Any) -> str:
        return "ppo.stock:StockPPO" if run.learner == "stock" else "ppo.algorithm:PPO"

    @staticmethod
    def defaults(run: Any) -> dict[str, Any]:
        return GENTLE_UPDATES if run.learner == "stock" or run.start_from else {}

    @staticmethod
    def check_fit(run: Any) -> None:
        if run.magnet_rate and not run.magnet:
            raise InputError("magnet_rate needs a magnet above 0, or nothing pulls towards it")
        for name in ("memory", "model", "loss", "magnet", "proximal", "prioritised"):
            if run.learner == "stock" and getattr(run, name):
                raise InputError(f"{name} needs learner=fast: MaskablePPO has no such thing")
        if run.learner == "stock" and (run.series > 1 or run.population_method != "fcp"):
            raise InputError("series and generators other than fcp need learner=fast")


class LookaheadSettings(AlgorithmSettings):
    algorithm_name = "lookahead"
    follows_every_seat = True
    takes_over_critic = True  # an untrained one would misguide the actor at once

    dice: int = ranged(1, 1, 216, "the sets of dice that each action is tried on")
    temperature: float = ranged(
        1.0, 0.001, 10, "divides the logits of the moves that are played while learning"
    )

    @staticmethod
    def implementation(run: Any) -> str:
        return "lookahead:Lookahead"

    @staticmethod
    def defaults(run: Any) -> dict[str, Any]:
        # Wide steps spend less on Python, but a memory's gradient needs a long rollout.
        rollouts = {"streams": 1024, "rollout": 8} if run.memory or run.model else {"rollout": 4}
        return rollouts | {"critic": (), "batch_size": 2048, "entropy": 0.01, "gae_lambda": 0.5}

    @staticmethod
    def defaults_in(game: Game, run: Any) -> dict[str, Any]:
        encoded = game.registration.encoder is not None and not run.model
        return {"encoder": encoded, **game.registration.lookahead_training}

    @staticmethod
    def branches(game: Game, run: Any) -> int:
        return int(run.dice * game.num_actions)


class EveryAlgorithm(LookaheadSettings, PPOSettings):
    """A class that is listed here is an `algorithm`, and its settings are a run's."""


ALGORITHMS: dict[str, type[AlgorithmSettings]] = {
    group.algorithm_name: group
    for group in reversed(EveryAlgorithm.__bases__)
    if issubclass(group, AlgorithmSettings)
}
