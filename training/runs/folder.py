"""A run's folder. Every file is replaced whole, so a kill at any moment leaves it usable."""

import contextlib
import json
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from ...agents.networks import run_files, weights
from ...common.arrays import Array
from ...common.errors import InputError, brief, errors_in
from ...common.files import PathLike, check_format, user_path, write_json
from ...common.folders import FolderKind
from ...common.settings import Settings
from ...common.tensor_files import read_tensors, write_tensors
from ...envs.engine.game import Game
from ...evaluation.provenance import MAY_CHANGE_ON_RESUME
from ..algorithms.settings import GENTLE_UPDATES

_POPULATION = "population/population.json"
RUN = FolderKind(
    "run.json",
    "spellrace-run",
    1,
    (
        *("checkpoint.safetensors", run_files.BEST_WEIGHTS, run_files.LAST_WEIGHTS),
        *("evaluations.json", "learning_curve.png", _POPULATION),
        *("population/seed-*/run.json", "population/seed-*/*.safetensors"),
        *(f"{run_files.KEPT}/[0-9]*.safetensors", "others/[0-9]*.safetensors"),
    ),
)
CHECKPOINT_FORMAT, CHECKPOINT_VERSION = "spellrace-checkpoint", 1
EVALUATIONS_FORMAT, EVALUATIONS_VERSION = "spellrace-evaluations", 1

