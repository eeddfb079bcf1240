"""Which weight files a path names: a file, a run, `RUN@STEPS`, or a folder of seeds."""

import os
import re
from pathlib import Path

from ...common import limits
from ...common.errors import InputError
from ...common.files import PathLike, user_path
from ...common.tensor_files import read_header

BEST_WEIGHTS, LAST_WEIGHTS = "best.safetensors", "last.safetensors"
KEPT = "checkpoints"  # a run's folder of `STEPS.safetensors`

_TAGGED = re.compile(r"(.+)@(\d[\d_]{0,19}|best|last|stages)", re.DOTALL)
_SEED = re.compile(r"seed-\d+")
_MOST_LISTED = 12


def names_weights(path: str) -> bool:
    """Whether anything lies at this path, less its `@` part."""
    expanded = os.path.expanduser(path)  # noqa: PTH111  (these two never raise)
    return bool(path) and os.path.exists(_split_tag(expanded)[0])  # noqa: PTH110


def weight_files(path: PathLike) -> list[Path]:
    """One file, or those of a population."""
    return [file for run in runs_in(path) for file in _files_of_run(run)]


def runs_in(path: PathLike) -> list[Path]:
    """Each seed of a folder of seeds, with the same `@` part; or else the path itself."""
    folder, tag = _split_tag(os.fspath(user_path(path)))
    if not Path(folder).is_dir() or Path(folder, BEST_WEIGHTS).exists():
        return [user_path(path)]
    suffix = f"@{tag}" if tag else ""
    return [Path(f"{seed}{suffix}") for seed in seeds_in(Path(folder))] or [user_path(path)]


def seeds_in(folder: Path) -> list[Path]:
    """Its `seed-N` folders, in order."""
    seeds = [one for one in folder.glob("seed-*") if _SEED.fullmatch(one.name) and one.is_dir()]
    limits.SEEDS.check(f"the seeds in {folder}", len(seeds), lowest=0)
    return sorted(seeds, key=lambda seed: int(seed.name.removeprefix("seed-")))


def kept_checkpoints(run: PathLike) -> dict[int, Path]:
    """By their steps, in order. Anything but a run folder has none."""
    files = user_path(run).glob(f"{KEPT}/*.safetensors")
    return dict(sorted((int(file.stem), file) for file in files if file.stem.isdecimal()))


def run_behind(path: PathLike) -> Path:
    """The path less its `@` part."""
    return Path(_split_tag(os.fspath(user_path(path)))[0])


def origin_of(file: Path) -> dict[str, object]:
    """What a weights file says of how it was made."""
    origin = read_header(file).get("origin")
    return origin if isinstance(origin, dict) else {}


def _split_tag(path: str) -> tuple[str, str]:
    found = _TAGGED.fullmatch(path)
    if found is None or os.path.exists(path) or not os.path.isdir(found[1]):  # noqa: PTH110, PTH112
        return path, ""
    return found[1], found[2]


def _files_of_run(path: Path) -> list[Path]:
    folder, tag = _split_tag(os.fspath(path))
    run = Path(folder)
    if not run.is_dir():
        return [run]
    if tag in ("", "best", "last"):
        file = run / (LAST_WEIGHTS if tag == "last" else BEST_WEIGHTS)
        if not file.exists():
            early = (run / "run.json").exists()
            cause = "it stopped before its first checkpoint: resume it" if early else ""
            raise InputError(
                f"{run}: no {file.name} here, so {cause or 'it is no trained run folder'}"
            )
        return [file]
    if not (kept := kept_checkpoints(run)):
        raise InputError(f"{run} has kept no checkpoints: train with keep_checkpoints=true")
    return (
        _stages(list(kept.values()))
        if tag == "stages"
        else [_at(run, kept, int(tag.replace("_", "")))]
    )


def _at(run: Path, kept: dict[int, Path], wanted: int) -> Path:
    """Training stops only between rollouts, so a checkpoint comes up to one rollout late."""
    steps = next((steps for steps in kept if steps >= wanted), None)
    if steps is not None and steps - wanted < _number(kept[steps], "rollout_steps", 1):
        return kept[steps]
    nearest = sorted(sorted(kept, key=lambda steps: abs(steps - wanted))[:_MOST_LISTED])
    listed = ", ".join(map(str, nearest))
    raise InputError(f"{run} kept no checkpoint at step {wanted}; the nearest are at {listed}")


def _stages(files: list[Path]) -> list[Path]:
    """The first, the last, and the one that scored nearest half way from the worst to the last."""
    if len(files) <= 3:
        return files
    scores = {file: _number(file, "score", 0) for file in files[1:]}  # the first is not scored
    half = (min(scores.values()) + scores[files[-1]]) / 2
    return [files[0], min(files[1:-1], key=lambda file: abs(scores[file] - half)), files[-1]]


def _number(file: Path, name: str, default: float) -> float:
    value = origin_of(file).get(name)
    return value if isinstance(value, int | float) else default
