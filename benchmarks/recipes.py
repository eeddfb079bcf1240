"""What the scripts that train shipped networks share."""

import argparse
import contextlib
import json
import shlex
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from spellrace.cli.main import app
from spellrace.common.workers.jobs import usable_cores

LOOKAHEAD = "--algorithm lookahead -o streams=2048 -o batch_size=4096 -o evaluation_games=200"


def tuning_of(game: str) -> Path:
    return Path(__file__).with_name("alfea.toml" if game == "alfea" else "race.toml")


def train(game: str, run: str, options: str, as_shipped: bool = True) -> str:
    """Start or resume a run, and return the spec of its last weights."""
    arguments = ["train", game, "--out", run, "--resume", *shlex.split(options)]
    if as_shipped and "lookahead" in arguments:
        arguments.append(f"--config={tuning_of(game)}")
    if status := app(arguments, standalone_mode=False):  # as after Ctrl-C
        raise SystemExit(status)
    return f"{run}@last"


def write_json(file: Path, content: dict[str, Any]) -> None:
    file.write_text(json.dumps(content, indent=1) + "\n")


def main(
    summary: str | None, *stages: Callable[[argparse.Namespace], None], **subsets: Collection[str]
) -> None:
    """Stages work inside `--out`, so that the weights name no machine's folders.

    Each of `subsets` becomes a flag that takes some of its names, and by default has them all.
    """
    by_name = {stage.__name__: stage for stage in stages}
    parser = argparse.ArgumentParser(description=summary)
    parser.add_argument("stages", nargs="+", choices=by_name)
    parser.add_argument("--out", type=Path, default=Path("runs/shipped"))
    parser.add_argument("--workers", type=int, default=usable_cores())
    parser.add_argument("--install", action="store_true", help="write into the package")
    for flag, names in subsets.items():
        parser.add_argument(f"--{flag}", nargs="+", choices=names, default=list(names))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(arguments.out):
        for stage in arguments.stages:
            by_name[stage](arguments)
