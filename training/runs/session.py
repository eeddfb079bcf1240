"""Runs from their start or their checkpoint to their end."""

import contextlib
import copy
import time
from collections.abc import Iterator, Sequence

from ...agents.networks.provenance import Effort, Provenance
from ...agents.networks.weights import network_in
from ...agents.player import LabelledAgent
from ...agents.specs import parse_agent
from ...common.errors import InputError
from ...common.progress import Report
from ...evaluation.provenance import recorded_in, run_id
from ..algorithms.global_state import training_conditions
from .co_players import CoPlayers
from .folder import RUN
from .learner import Learner, learn
from .plan import Plan
from .recorder import Entry, RunRecorder, counts_in

_SECONDS_A_CURVE = 60  # drawing one takes as long as 50,000 steps do


def run_session(plan: Plan, report: Report = lambda steps: None) -> list[Entry]:
    """Train until the plan's steps, and return every checkpoint's evaluation."""
    with opened([plan]) as (session,):
        train_together([session], report)
    return session.recorder.history


@contextlib.contextmanager
def opened(plans: Sequence[Plan]) -> Iterator[list["_Session"]]:
    """A session for each, with its folder claimed. Add any co-players, and `train_together`."""
    with training_conditions(), contextlib.ExitStack() as stack:
        yield [stack.enter_context(session.claimed()) for session in [*map(_Session, plans)]]


def train_together(sessions: Sequence["_Session"], report: Report = lambda steps: None) -> None:
    """Rollout by rollout, from checkpoint to checkpoint. After a kill, those behind catch up."""
    for session in sessions:
        if session.recorder.history:  # only now are all its co-players in its provenance
            session.recorder.publish_again(session.learner.network())
        else:
            session.recorder.keep_untrained(session.learner.network())
    while going := [session for session in sessions if not session.is_over]:
        goal = min(session.next_checkpoint for session in going)
        due = [session for session in going if session.next_checkpoint == goal]
        learn([session.learner for session in due], goal, report)
        for session in due:
            session.checkpoint()


class _Session:
    """A learner and its folder. Whatever can be refused is, before the folder is touched."""

    def __init__(self, plan: Plan) -> None:
        game, settings, folder = plan.game, plan.settings, plan.folder
        self._plan, self._settings, self._folder = plan, settings, folder
        self._stored = folder.stored(game) if plan.resume and folder.description.exists() else {}
        self._co_players = CoPlayers(game, plan.others, folder, self._stored.get("company"))
        facts = {"training": settings.plain()}
        record = plan.inherited or self._recorded_provenance()
        self.recorder = recorder = RunRecorder(folder, game, settings, facts, record)
        recorder.add_co_players(plan.others, self._co_players.others)
        self.learner = Learner(game, settings, recorder.others, plan.code)
        # Runs that begin alike are one run, though with annealing only if they are equally long.
        length = settings.steps if settings.anneal else None
        before = [game.identity(), length, recorder.provenance.to_dict(), *plan.generated_by]
        began = {"before": before, **facts}
        recorder.facts |= {"run": run_id(self._stored or began)}
        recorder.facts |= {"rollout_steps": self.learner.rollout_steps}
        if not folder.checkpoint.exists():
            folder.check_nothing_is_lost(resumed_steps=0)
            if plan.start is not None:
                self.learner.take_first_weights(plan.start)
        self._is_stopped, self._drawn = False, time.monotonic()

    @contextlib.contextmanager
    def claimed(self) -> Iterator["_Session"]:
        """The folder is checked again once it is claimed, as another may have been there since."""
        folder, recorder, settings = self._folder, self.recorder, self._settings
        with RUN.claimed(folder.path), contextlib.closing(recorder):
            if self._stored:
                folder.refuse_changes(self._stored["training"], settings)
            else:
                folder.check_free()
            if folder.checkpoint.exists():
                self._restore()
            recorder.describe(company=self._co_players.record)
            self._co_players.keep_networks()
            self.learner.algorithm.logger = recorder.logger
            try:
                yield self
            except Exception:
                # A slip in a model, a loss or an algorithm shows at once, and mending it is enough.
                if not (recorder.history or any(folder.population.glob(f"*/{RUN.description}"))):
                    folder.forget_untrained_run()
                raise
            finally:
                if recorder.history:
                    recorder.draw_curve(recorder.history)

    def add_co_player(self, other: LabelledAgent) -> None:
        self.recorder.add_co_players([parse_agent(other)], [other])
        self.learner.others = list(self.recorder.others)

    def depends_on(self, others: Sequence["_Session"]) -> None:
        """Their policies steer it, so whoever learns among it is charged for their whole runs."""
        for other in others:
            steps, rollout = other._settings.steps, other.learner.rollout_steps
            whole = Provenance({other.recorder.facts["run"]: Effort(steps + -steps % rollout)})
            self.recorder.provenance = self.recorder.provenance.among([whole])

    @property
    def is_over(self) -> bool:
        return self._is_stopped or self.learner.steps >= self._settings.steps

    @property
    def next_checkpoint(self) -> int:
        between = self._settings.checkpoint_steps
        return min((self.learner.steps // between + 1) * between, self._settings.steps)

    def checkpoint(self) -> None:
        learner, callback = self.learner, self._plan.code.callback
        # Annealing makes the last weights the likely best, unless a callback stops it sooner.
        thorough = self.is_over or callback is not None or not self._settings.anneal
        network, counts = learner.network(), learner.algorithm.counts
        if draws := time.monotonic() - self._drawn > _SECONDS_A_CURVE:
            self._drawn = time.monotonic()
        entry = self.recorder.checkpoint(
            network, counts, learner.snapshot, thorough=thorough, draws_curve=draws
        )
        if callback is not None:
            told = {"seed": self._settings.seed, "folder": self._folder.path}
            goes_on = callback(copy.deepcopy(entry) | told)
            self._is_stopped = goes_on is not None and not goes_on

    def _recorded_provenance(self) -> Provenance:
        if not self._stored:
            return Provenance()
        # The members of its population are loaded again, and bring their own records.
        training = self._stored["training"] | {"population": 0}
        began = {"run": run_id(self._stored), "steps": 0, "training": training}
        return recorded_in(self._stored | began, self._plan.game)

    def _restore(self) -> None:
        folder, learner = self._folder, self.learner
        try:
            history, tensors = folder.read_checkpoint(self._settings.seed)
            learner.restore(tensors, counts_in(history[-1]))
            if (best := network_in(learner.network(), tensors, "best")) is None:
                raise KeyError("best")
        except (LookupError, RuntimeError, TypeError) as error:
            if self._settings.model and isinstance(error, RuntimeError):  # torch names the layers
                layers = " ".join(str(error).split())[:300]
                raise self._edited(f"model has been edited ({layers})") from None
            raise InputError(
                f"{folder.checkpoint} does not fit this run's settings ({type(error).__name__}). "
                f"{folder.how_to_start_from()}"
            ) from None
        folder.check_nothing_is_lost(learner.steps)
        if edit := learner.edit_since(tensors):
            raise self._edited(edit)
        self.recorder.go_on_from(history, best)

    def _edited(self, edit: str) -> InputError:
        return InputError(
            f"{self._folder.path} cannot resume, as its {edit}. Put its code back, or choose "
            "another --out"
        )
