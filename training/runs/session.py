"""One run from start or checkpoint to its end."""

import functools
import time
from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from ...agents.networks.weights import network_in, prefixed_tensors, save_weights
from ...agents.specs import Entrant, load
from ...common.errors import InputError
from ...common.files import writing_to
from ...common.jobs import run_jobs
from ...common.progress import Report
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ...evaluation.provenance import Provenance, from_settings, provenance_of
from .co_players import CoPlayers
from .curve import draw_curve
from .folder import RUN, RunFolder
from .learner import Learner, training_conditions
from .settings import TrainSettings
from .validation import Validation


def run_session(
    game: Game,
    settings: TrainSettings,
    others: Sequence[Entrant],
    folder: RunFolder,
    resume: bool,
    start: Entrant | None = None,
    inherited: Provenance | None = None,
    report: Report = lambda steps: None,
) -> list[dict[str, Any]]:
    """Train until `settings.steps`, and return every checkpoint's evaluation."""
    with training_conditions():
        # Whatever can be refused is refused before the folder is touched.
        stored = folder.stored(game) if resume and folder.description.exists() else {}
        co_players = CoPlayers(game, others, folder, stored.get("company"))
        before = inherited or _recorded_provenance(game, stored)
        before = before.among(provenance_of(game, None, agent) for _, agent in co_players.others)
        session = _Session(game, settings, co_players.others, folder, before)
        if not folder.checkpoint.exists():
            folder.check_nothing_is_lost(resumed_steps=0)
            session.learner.take_first_weights(start)
        with RUN.claimed(folder.path):
            if stored:
                folder.refuse_changes(stored["training"], settings)
            else:
                folder.check_free()
            if folder.checkpoint.exists():
                session.restore()
            folder.describe(game, settings, co_players.record, before)
            co_players.keep_networks()
            if settings.population:
                session.add_co_player(_trained_population(game, settings, folder, report))
            earlier = settings.population * settings.population_steps
            session.train(lambda steps: report(earlier + steps))
    return session.history


def _recorded_provenance(game: Game, stored: dict[str, Any]) -> Provenance:
    if "before" in stored:
        return Provenance.from_dict(stored["before"])
    return from_settings(game, stored.get("training"))


def _trained_population(
    game: Game, settings: TrainSettings, folder: RunFolder, report: Report
) -> Entrant:
    """Fictitious co-play's partners: self-play runs, each untrained, half trained and finished."""
    train = functools.partial(_train_member, game, settings, folder)
    finished = run_jobs(train, range(settings.population), settings.threads)
    for count, _ in enumerate(finished, start=1):
        report(count * settings.population_steps)
    return Entrant("population", load(Entrant("", f"{folder.population}@stages"), game))


def _train_member(game: Game, settings: TrainSettings, folder: RunFolder, number: int) -> None:
    own = ["mode", "others", "own_seats", "population", "population_steps", "start_from"]
    own += ["memory", "checkpoint_steps", "keep_checkpoints", "threads"]
    shared = {name: value for name, value in settings.plain().items() if name not in own}
    seed = derive_seed(settings.seed, "population", number) % 2**63
    member = TrainSettings.checked(shared | {"steps": settings.population_steps, "seed": seed})
    run_session(game, member, [], RunFolder(folder.population / f"seed-{number}"), resume=True)


class _Session:
    def __init__(
        self,
        game: Game,
        settings: TrainSettings,
        others: Sequence[Entrant],
        folder: RunFolder,
        before: Provenance,
    ) -> None:
        self.game, self.settings, self.folder, self._before = game, settings, folder, before
        self.learner = Learner(game, settings, others)
        self.validation = Validation(game, settings, self.learner.others)
        self.history: list[dict[str, Any]] = []
        self.best = self.learner.network()

    def add_co_player(self, other: Entrant) -> None:
        self.learner.others.append(other)
        self.validation = Validation(self.game, self.settings, self.learner.others)

    def restore(self) -> None:
        try:
            self.history, tensors = self.folder.read_checkpoint(self.settings.seed)
            self.learner.restore(tensors, self.history[-1]["steps"])
            self.best = network_in(self.game, tensors, "best", self.settings.activation)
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
            start = learner.network()
            if not self.history and settings.keep_checkpoints:
                save_weights(self.folder.kept_checkpoint(0), start, self._origin(0))
            while learner.steps < settings.steps:
                to_next = settings.checkpoint_steps - learner.steps % settings.checkpoint_steps
                learner.learn(min(to_next, settings.steps - learner.steps), report)
                network = learner.network()
                checkpoint = {"steps": learner.steps, **self.validation(network)}
                checkpoint |= {} if self.history else {"before": self.validation(start)}
                self.history.append({**checkpoint, "seconds": time.perf_counter() - began})
                if best_checkpoint(self.history) is self.history[-1]:
                    self.best = network
                tensors = learner.snapshot() | prefixed_tensors(self.best, "best")
                self.folder.write_checkpoint(settings.seed, self.history, tensors)
                self._publish()
                for label, figures in checkpoint["with"].items():
                    for name, estimate in figures.items():
                        logger.record(f"evaluation/{name}/{label}", estimate["value"])
                logger.dump(learner.steps)
        finally:
            logger.close()

    def _publish(self) -> None:
        latest, last = self.learner.network(), self.history[-1]
        files = [(self.folder.best, self.best, best_checkpoint(self.history))]
        files += [(self.folder.last, latest, last)]
        if self.settings.keep_checkpoints:
            files += [(self.folder.kept_checkpoint(last["steps"]), latest, last)]
        for path, network, checkpoint in files:
            origin = self._origin(checkpoint["steps"]) | {"score": checkpoint["score"]}
            save_weights(path, network, origin | {"run_steps": last["steps"]})
        self.folder.write_evaluations(self.history)
        draw_curve(self.folder.curve, self.game, self.history)

    def _origin(self, steps: int) -> dict[str, Any]:
        rollout = self.learner.rollout_steps
        made = {"training": self.settings.plain(), "before": self._before.to_dict()}
        return {"steps": steps, "rollout_steps": rollout, **made}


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
