"""Train Alfea's shipped networks again: the strangers, version 1's responses, the teammates.

The strangers and their anchors are frozen in `alfea_strangers-v1`, so this writes to a folder of
its own. `--install` then copies the results into the package, for a new version of the task.
"""

import argparse
import itertools
import shutil
from pathlib import Path
from typing import Any

import recipes
from spellrace import envs
from spellrace.agents.alfea import strangers
from spellrace.agents.specs import parse_agent
from spellrace.common.workers.jobs import run_jobs
from spellrace.evaluation.benchmarking.among import results_among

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
YOUNG_PRACTICE = ("practice@300000:sample=true", "practice@900000")
AMONG_PARTNERS = (
    "--algorithm lookahead --draw game -o own_seats=[1,2] -o streams=4096 -o batch_size=4096 "
    "-o checkpoint_steps=8000000 -o evaluation_games=100"
)
FROM_SCRATCH = (
    "-o encoder=alfea-partners-v1 -o hidden=[160,160] -o critic=[96,96] -o learning_rate=0.002"
)
TEAMMATE_V2 = (
    "--steps 32000000 -o start_from=apprenticeship@last --memory 48 -o rollout=12 "
    "-o learning_rate=0.001"
)


def response_options(name: str, seats: int) -> str:
    start = "teammate" if (name, seats) in FROM_TEAMMATE else "champion"
    co_players = f"--partners stranger:name={name} -o own_seats={seats}"
    return f"{co_players} -o start_from={start} {STARTS[start]} {FINE_TUNING}"


def train(job: tuple[str, str, Path | None]) -> None:
    run, options, target = job
    recipes.train("alfea", run, options)
    if target:
        shutil.copy(Path(run, "last.safetensors"), target)


def train_all(jobs: list[tuple[str, str, Any]], arguments: argparse.Namespace) -> None:
    jobs = [(run, options, target if arguments.install else None) for run, options, target in jobs]
    list(run_jobs(train, jobs, arguments.workers))


def networks(arguments: argparse.Namespace) -> None:
    trained = {name: one.training for name, one in strangers.STRANGERS.items() if one.training}
    jobs = [(n, options, strangers.network_file(n)) for n, options in trained.items()]
    train_all(jobs, arguments)


def responses(arguments: argparse.Namespace) -> None:
    jobs = [
        (
            f"{name}-{seats}",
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
            f"practice/seed-{seed}",
            f"{options} --seed {seed} -o likes={{{likes}}}",
            None,
        )
        for seed, likes in enumerate(PRACTICE, start=1)
    ]
    train_all(jobs, arguments)


def usual_partners() -> list[str]:
    """After `practice`."""
    networks = [f"practice/seed-{seed}@last" for seed in range(1, len(PRACTICE) + 1)]
    return ["random", "greedy", "polite", "counter", *["champion"] * 3, *networks]


def among(partners: list[str]) -> str:
    return " ".join(f"--partners {partner}" for partner in partners)


def teammate(arguments: argparse.Namespace) -> None:
    partners = [*usual_partners(), *usual_partners()[-len(PRACTICE) :], *YOUNG_PRACTICE]
    partners += [f"quirky:seed={seed}" for seed in range(20)]
    train_all([("teammate", f"{TEAMMATE} {among(partners)}", strangers.TEAMMATE)], arguments)


def varied_partners(first: int) -> list[str]:
    """Each stage meets other eccentrics, so that it cannot learn them by heart."""
    eccentrics = [f"eccentric:seed={first + 8 * group},kinds=8" for group in range(16)]
    quirky = [f"quirky:seed={first + seed}" for seed in range(4)]
    return [*usual_partners(), *YOUNG_PRACTICE, *quirky, *eccentrics]


def apprenticeship(arguments: argparse.Namespace) -> None:
    """What `teammate-v2` starts from. It has no memory."""
    options = f"{AMONG_PARTNERS} --steps 16000000 {FROM_SCRATCH} {among(varied_partners(0))}"
    recipes.train("alfea", "apprenticeship", options)


def teammate_v2(arguments: argparse.Namespace) -> None:
    options = f"{AMONG_PARTNERS} {TEAMMATE_V2} {among(varied_partners(1000))}"
    train_all([("teammate-v2", options, strangers.TEAMMATE_V2)], arguments)


def team_wins(agent: Any, name: str, seats: int, games: int, seed: int = ANCHOR_SEED) -> float:
    game = envs.load("alfea")
    pair = (parse_agent(one).labelled(game) for one in (agent, f"stranger:name={name}"))
    return round(results_among(game, *pair, seats, games, seed)["wins"].value, 4)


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
    file = strangers.anchors_file(1) if arguments.install else Path("anchors.json")
    recipes.write_json(file, header | {"strangers": found})


if __name__ == "__main__":
    recipes.main(
        __doc__, networks, practice, teammate, responses, anchors, apprenticeship, teammate_v2
    )
