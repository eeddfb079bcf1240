"""A run's checkpoints, whoever trains it: each is scored, and the best and the last are kept."""

from typing import Any

from ...agents.networks.base import BaseNetwork
from ...agents.networks.provenance import Effort, Provenance
from ...agents.networks.weights import save_weights
from .folder import RunFolder
from .validation import Validation


class Checkpoints:
    """`origin` is what all the run's weight files say of it, with its `run` and `rollout_steps`.

    `provenance` is what the run stands on. With `keep`, each checkpoint has a file.
    """

    def __init__(
        self,
        folder: RunFolder,
        validation: Validation,
        origin: dict[str, Any],
        provenance: Provenance,
        keep: bool,
    ) -> None:
        self._folder, self.validation, self._origin, self._keep = folder, validation, origin, keep
        self.provenance = provenance
        self.history: list[dict[str, Any]] = []
        self.best: BaseNetwork

    def keep_untrained(self, network: BaseNetwork) -> None:
        if self._keep:
            origin = {"steps": 0} | self._origin_at({"steps": 0})
            save_weights(self._folder.kept_checkpoint(0), network, origin)

    def add(self, network: BaseNetwork, steps: int, **counts: int) -> dict[str, Any]:
        """Score it, and return its entry in the history. Nothing is written yet."""
        self.history.append(entry := {"steps": steps, **counts, **self.validation(network)})
        if best_checkpoint(self.history) is entry:
            self.best = network
        return entry

    def publish(self, latest: BaseNetwork) -> None:
        """The history is written last, so it holds no checkpoint whose files are missing."""
        from .curve import draw_curve  # Matplotlib is slow to import

        folder, last = self._folder, self.history[-1]
        files = [
            (folder.best, self.best, best_checkpoint(self.history)),
            (folder.last, latest, last),
        ]
        files += [(folder.kept_checkpoint(last["steps"]), latest, last)] * self._keep
        for path, network, entry in files:
            own = {"steps": entry["steps"], "score": entry["score"]}
            save_weights(path, network, own | self._origin_at(last))
        draw_curve(folder.curve, latest.game, self.history)
        folder.write_evaluations(self.history)

    def _origin_at(self, last: dict[str, Any]) -> dict[str, Any]:
        """The best weights were chosen from the whole run, so all its steps lie behind them."""
        origin, effort = self._origin, Effort(last["steps"], last.get("branched_steps", 0))
        record = self.provenance.after(origin["run"], effort, origin["rollout_steps"])
        return origin | {"run_steps": effort.steps, "provenance": record.to_dict()}


def best_checkpoint(history: list[dict[str, Any]]) -> dict[str, Any]:
    """The highest score; of equals, the latest."""
    return sorted(history, key=lambda checkpoint: checkpoint["score"])[-1]
