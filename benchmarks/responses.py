"""Train a response to each stranger by looking ahead, until twice the steps gain next to nothing.

It needs `shipped.py practice apprenticeship` first, in the same folder. It writes each response
and its anchors as it finishes, and skips those that are there.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import recipes
from shipped import AMONG_PARTNERS, CELLS, among, team_wins
from spellrace import agents
from spellrace.agents.alfea import strangers
from spellrace.agents.networks.weights import stated_origin
from spellrace.common.workers.jobs import run_jobs
from spellrace.envs.engine.randomness import derive_seed

FIRST_STEPS, LEAST_GAIN, GAMES = 2_000_000, 0.02, 96_000
BASE = "--steps 16000000 -o start_from=apprenticeship@last -o learning_rate=0.001"
STAGE = f"{recipes.LOOKAHEAD} -o learning_rate=0.0006"
HEADER = {"format": "spellrace-anchors", "version": 2, "games": GAMES}


def base(arguments: argparse.Namespace) -> None:
    """One network learns among all the strangers, so that each response has less left to learn."""
    every = among([f"stranger:name={name}" for name in strangers.STRANGERS])
    recipes.train("alfea", "among-strangers", f"{AMONG_PARTNERS} {BASE} {every}")


def responses(arguments: argparse.Namespace) -> None:
    file = (strangers.FOLDER if arguments.install else Path()) / "anchors-v2.json"
    (folder := file.with_name("responses-v2")).mkdir(exist_ok=True)
    found = json.loads(file.read_text())["strangers"] if file.exists() else {}
    cells = [(name, seats) for name, seats in CELLS if str(seats) not in found.get(name, {})]
    for (name, seats), (network, origin, anchor) in run_jobs(_respond, cells, arguments.workers):
        agents.save_weights(folder / strangers.response_file(name, seats).name, network, origin)
        found.setdefault(name, {})[str(seats)] = anchor
        recipes.write_json(file, HEADER | {"strangers": found})


def _respond(cell: tuple[str, int]) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """Each stage starts from the last, and doubles the steps that were taken with this stranger."""
    (name, seats), start, steps, stages = cell, "among-strangers@last", 0, list[dict[str, Any]]()
    chance = _team_wins("random", cell, "anchors")
    while not stages or stages[-1].get("gain", 1) >= LEAST_GAIN:
        more = steps or FIRST_STEPS
        options = f"--steps {more} -o checkpoint_steps={more} --seed {len(stages)} {STAGE}"
        options += f" --partners stranger:name={name} -o own_seats={seats} -o start_from={start}"
        steps += more
        start = recipes.train("alfea", run := f"responses/{name}-{seats}/{steps}", options)
        trained = agents.load(start, "alfea")
        wins = _team_wins(compact := _compact(trained), cell, "stages")
        if all(wins > earlier["wins"] for earlier in stages):
            best, origin = compact, stated_origin(trained)
        stage = {"steps": steps, "wins": wins}
        if stages:
            stage["gain"] = round((wins - stages[-1]["wins"]) / (wins - chance), 4)
        stages.append(stage | {"command": f"spellrace train alfea --out {run} {options}"})
    anchor = {"random": chance, "best": _team_wins(best, cell, "anchors"), "stages": stages}
    return best, origin, anchor


def _compact(network: Any) -> Any:
    """With no critic and eight binary digits a weight, it takes under half the room in a wheel."""

    def rounded(values: np.ndarray) -> np.ndarray:
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.rint(fraction * 256) / 256, exponent)

    layers = [agents.Layer(*map(rounded, layer)) for layer in network.layers]
    return agents.Network(network.game, layers, encoded=network.encoder.name)


def _team_wins(agent: Any, cell: tuple[str, int], purpose: str) -> float:
    """The stages are compared on one set of games, and the anchors are measured on another."""
    return team_wins(agent, *cell, GAMES, derive_seed("responses", purpose))


if __name__ == "__main__":
    recipes.main(__doc__, base, responses)
