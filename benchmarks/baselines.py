"""Train the baselines with five seeds each, score them on every task, and write `table.md`.

A run or a measurement that is there already is kept, so the same command resumes.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import recipes
from shipped import among
from spellrace import evaluation

SEEDS = "--seeds 0,1,2,3,4 -o evaluation_games=1024 -o checkpoint_steps=2000000"
SEEDS += " -o keep_checkpoints=false"
AHEAD, BOARDS = "--algorithm lookahead", "--boards varied"
BOTS = ["greedy", "polite", "counter", *["champion"] * 3]
ECCENTRICS = [f"eccentric:seed={8 * group},kinds=8" for group in range(6)]
POPULATION = f"{AHEAD} --draw game -o own_seats=[1,2] -o encoder=alfea-partners-v1 -o streams=2048"
POPULATION += f" {among([*BOTS, *ECCENTRICS])}"
MAGNET = "-o magnet=0.2 -o magnet_rate=0.1 -o proximal=0.5"

TEAM, TEAM_BOARDS, RACE_BOARDS = "alfea_team-v1", "alfea_boards-v1", "spellbook_boards-v1"
STRANGERS = ("alfea_strangers-v1", "alfea_strangers-v2")
RACES = ("wizard_race-v1", "spellbook_open-v1", "spellbook-v1")
TASKS = {
    **dict.fromkeys((TEAM, *STRANGERS, TEAM_BOARDS), "alfea"),
    **{task: task.removesuffix("-v1") for task in RACES},
    RACE_BOARDS: "spellbook_open",
}


class Method(NamedTuple):
    options: str
    tasks: tuple[str, ...]


# A network is left out of a task on boards if its inputs fit only the default board.
METHODS = {
    "ppo": Method("", (TEAM, *STRANGERS, *RACES, RACE_BOARDS)),
    "encoder": Method("-o encoder=true", (TEAM, *STRANGERS, TEAM_BOARDS, *RACES)),
    "look-ahead": Method(AHEAD, (TEAM, *STRANGERS, TEAM_BOARDS, *RACES)),
    "population": Method(POPULATION, (TEAM, *STRANGERS)),
    "population-memory": Method(f"{POPULATION} --memory 32", (TEAM, *STRANGERS)),
    "boards": Method(BOARDS, (TEAM_BOARDS, RACE_BOARDS)),
    "boards-look-ahead": Method(f"{BOARDS} {AHEAD}", (TEAM_BOARDS,)),
    "mirror-descent": Method(MAGNET, ("spellbook-v1",)),
}
SHIPPED = {
    "champion": (TEAM, *STRANGERS, *RACES),
    "champion-v2": (TEAM, *STRANGERS, TEAM_BOARDS, *RACES[1:]),
    "teammate": (TEAM, *STRANGERS),
    "teammate-v2": (TEAM, *STRANGERS),
    "generalist": (TEAM, TEAM_BOARDS, RACE_BOARDS),
}


def table(arguments: argparse.Namespace) -> None:
    scores = {task: _scores(task, arguments.workers) for task in TASKS}
    rows = [["method", *(f"`{task}`" for task in TASKS)], ["---"] * (1 + len(TASKS))]
    for name in (*METHODS, *SHIPPED):
        label = f"`{name}`, past the budget" if name in SHIPPED else name
        rows.append([label, *(_shown(by_name.get(name)) for by_name in scores.values())])
    Path("table.md").write_text(text := "".join(f"| {' | '.join(row)} |\n" for row in rows))
    print(text)


def _scores(task: str, workers: int) -> dict[str, Any]:
    game, entered = TASKS[task], {}
    for name, method in METHODS.items():
        if task in method.tasks:
            entered[name] = f"{game}/{name}"
            options = f"{method.options} {SEEDS} --workers {workers}"
            recipes.train(game, entered[name], options, as_shipped=False)
    entered |= {name: name for name, tasks in SHIPPED.items() if task in tasks}
    result = evaluation.benchmark(task, entered, out=task, workers=workers)
    for row in result.methods:
        if row["method"] in METHODS and (row["cautions"] or not row["standard"]):
            raise SystemExit(f"{row['method']} has no standard score:\n{result.table()}")
    return {name: row["score"] for name, row in zip(entered, result.methods, strict=True)}


def _shown(score: dict[str, float] | None) -> str:
    if score is None:
        return ""
    margin = max(score["high"] - score["value"], score["value"] - score["low"])
    digits = 3 if margin >= 0.002 else 4 if margin >= 0.0001 else 5
    return f"{score['value']:.{digits}f}" + (f" ± {margin:.{digits}f}" if margin else "")


if __name__ == "__main__":
    recipes.main(__doc__, table)
