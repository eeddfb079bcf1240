"""Train the baselines with five seeds each, score them, and publish each row as it comes.

Rows go to `published/TASK.json` under `--out`, or with `--install` into the package.
A run or a measurement that is there already is kept, so the same command resumes.
"""

import argparse
import shlex
from collections.abc import Iterator
from typing import NamedTuple

import recipes
from series import ANTICIPATOR, IN_SERIES
from shipped import among
from spellrace import evaluation

SEEDS = range(5)
ALL_SEEDS = f"--seeds {','.join(map(str, SEEDS))}"
AHEAD, BOARDS = "--algorithm lookahead", "--boards varied"
BOTS = ["greedy", "polite", "counter", *["champion"] * 3]
ECCENTRICS = [f"eccentric:seed={8 * group},kinds=8" for group in range(6)]
POPULATION = f"{AHEAD} --draw game -o own_seats=[1,2] -o encoder=alfea-partners-v1 -o streams=2048"
POPULATION += f" {among([*BOTS, *ECCENTRICS])}"
MAGNET = "-o magnet=0.2 -o magnet_rate=0.1 -o proximal=0.5"
DRAWN = f"--steps 8000000 {among(['eccentrics', 'eccentrics:seed=2048,follows=champion'])}"
GENERATED = "--steps 4000000 --population 4 -o population_steps=1000000 --population-method"
PLAIN = "-o encoder=alfea-partners-v1"

TEAM, TEAM_BOARDS, RACE_BOARDS = "alfea_team-v1", "alfea_boards-v1", "spellbook_boards-v1"
SERIES, TABLE = "alfea_series-v1", "spellbook_table-v1"
PUZZLES = "spellbook_puzzles-v1"
STRANGERS = ("alfea_strangers-v1", "alfea_strangers-v2")
RACES = ("wizard_race-v1", "spellbook_open-v1", "spellbook-v1")
TASKS = {
    **dict.fromkeys((TEAM, *STRANGERS, SERIES, TEAM_BOARDS), "alfea"),
    **{task: task.removesuffix("-v1") for task in RACES},
    RACE_BOARDS: "spellbook_open",
    TABLE: "spellbook",
    PUZZLES: "spellbook_open",
}


class Method(NamedTuple):
    options: str
    tasks: tuple[str, ...]
    checkpoint: str = ""  # by default a run's best


def usual(options: str, tasks: tuple[str, ...]) -> Method:
    shared = f"{ALL_SEEDS} -o evaluation_games=1024 -o checkpoint_steps=500000"
    return Method(f"{options} {shared}", tasks)


def in_series(options: str) -> Method:
    shared = f"{ALL_SEEDS} {IN_SERIES} -o own_seats=[1,2] -o evaluation_games=256"
    return Method(f"{shared} -o checkpoint_steps=1000000 {options}", (SERIES,), "@last")


# A network is left out of a task on boards if its inputs fit only the default board.
METHODS = {
    "ppo": usual("", (TEAM, *STRANGERS, *RACES, RACE_BOARDS)),
    "encoder": usual("-o encoder=true", (TEAM, *STRANGERS, TEAM_BOARDS, *RACES)),
    "look-ahead": usual(AHEAD, (TEAM, *STRANGERS, TEAM_BOARDS, *RACES)),
    "population": usual(POPULATION, (TEAM, *STRANGERS)),
    "population-memory": usual(f"{POPULATION} --memory 32", (TEAM, *STRANGERS)),
    "boards": usual(BOARDS, (TEAM_BOARDS, RACE_BOARDS)),
    "boards-look-ahead": usual(f"{BOARDS} {AHEAD}", (TEAM_BOARDS, RACE_BOARDS)),
    "tables": usual("--boards tables", (TABLE,)),
    "tables-look-ahead": usual(f"--boards tables {AHEAD}", (TABLE,)),
    "mirror-descent": usual(MAGNET, ("spellbook-v1",)),
    "no-memory": in_series(f"{DRAWN} {PLAIN}"),
    "gru": in_series(f"{DRAWN} {PLAIN} --memory 48 -o rollout=16"),
    "anticipator": in_series(f"{DRAWN} {ANTICIPATOR.format(widths='')} -o learning_rate=0.003"),
    **{name: in_series(f"{GENERATED} {name} {PLAIN}") for name in ("fcp", "mep", "comedi")},
}
SHIPPED = {
    "champion": (TEAM, *STRANGERS, *RACES, PUZZLES),
    "champion-v2": (TEAM, *STRANGERS, TEAM_BOARDS, *RACES[1:]),
    "teammate": (TEAM, *STRANGERS),
    "teammate-v2": (TEAM, *STRANGERS, SERIES),
    "teammate-v3": (SERIES,),
    "generalist": (TEAM, TEAM_BOARDS, RACE_BOARDS, PUZZLES),
    "generalist-v2": (TABLE, "spellbook-v1", RACE_BOARDS, PUZZLES),
    "tactician": (TABLE, RACE_BOARDS, PUZZLES),
    "greedy": (RACE_BOARDS, PUZZLES),
    "random": (PUZZLES,),
}


def publish(arguments: argparse.Namespace) -> None:
    """Train what is missing, and publish each row as soon as it is scored."""
    for task, name in _rows(arguments):
        if name in METHODS:
            options = f"{METHODS[name].options} --workers {arguments.workers}"
            recipes.train(TASKS[task], _run(task, name), options, as_shipped=False)
        _publish_row(task, name, arguments)


def score(arguments: argparse.Namespace) -> None:
    """The same for runs that are there already, which are only read."""
    for task, name in _rows(arguments):
        _publish_row(task, name, arguments)


def _rows(arguments: argparse.Namespace) -> Iterator[tuple[str, str]]:
    """Method by method, so that its rows come as soon as it is trained."""
    for name in arguments.methods:
        tasks = METHODS[name].tasks if name in METHODS else SHIPPED[name]
        yield from ((task, name) for task in arguments.tasks if task in tasks)


def _run(task: str, name: str) -> str:
    return f"{TASKS[task]}/{name}"


def _publish_row(task: str, name: str, arguments: argparse.Namespace) -> None:
    entry, commands = name, []
    if method := METHODS.get(name):
        entry = f"{name}={_run(task, name)}{method.checkpoint}"
        commands += [
            ["train", TASKS[task], "--out", _run(task, name), *shlex.split(method.options)]
        ]
    commands += [["benchmark", task, entry, "--out", task]]
    result = evaluation.benchmark(task, entry, out=task, workers=arguments.workers)
    (row,) = result.methods
    if method and (row["cautions"] or not row["standard"] or len(row["seeds"]) != len(SEEDS)):
        raise SystemExit(f"{name} has no standard score over {len(SEEDS)} seeds:\n{result.table()}")
    command = " && ".join(shlex.join(["spellrace", *words]) for words in commands)
    file = result.publish({name: command}, None if arguments.install else "published")
    print(f"{name} scores {row['score']['value']:.4f} on {task}, and is in {file}.", flush=True)


if __name__ == "__main__":
    recipes.main(__doc__, publish, score, tasks=TASKS, methods=[*METHODS, *SHIPPED])
