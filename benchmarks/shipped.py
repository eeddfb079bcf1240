"""Train Alfea's shipped networks again: the strangers, the responses to them, and `teammate`.

The strangers and their anchors are frozen in `alfea_strangers-v1`, so this writes to a folder of
its own. `--install` then copies the results into the package, for a new version of the task.
"""

import argparse
import contextlib
import itertools
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spellrace import agents, envs
from spellrace.agents.alfea import strangers
from spellrace.agents.specs import Entrant
from spellrace.common.workers.jobs import usable_cores
from spellrace.evaluation.benchmarking.among import wins_among

ANCHOR_GAMES, ANCHOR_SEED, CROSS_GAMES = 48_000, 20_000, 6_000
FINE_TUNING = (
    "-o optimiser=muon -o critic=[64,64] -o streams=2048 -o batch_size=4096 -o epochs=1 "
    "-o gae_lambda=0.3"
)
STARTS = {
    "champion": "--steps 3000000 -o checkpoint_steps=3000000 "
    "-o learning_rate=0.001 -o entropy=0.03",
    "teammate": "--steps 2000000 -o checkpoint_steps=2000000 "
    "-o learning_rate=0.0005 -o entropy=0.01",
}
# In these cells `teammate` did as well as the response that began as `champion`.
FROM_TEAMMATE = {
    ("apprentice", 1),
    *((name, 2) for name in ("deputy", "jealous", "novice", "hoarder", "modest", "territorial")),
}
TEAMMATE = (
    "--steps 44000000 --memory 32 --draw game -o own_seats=[1,1,2] -o start_from=champion "
    "-o optimiser=muon -o critic=[64,64] -o streams=4096 -o batch_size=8192 -o epochs=1 "
    "-o learning_rate=0.001 -o gae_lambda=0.3 -o entropy=0.02 -o checkpoint_steps=11000000 "
    "-o evaluation_games=100"
)
CELLS = list(itertools.product(strangers.STRANGERS, (1, 2)))
# What `teammate` practises with, beside the bots. None of these is a stranger.
PRACTICE = ("", "", "green=0.05", "violet=-0.07", "yellow=0.04,blue=-0.04", "orange=-0.05,red=0.03")


def response_options(name: str, seats: int) -> str:
    start = "teammate" if (name, seats) in FROM_TEAMMATE else "champion"
    co_players = f"--partners stranger:name={name} -o own_seats={seats}"
    return f"{co_players} -o start_from={start} {STARTS[start]} {FINE_TUNING}"


def train(folder: Path, options: str, target: Path | None) -> None:
    command = [sys.executable, "-m", "spellrace", "train", "alfea", "--out", folder, "--resume"]
    subprocess.run([*command, *options.split()], check=True)
    if target:
        shutil.copy(folder / "last.safetensors", target)


def train_all(jobs: list[tuple[Path, str, Path]], arguments: argparse.Namespace) -> None:
    with ThreadPoolExecutor(arguments.workers) as pool:
        list(pool.map(lambda job: train(*job[:2], arguments.install and job[2]), jobs))


def networks(arguments: argparse.Namespace) -> None:
    trained = {name: one.training for name, one in strangers.STRANGERS.items() if one.training}
    jobs = [
        (arguments.out / n, options, strangers.network_file(n)) for n, options in trained.items()
    ]
    train_all(jobs, arguments)


def responses(arguments: argparse.Namespace) -> None:
    jobs = [
        (
            arguments.out / f"{name}-{seats}",
            response_options(name, seats),
            strangers.response_file(name, seats),
        )
        for name, seats in CELLS
    ]
    train_all(jobs, arguments)


def practice(arguments: argparse.Namespace) -> None:
    options = "--steps 3000000 -o hidden=[64,64] -o evaluation_games=512"
    jobs = [
        (
            arguments.out / f"practice/seed-{seed}",
            f"{options} --seed {seed} -o likes={{{likes}}}",
            None,
        )
        for seed, likes in enumerate(PRACTICE, start=1)
    ]
    train_all(jobs, arguments)


def teammate(arguments: argparse.Namespace) -> None:
    """After `practice`. Its paths are relative, so that the weights name no machine's folders."""
    networks = [f"practice/seed-{seed}@last" for seed in range(1, len(PRACTICE) + 1)]
    partners = ["random", "greedy", "polite", "counter", *["champion"] * 3, *networks * 2]
    partners += ["practice@300000:sample=true", "practice@900000"]
    partners += [f"quirky:seed={seed}" for seed in range(20)]
    options = " ".join([TEAMMATE, *(f"--partners {partner}" for partner in partners)])
    with contextlib.chdir(arguments.out):
        train(Path("teammate"), options, arguments.install and strangers.TEAMMATE)


def team_wins(agent: str, name: str, seats: int, games: int) -> float:
    game = envs.load("alfea")
    pair = (Entrant(spec, agents.load(spec, game)) for spec in (agent, f"stranger:name={name}"))
    return round(wins_among(game, *pair, seats, games, ANCHOR_SEED).value, 4)


def anchors(arguments: argparse.Namespace) -> None:
    """Measure the installed responses, on games that neither training nor the task plays."""
    found: dict[str, dict[str, dict[str, object]]] = {name: {} for name in strangers.STRANGERS}
    for name, seats in CELLS:
        found[name][str(seats)] = {
            "random": team_wins("random", name, seats, ANCHOR_GAMES),
            "best": team_wins(f"response:to={name},seats={seats}", name, seats, ANCHOR_GAMES),
            "command": f"spellrace train alfea --out RUN {response_options(name, seats)}",
        }
    for name in strangers.STRANGERS:
        found[name]["1"]["other_responses"] = {
            other: team_wins(f"response:to={other}", name, 1, CROSS_GAMES)
            for other in strangers.STRANGERS
            if other != name
        }
    header = {"format": "spellrace-anchors", "version": 1, "games": ANCHOR_GAMES}
    header |= {"other_games": CROSS_GAMES, "seed": ANCHOR_SEED}
    file = strangers.ANCHORS if arguments.install else arguments.out / "anchors.json"
    file.write_text(json.dumps(header | {"strangers": found}, indent=1) + "\n")


def main() -> None:
    every = networks, practice, teammate, responses, anchors
    stages = {stage.__name__: stage for stage in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="+", choices=stages)
    parser.add_argument("--out", type=Path, default=Path("runs/shipped"))
    parser.add_argument("--workers", type=int, default=usable_cores())
    parser.add_argument("--install", action="store_true")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for stage in arguments.stages:
        stages[stage](arguments)


if __name__ == "__main__":
    main()
