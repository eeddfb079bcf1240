"""A run's folder. Every file is replaced whole, so a kill at any moment leaves it usable."""

import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from ..agents.tensor_files import read_tensors, write_tensors
from ..agents.weights import BEST_WEIGHTS, differences
from ..envs.compiler import Array
from ..envs.errors import InputError
from ..envs.files import PathLike, check_format, read_json, write_json
from ..envs.game import Game
from .settings import TrainSettings

FORMAT, VERSION = "spellrace-run", 1
CHECKPOINT_FORMAT, CHECKPOINT_VERSION = "spellrace-checkpoint", 1
EVALUATIONS_FORMAT, EVALUATIONS_VERSION = "spellrace-evaluations", 1
MAY_CHANGE_ON_RESUME = ("steps", "device")

_LIBRARIES = ("spellrace", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_MAX_JSON_BYTES = 2**20


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.description = self.path / "run.json"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.best = self.path / BEST_WEIGHTS
        self.last = self.path / "last.safetensors"
        self.evaluations = self.path / "evaluations.json"
        self.curve = self.path / "learning_curve.png"
        self.tensorboard = self.path / "tensorboard"

    def check_free(self) -> None:
        """Raise if starting afresh here would overwrite anything."""
        if self.description.exists():
            raise InputError(
                f"{self.path} already holds a run. Carry on with --resume, or choose another --out"
            )
        for file in (self.checkpoint, self.best, self.last, self.evaluations, self.curve):
            if file.exists():
                raise InputError(f"{file} exists and would be overwritten. Choose another --out")

    def stored_settings(self, game: Game) -> dict[str, Any]:
        """The training settings of the run here, which must be one of `game`."""
        stored = read_json(self.description, _MAX_JSON_BYTES)
        check_format(stored, FORMAT, VERSION, self.description)
        if not all(isinstance(stored.get(key), dict) for key in ("settings", "training")):
            raise InputError(f"{self.description}: damaged: 'settings' or 'training' is missing")
        if stored.get("game") != game.name:
            raise InputError(f"{self.path} is a run of {stored.get('game')}, not of {game.name}")
        self.refuse_changes(stored["settings"], game.settings.plain())
        return dict(stored["training"])

    def refuse_changes(self, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
        free = dict.fromkeys(MAY_CHANGE_ON_RESUME)
        if changed := differences({**stored, **free}, {**wanted, **free}):
            raise InputError(f"{self.path} cannot resume with other settings: {'; '.join(changed)}")

    def describe(self, game: Game, settings: TrainSettings) -> None:
        versions = {name: metadata.version(name) for name in _LIBRARIES}
        described = {
            "format": FORMAT,
            "version": VERSION,
            **game.identity(),
            "observation_version": game.version,
            "training": settings.plain(),
            "versions": {"python": platform.python_version(), **versions},
        }
        write_json(self.description, described)

    def write_evaluations(self, history: list[dict[str, Any]]) -> None:
        header = {"format": EVALUATIONS_FORMAT, "version": EVALUATIONS_VERSION}
        write_json(self.evaluations, {**header, "checkpoints": history})

    def write_checkpoint(self, history: list[dict[str, Any]], tensors: Mapping[str, Array]) -> None:
        header = {"history": history}
        write_tensors(self.checkpoint, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, header, tensors)

    def read_checkpoint(self) -> tuple[list[dict[str, Any]], dict[str, Array]]:
        header, tensors = read_tensors(self.checkpoint, CHECKPOINT_FORMAT, CHECKPOINT_VERSION)
        return header["history"], tensors
