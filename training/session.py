"""One run from start or checkpoint to its end."""

import time
from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from ..agents.networks.mlp import Network
from ..agents.networks.weights import layer_tensors, layers_in, save_weights
from ..agents.specs import Entrant
from ..common.errors import InputError
from ..common.files import claimed_folder, writing_to
from ..common.progress import Report
from ..envs.engine.game import Game
from .company import Company
from .curve import draw_curve
from .learner import Learner, training_conditions
from .run_folder import RunFolder
from .settings import TrainSettings
from .validation import Checkup


def run_session(
    game: Game,
    settings: TrainSettings,
    others: Sequence[Entrant],
    folder: RunFolder,
    resume: bool,
    report: Report,
) -> list[dict[str, Any]]:
    """Train until `settings.steps`, and return every checkpoint's evaluation."""
    with training_conditions():
        # Whatever can be refused is refused before the folder is touched.
        stored = folder.stored(game) if resume and folder.description.exists() else {}
        company = Company(game, others, folder, stored.get("company"))
        session = _Session(game, settings, company.others, folder)
        if not folder.checkpoint.exists():
            folder.check_nothing_is_lost(resumed_steps=0)
            session.learner.take_first_weights()
        with claimed_folder(folder.path):
            if stored:
                folder.refuse_changes(stored["training"], settings)
            else:
                folder.check_free()
            if folder.checkpoint.exists():
                session.restore()
            company.keep_networks()
            folder.describe(game, settings, company.record)
            session.train(report)
    return session.history


class _Session:
    def __init__(
        self, game: Game, settings: TrainSettings, others: Sequence[Entrant], folder: RunFolder
    ) -> None:
        self.game, self.settings, self.folder = game, settings, folder
        self.learner = Learner(game, settings, others)
        self.checkup = Checkup(game, settings, self.learner.others)
        self.history: list[dict[str, Any]] = []
        self.best = self.learner.network()

    def restore(self) -> None:
        try:
            self.history, tensors = self.folder.read_checkpoint(self.settings.seed)
            self.learner.restore(tensors, self.history[-1]["steps"])
            self.best = Network(self.game, layers_in(tensors, "best"))
        except (LookupError, RuntimeError, TypeError) as error:
            raise InputError(
                f"{self.folder.checkpoint} does not fit this run's settings "
                f"({type(error).__name__}). {self.folder.how_to_start_from()}"
            ) from None
        self.folder.check_nothing_is_lost(self.learner.steps)
        self._publish()  # a kill may have come between the checkpoint and these

    def train(self, report: Report) -> None:
        learner, settings = self.learner, self.settings
        logger = Logger(None, [_TensorBoard(str(self.folder.tensorboard))])
        learner.model.set_logger(logger)
        began = time.perf_counter() - (self.history[-1]["seconds"] if self.history else 0)
        try:
            while learner.steps < settings.steps:
                learner.learn(
                    min(settings.checkpoint_steps, settings.steps - learner.steps), report
                )
                network = learner.network()
                checkpoint = {"steps": learner.steps, **self.checkup(network)}
                self.history.append({**checkpoint, "seconds": time.perf_counter() - began})
                if best_checkpoint(self.history) is self.history[-1]:
                    self.best = network
                tensors = learner.snapshot() | layer_tensors(self.best.layers, "best")
                self.folder.write_checkpoint(settings.seed, self.history, tensors)
                self._publish()
                for label, figures in checkpoint["with"].items():
                    for name, estimate in figures.items():
                        logger.record(f"evaluation/{name}/{label}", estimate["value"])
                logger.dump(learner.steps)
        finally:
            logger.close()

    def _publish(self) -> None:
        for path, network, checkpoint in (
            (self.folder.best, self.best, best_checkpoint(self.history)),
            (self.folder.last, self.learner.network(), self.history[-1]),
        ):
            origin = {"steps": checkpoint["steps"], "training": self.settings.plain()}
            save_weights(path, network, origin)
        self.folder.write_evaluations(self.history)
        draw_curve(self.folder.curve, self.game, self.history)


class _TensorBoard(TensorBoardOutputFormat):
    """Its errors name its folder."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        with writing_to(folder):
            super().__init__(folder)

    def write(self, *arguments: Any, **keywords: Any) -> None:
        with writing_to(self._folder):
            super().write(*arguments, **keywords)

    def close(self) -> None:
        with writing_to(self._folder):
            super().close()


def best_checkpoint(history: list[dict[str, Any]]) -> dict[str, Any]:
    """The highest score; of equals, the latest."""
    return sorted(history, key=lambda checkpoint: checkpoint["score"])[-1]
