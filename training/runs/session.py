"""One run from start or checkpoint to its end."""

import copy
import time
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from ...agents.networks.provenance import Provenance
from ...agents.networks.weights import network_in, prefixed_tensors
from ...agents.specs import Entrant, for_any_board, load
from ...common.errors import InputError
from ...common.files import writing_to
from ...common.progress import Report
from ...common.workers.jobs import run_jobs
from ...envs.engine.randomness import derive_seed
from ...evaluation.provenance import provenances_of, recorded_in, run_id
from ..algorithms.global_state import training_conditions
from .recorder import Checkpoints
from .co_players import CoPlayers
from .folder import RUN, RunFolder
from .learner import Learner
from .plan import Plan
from .settings import TrainSettings
from .validation import Validation

_NOT_FOR_MEMBERS = (
    *("mode", "others", "own_seats", "population", "population_steps", "start_from"),
    *("memory", "checkpoint_steps", "keep_checkpoints", "threads"),
)


def run_session(plan: Plan, report: Report = lambda steps: None) -> list[dict[str, Any]]:
    """Train until the plan's steps, and return every checkpoint's evaluation."""
    with training_conditions():
        session = _Session(plan)  # whatever can be refused is, before the folder is touched
        with RUN.claimed(plan.folder.path):
            session.open_folder()
            if plan.settings.population:
                session.add_co_player(_trained_population(plan, report))
            earlier = plan.settings.population * plan.settings.population_steps
            session.train(lambda steps: report(earlier + steps))
    return session.checkpoints.history


def _trained_population(plan: Plan, report: Report) -> Entrant:
    """Fictitious co-play's partners: self-play runs, each untrained, half trained and finished."""
    settings, root = plan.settings, plan.folder.population
    shared = {name: one for name, one in settings.plain().items() if name not in _NOT_FOR_MEMBERS}

    def member(number: int) -> Plan:
        seed = derive_seed(settings.seed, "population", number) % 2**63
        own = TrainSettings.checked(shared | {"steps": settings.population_steps, "seed": seed})
        folder, code = RunFolder(root / f"seed-{number}"), plan.code._replace(callback=None)
        return Plan(plan.game, own, folder, code, resume=True)

    finished = run_jobs(run_session, map(member, range(settings.population)), settings.threads)
    for count, _ in enumerate(finished, start=1):
        report(count * settings.population_steps)
    return Entrant("population", load(Entrant("", f"{root}@stages"), plan.game))


