"""The one way to write a run, whoever trains it: `train` and `RunWriter` both go through it."""

import importlib.util
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...agents.networks.base import BaseNetwork
from ...agents.networks.provenance import Effort, Provenance
from ...agents.networks.weights import prefixed_tensors, save_weights
from ...agents.player import LabelledAgent
from ...agents.specs import AgentSpec, ObjectSpec
from ...common.arrays import Array
from ...envs.engine.game import Game
from ...evaluation.provenance import provenances_of
from .folder import RunFolder
from .settings import TrainSettings
from .validation import Validation

Entry = dict[str, Any]  # of the history: a checkpoint's steps, scores and time


class RunRecorder:
    """Each checkpoint is scored, the best and the last are kept, and TensorBoard is told.

    `facts` go into the run's description and its weights: its `run` id, `rollout_steps` and
    `training` settings. `settings` say how it is scored, and `provenance` what it stands on.
    """

    def __init__(
        self,
        folder: RunFolder,
        game: Game,
        settings: TrainSettings,
        facts: dict[str, Any],
        provenance: Provenance,
    ) -> None:
        self.folder, self._game, self._settings, self.facts = folder, game, settings, facts
        self.provenance = provenance.on_boards(game, settings.boards)
        self.others: list[AgentSpec] = []  # they hold their agents, but for code on many boards
        self.history: list[Entry] = []
        self.best: BaseNetwork
        self._validation: Validation  # from `add_co_players`, even if there are none
        self._began = time.perf_counter()
        self._untrained: BaseNetwork | None = None
        self._logger: Any = None

    def add_co_players(self, specs: Sequence[AgentSpec], loaded: Sequence[LabelledAgent]) -> None:
        """Checkpoints are scored among these, and their past becomes the run's."""
        for spec, (label, agent) in zip(specs, loaded, strict=True):
            self.provenance = self.provenance.among(provenances_of(self._game, spec, agent))
            on_any = replace(spec.holding(agent), label=label)
            self.others.append(on_any if self._settings.boards else ObjectSpec(label, held=agent))
        self._validation = Validation(self._game, self._settings, self.others)

    def describe(self, **facts: Any) -> None:
        record = self.provenance.to_dict()
        self.folder.describe(self._game, self.facts | facts | {"provenance": record})

    def go_on_from(self, history: list[Entry], best: BaseNetwork) -> None:
        self.history, self.best = history, best
        self._began = time.perf_counter() - history[-1]["seconds"]

    @property
    def logger(self) -> Any:
        """Stable-Baselines3's, which writes to the run's TensorBoard."""
        if self._logger is None:
            from .tensorboard import logger_for

            self._logger = logger_for(self.folder.tensorboard)
        return self._logger

    def close(self) -> None:
        logger, self._logger = self._logger, None
        if logger is not None:
            logger.close()

    def keep_untrained(self, network: BaseNetwork) -> None:
        """Its scores begin the curve, and it cannot be the best."""
        self._untrained = network
        if self._settings.keep_checkpoints:
            origin = {"steps": 0} | self._origin_at({"steps": 0})
            save_weights(self.folder.kept_checkpoint(0), network, origin)

    def checkpoint(
        self,
        network: BaseNetwork,
        counts: Mapping[str, int],
        state: Callable[[], Mapping[str, Array]] | None = None,
        scalars: Mapping[str, float] = {},
        thorough: bool = True,
        draws_curve: bool = True,
    ) -> Entry:
        """Score and store it, with any `state` to resume from. A failed write can be retried.

        Quick scores are compared only with each other. So with the first `thorough` one, the best
        so far gets one too, and all later ones are thorough.
        """
        were_quick = bool(self.history and self.history[-1].get("quick"))
        thorough = thorough or bool(self.history and not were_quick)
        entry: Entry = {name: int(count) for name, count in counts.items()}
        entry |= self._validation(network, thorough=thorough)
        if thorough and were_quick:
            entry["best_so_far"] = self._validation(self.best, thorough=True)
        if self._untrained and not self.history:
            entry["before"] = self._validation(self._untrained, thorough=False)
        entry["seconds"] = time.perf_counter() - self._began
        history = [*self.history, entry]
        best = network if best_checkpoint(history) is entry else self.best
        if state is not None:
            tensors = {**state(), **prefixed_tensors(best, "best")}
            self.folder.write_checkpoint(self._settings.seed, history, tensors)
        self._log(entry, scalars)
        if draws_curve:
            self.draw_curve(history)
        self._publish(history, best, network)
        self.history, self.best = history, best
        return entry

    def publish_again(self, latest: BaseNetwork) -> None:
        """A kill may have come between the state and the files that follow from it."""
        self._publish(self.history, self.best, latest)

    def draw_curve(self, history: list[Entry]) -> None:
        from .curve import draw_curve  # Matplotlib is slow to import

        draw_curve(self.folder.curve, self._game, history)

    def _publish(self, history: list[Entry], best: BaseNetwork, latest: BaseNetwork) -> None:
        """The history is written last, so it holds no checkpoint whose weights are missing."""
        folder, last = self.folder, history[-1]
        files = [(folder.best, best, best_checkpoint(history)), (folder.last, latest, last)]
        if self._settings.keep_checkpoints:
            files.append((folder.kept_checkpoint(last["steps"]), latest, last))
        for path, network, entry in files:
            own = {"steps": entry["steps"], "score": entry["score"]}
            save_weights(path, network, own | self._origin_at(last))
        folder.write_evaluations(history)

    def _origin_at(self, last: Entry) -> dict[str, Any]:
        """The best weights were chosen from the whole run, so all its steps lie behind them."""
        facts, effort = self.facts, Effort(last["steps"], last.get("branched_steps", 0))
        record = self.provenance.after(facts["run"], effort, facts["rollout_steps"])
        return facts | {"run_steps": effort.steps, "provenance": record.to_dict()}

    def _log(self, entry: Entry, scalars: Mapping[str, float]) -> None:
        if not all(map(importlib.util.find_spec, ("stable_baselines3", "tensorboard"))):
            return  # another trainer need not have the `train` extra
        for label, results in entry["with"].items():
            for name, estimate in results.items():
                self.logger.record(f"evaluation/{name}/{label}", estimate["value"])
        for name, value in scalars.items():
            self.logger.record(f"train/{name}", value)
        self.logger.dump(entry["steps"])


def best_checkpoint(history: list[Entry]) -> Entry:
    """The last that was at least as good as the best before it, with its fullest scores."""
    best = history[0]
    for entry in history:
        if "best_so_far" in entry:
            best = {name: best[name] for name in best if name != "quick"} | entry["best_so_far"]
        if entry["score"] >= best["score"]:
            best = entry
    return best


def counts_in(entry: Entry) -> dict[str, int]:
    return {name: value for name, value in entry.items() if type(value) is int}