_LIBRARIES = (
    "spellrace",
    "numpy",
    "numba",
    "torch",
    "stable-baselines3",
    "sb3-contrib",
    "onnxruntime",
)


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)
        self.description = self.path / RUN.description
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.best = self.path / run_files.BEST_WEIGHTS
        self.last = self.path / run_files.LAST_WEIGHTS
        self.kept = self.path / run_files.KEPT
        self.population = self.path / "population"
        self.population_figures = self.path / _POPULATION
        self.evaluations = self.path / "evaluations.json"
        self.curve = self.path / "learning_curve.png"
        self.tensorboard = self.path / "tensorboard"

    def kept_network(self, index: int, member: int = 0) -> Path:
        """The copy of one of `others`, or of a member if that is a population."""
        return self.path / "others" / f"{index}{f'-{member}' if member else ''}.safetensors"

    def kept_checkpoint(self, steps: int) -> Path:
        return self.kept / f"{steps}.safetensors"

    def check_free(self) -> None:
        """Raise if starting afresh here would overwrite or hide anything."""
        if RUN.stored(self.path) is not None:
            raise InputError(
                f"{self.path} already holds a run. Carry on with --resume, or choose another --out"
            )
        if run_files.seeds_in(self.path):
            raise InputError(
                f"{self.path} holds the runs of several seeds, which a run of its own would hide. "
                "Carry on with --seeds and --resume, or choose another --out"
            )

    def check_free_for_seeds(self) -> None:
        """A folder that has weights of its own stands for those, and not for its seeds."""
        if self.description.exists() or self.best.exists():
            raise InputError(
                f"{self.path} holds a single run, which would hide the runs of --seeds. Carry on "
                "with --resume and no --seeds, or choose another --out"
            )

    def check_nothing_is_lost(self, resumed_steps: int) -> None:
        """Raise if going on from this step would overwrite weights that are trained further."""
        for file in (self.last, self.best):
            if file.exists() and (not resumed_steps or _steps_of(file) > resumed_steps):
                problem = "is older than its weights" if resumed_steps else "is missing"
                raise InputError(
                    f"{self.path} cannot resume, as {self.checkpoint.name} {problem}, and "
                    f"{file.name} would be overwritten. {self.how_to_start_from()}"
                )

    def how_to_start_from(self) -> str:
        file = self.last if self.last.exists() else self.best
        return f"To train on from its weights, choose another --out and add -o start_from={file}"

    def stored(self, game: Game) -> dict[str, Any]:
        """The description of the run here, which must be one of `game`."""
        stored = RUN.stored(self.path) or {}
        if not all(isinstance(stored.get(key), dict) for key in ("settings", "training")):
            raise InputError(f"{self.description}: damaged: 'settings' or 'training' is missing")
        if stored.get("game") != (name := game.identity()["game"]):
            raise InputError(f"{self.path} is a run of {stored.get('game')}, not of {name}")
        if stored.get("observation_version") != game.version:
            raise InputError(f"{self.path} is a run on another version of {game.name}")
        self.refuse_changes(stored["settings"], game.settings)
        if (fixed := stored.get("fixed", sorted(game.given))) != sorted(game.given):
            raise InputError(
                f"{self.path} cannot resume, as its generator of boards varies every setting that "
                f"is not given. It began with {brief(fixed)} given, not {sorted(game.given)}"
            )
        if "learner" not in stored["training"] and not stored.get("own_trainer"):
            # It is from a release that had only the stock one.
            stored["training"] = {"learner": "stock", **GENTLE_UPDATES, **stored["training"]}
        return stored

    def stored_settings(self, game: Game) -> dict[str, Any]:
        if (stored := self.stored(game)).get("own_trainer"):
            raise InputError(f"{self.path} is a run of your own trainer: only that can resume it")
        return dict(stored["training"])

    def refuse_changes(self, stored: Mapping[str, Any], wanted: Settings) -> None:
        with errors_in(self.description):
            changed = wanted.changes_from(stored, MAY_CHANGE_ON_RESUME)
        if changed:
            raise InputError(f"{self.path} cannot resume with other settings: {'; '.join(changed)}")

    def describe(self, game: Game, facts: dict[str, Any]) -> None:
        versions = {"python": platform.python_version()}
        for name in _LIBRARIES:
            with contextlib.suppress(metadata.PackageNotFoundError):  # another trainer needs none
                versions[name] = metadata.version(name)
        described = {**game.identity(), "observation_version": game.version, **facts}
        if isinstance(facts["training"].get("boards"), str):
            described["fixed"] = sorted(game.given)
        RUN.describe(self.path, described | {"versions": versions})

    def forget_untrained_run(self) -> None:
        """Remove what a run wrote before its first checkpoint."""
        copies = self.kept_network(0).parent.glob("[0-9]*.safetensors")
        for file in (self.kept_checkpoint(0), *copies, self.description):
            file.unlink(missing_ok=True)

    def read_evaluations(self) -> list[dict[str, Any]]:
        """Not by `read_json`, as a long run's may pass its limit."""
        try:
            stored = json.loads(self.evaluations.read_bytes())
            check_format(stored, EVALUATIONS_FORMAT, EVALUATIONS_VERSION, self.evaluations)
            return [entry | {"steps": int(entry["steps"])} for entry in stored["checkpoints"]]
        except Exception as error:
            raise InputError(f"{self.evaluations}: damaged ({error})") from None

    def write_evaluations(self, history: list[dict[str, Any]]) -> None:
        header = {"format": EVALUATIONS_FORMAT, "version": EVALUATIONS_VERSION}
        write_json(self.evaluations, {**header, "checkpoints": history})

    def checkpointed_steps(self) -> int:
        """For a progress bar, while another process may be replacing the file. 0 if unknown."""
        try:
            return int(self.read_evaluations()[-1]["steps"])
        except (InputError, IndexError):
            return 0

    def write_checkpoint(
        self, seed: int, history: list[dict[str, Any]], tensors: Mapping[str, Array]
    ) -> None:
        header = {"seed": seed, "history": history}
        write_tensors(self.checkpoint, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, header, tensors)

    def read_checkpoint(self, seed: int) -> tuple[list[dict[str, Any]], dict[str, Array]]:
        try:
            header, tensors = read_tensors(self.checkpoint, CHECKPOINT_FORMAT, CHECKPOINT_VERSION)
        except InputError as error:
            raise InputError(f"{error}. {self.how_to_start_from()}") from None
        if header.get("seed", seed) != seed:
            raise InputError(f"{self.checkpoint} is of another run. {self.how_to_start_from()}")
        return header["history"], tensors


def _steps_of(file: Path) -> int:
    """How far the weights in a file were trained; 0 if it is damaged, and so worth nothing."""
    try:
        return int(weights.read_weights(file)[0]["origin"]["steps"])
    except (InputError, LookupError, TypeError, ValueError):
        return 0