class _Session:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings, self.folder = plan, plan.settings, plan.folder
        game, folder = plan.game, plan.folder
        self._stored = folder.stored(game) if plan.resume and folder.description.exists() else {}
        self._co_players = CoPlayers(game, plan.others, folder, self._stored.get("company"))
        others = self._co_players.others
        record = plan.inherited or self._recorded_provenance()
        for named, (_, agent) in zip(plan.others, others, strict=True):
            record = record.among(provenances_of(game, named.source, agent))
        record = record.on_boards(game, plan.settings.boards)
        began = {"game": game.identity(), **plan.settings.plain(), **record.to_dict()}
        self._run = run_id(self._stored or {"began": began})
        if plan.settings.boards:
            others = [
                for_any_board(Entrant(label, named.source), loaded)
                for named, (label, loaded) in zip(plan.others, others, strict=True)
            ]
        self.learner = Learner(game, plan.settings, others, plan.code)
        origin = {"rollout_steps": self.learner.rollout_steps, "training": plan.settings.plain()}
        self.checkpoints = Checkpoints(
            folder,
            Validation(game, plan.settings, others),
            origin | {"run": self._run},
            record,
            plan.settings.keep_checkpoints,
        )
        if not folder.checkpoint.exists():
            folder.check_nothing_is_lost(resumed_steps=0)
            self.learner.take_first_weights(plan.start)

    def open_folder(self) -> None:
        """Once it is claimed, as another process may have been there since it was checked."""
        if self._stored:
            self.folder.refuse_changes(self._stored["training"], self.settings)
        else:
            self.folder.check_free()
        if self.folder.checkpoint.exists():
            self._restore()
        facts: dict[str, Any] = {
            "training": self.settings.plain(),
            "company": self._co_players.record,
        }
        facts |= {"run": self._run, "provenance": self.checkpoints.provenance.to_dict()}
        self.folder.describe(self.plan.game, facts)
        self._co_players.keep_networks()

    def add_co_player(self, other: Entrant) -> None:
        self.learner.others.append(other)
        partners = provenances_of(self.plan.game, None, other.source)
        self.checkpoints.provenance = self.checkpoints.provenance.among(partners)
        self.checkpoints.validation = Validation(self.plan.game, self.settings, self.learner.others)

    def train(self, report: Report) -> None:
        logger = Logger(None, [_TensorBoard(str(self.folder.tensorboard))])
        self.learner.model.set_logger(logger)
        try:
            self._train(logger, report)
        except Exception:
            # A slip in the user's code shows at the first update. The mended call should just work.
            own_code = self.settings.model or self.settings.loss
            if own_code and not (self.checkpoints.history or self.settings.population):
                self.folder.forget_untrained_run()
            raise
        finally:
            logger.close()

    def _train(self, logger: Logger, report: Report) -> None:
        learner, settings, checkpoints = self.learner, self.settings, self.checkpoints
        history, start = checkpoints.history, learner.network()
        began = time.perf_counter() - (history[-1]["seconds"] if history else 0)
        if not history:
            checkpoints.keep_untrained(start)
        while learner.steps < settings.steps:
            to_next = settings.checkpoint_steps - learner.steps % settings.checkpoint_steps
            learner.learn(min(to_next, settings.steps - learner.steps), report)
            entry = checkpoints.add(network := learner.network(), **learner.counts)
            if len(history) == 1:
                entry["before"] = checkpoints.validation(start)
            entry["seconds"] = time.perf_counter() - began
            tensors = learner.snapshot() | prefixed_tensors(checkpoints.best, "best")
            self.folder.write_checkpoint(settings.seed, history, tensors)
            checkpoints.publish(network)
            for label, figures in entry["with"].items():
                for name, estimate in figures.items():
                    logger.record(f"evaluation/{name}/{label}", estimate["value"])
            logger.dump(learner.steps)
            if self._is_told_to_stop(entry):
                return

    def _is_told_to_stop(self, entry: dict[str, Any]) -> bool:
        if (callback := self.plan.code.callback) is None:
            return False
        goes_on = callback(
            copy.deepcopy(entry) | {"seed": self.settings.seed, "folder": self.folder.path}
        )
        return goes_on is not None and not goes_on

    def _recorded_provenance(self) -> Provenance:
        if not self._stored:
            return Provenance()
        # The members of its population are loaded again, and bring their own records.
        training = self._stored["training"] | {"population": 0}
        began = {"run": run_id(self._stored), "steps": 0, "training": training}
        return recorded_in(self._stored | began, self.plan.game)

    def _restore(self) -> None:
        folder, checkpoints = self.folder, self.checkpoints
        try:
            checkpoints.history, tensors = folder.read_checkpoint(self.settings.seed)
            counts = {name: checkpoints.history[-1][name] for name in self.learner.counts}
            self.learner.restore(tensors, **counts)
            if (best := network_in(self.learner.network(), tensors, "best")) is None:
                raise KeyError("best")
        except (LookupError, RuntimeError, TypeError) as error:
            if self.settings.model and isinstance(error, RuntimeError):  # torch names the layers
                raise self._edited(" ".join(str(error).split())[:300]) from None
            raise InputError(
                f"{folder.checkpoint} does not fit this run's settings ({type(error).__name__}). "
                f"{folder.how_to_start_from()}"
            ) from None
        folder.check_nothing_is_lost(self.learner.steps)
        if self.settings.model and not self.learner.has_model_of(tensors):
            raise self._edited("it gives other outputs with the same weights")
        if not self.learner.has_loss_of(tensors):
            sign = "it gives another value for the same minibatch, or keeps state outside the model"
            raise self._edited(sign, "loss")
        checkpoints.best = best
        # A kill may have come before these were written.
        checkpoints.publish(self.learner.network())

    def _edited(self, sign: str, part: str = "model") -> InputError:
        return InputError(
            f"{self.folder.path} cannot resume, as its {part} has been edited ({sign}). Put its "
            "code back, or choose another --out"
        )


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
