"""Train a response to each stranger by looking ahead, until twice the steps gain next to nothing.

Each round doubles the steps of the responses that still gain, and writes them as they come, so the
same command resumes.
"""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
import recipes
from shipped import AMONG_PARTNERS, CELLS, FROM_SCRATCH, among, team_wins
from spellrace import agents
from spellrace.agents.alfea import strangers
from spellrace.agents.networks.weights import stated_origin
from spellrace.common.workers.jobs import run_jobs
from spellrace.envs.engine.randomness import derive_seed

FIRST_STEPS, LEAST_GAIN, GAMES = 2_000_000, 0.02, 96_000
BASE = f"{AMONG_PARTNERS} --steps 48000000 {FROM_SCRATCH}"
STAGE = f"{recipes.LOOKAHEAD} -o learning_rate=0.0015 -o entropy=0.01"
HEADER = {"format": "spellrace-anchors", "version": 2, "games": GAMES}

Cell, Anchor = tuple[str, int], dict[str, Any]  # a stranger and a number of seats, and its figures
UNTRAINED: Anchor = {"stages": []}


def base(arguments: argparse.Namespace) -> None:
    """One network learns among all the strangers, so that each response has less left to learn."""
    every = among([f"stranger:name={name}" for name in strangers.STRANGERS])
    recipes.train("alfea", "among-strangers", f"{BASE} {every}")


def responses(arguments: argparse.Namespace) -> None:
    root = strangers.FOLDER if arguments.install else Path()
    file = root / strangers.anchors_file(2).name
    (folder := root / strangers.response_file("", 1, 2).parent.name).mkdir(exist_ok=True)
    found = json.loads(file.read_text())["strangers"] if file.exists() else {}
    for done in itertools.count():
        anchors = {cell: found.get(cell[0], {}).get(str(cell[1]), UNTRAINED) for cell in CELLS}
        if not (gaining := {cell: one for cell, one in anchors.items() if not _has_settled(one)}):
            return
        jobs = [(cell, one) for cell, one in gaining.items() if len(one["stages"]) == done]
        for ((name, seats), _), (anchor, better) in run_jobs(_next_stage, jobs, arguments.workers):
            if better:
                weights = folder / strangers.response_file(name, seats, 2).name
                agents.save_weights(weights, *better)
            found.setdefault(name, {})[str(seats)] = anchor
            recipes.write_json(file, HEADER | {"strangers": found})


def _has_settled(anchor: Anchor) -> bool:
    return bool(anchor["stages"]) and anchor["stages"][-1].get("gain", 1) < LEAST_GAIN


def _next_stage(job: tuple[Cell, Anchor]) -> tuple[Anchor, tuple[Any, dict[str, Any]] | None]:
    """One more stage. Returns the new anchor, and the weights if they are the best so far."""
    cell, anchor = job
    name, seats = cell
    stages, chance = anchor["stages"], anchor.get("random") or _team_wins("random", cell, "anchors")
    done = stages[-1]["steps"] if stages else 0
    start = f"responses/{name}-{seats}/{done}@last" if stages else "among-strangers@last"
    more = done or FIRST_STEPS
    options = f"--steps {more} -o checkpoint_steps={more} --seed {len(stages)} {STAGE}"
    options += f" --partners stranger:name={name} -o own_seats={seats} -o start_from={start}"
    run = f"responses/{name}-{seats}/{done + more}"
    trained = agents.load(recipes.train("alfea", run, options), "alfea")
    stage = {"steps": done + more, "wins": _team_wins(compact := _compact(trained), cell, "stages")}
    if stages:
        stage["gain"] = round((stage["wins"] - stages[-1]["wins"]) / (stage["wins"] - chance), 4)
    is_best = all(stage["wins"] > earlier["wins"] for earlier in stages)
    best = _team_wins(compact, cell, "anchors") if is_best else anchor["best"]
    stages = [*stages, stage | {"command": f"spellrace train alfea --out {run} {options}"}]
    weights = (compact, stated_origin(trained)) if is_best else None
    return {"random": chance, "best": best, "stages": stages}, weights


def _compact(network: Any) -> Any:
    """With no critic and eight binary digits a weight, it takes under half the room in a wheel."""

    def rounded(values: np.ndarray) -> np.ndarray:
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.rint(fraction * 256) / 256, exponent)

    layers = [agents.Layer(*map(rounded, layer)) for layer in network.layers]
    return agents.Network(network.game, layers, encoded=network.encoder.name)


def _team_wins(agent: Any, cell: Cell, purpose: str) -> float:
    """The stages are compared on one set of games, and the anchors are measured on another."""
    return team_wins(agent, *cell, GAMES, derive_seed("responses", purpose))


if __name__ == "__main__":
    recipes.main(__doc__, base, responses)
