"""Pin a release: `python pin.py CHECKOUT FOLDER`, with that checkout as the `spellrace` imported.

What it writes is never edited afterwards. test_promises.py holds all later code to each folder.
"""

import contextlib
import io
import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import offered
import seeded
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main
from spellrace.envs.board_files import board_file

RUN = {"streams": 48, "rollout": 8, "hidden": [8], "evaluation_games": 12, "checkpoint_steps": 384}
RUNS = {
    "finished_run": ("wizard_race", {"steps": 384, "others": "greedy"}, None),
    "unfinished_run": ("spellbook", {"steps": 1536, "mode": "pool", "pool_size": 2}, 2),
    "unfinished_team_run": ("alfea_mini", {"steps": 1152}, 1),
    "unfinished_memory_run": ("alfea_mini", {"steps": 1152, "memory": 4}, 2),
    "unfinished_run_among_others": (
        "alfea_mini",
        {"steps": 1152, "others": ["unfinished_team_run", "own_agents:Dicey:share=0.5", "polite"]},
        1,
    ),
    "unfinished_population_run": (
        "alfea_mini",
        {"steps": 1152, "population": 1, "population_steps": 384},
        2,
    ),
}
TASKS = {
    "alfea_team-v1": "polite",
    "alfea_strangers-v1": "greedy",
    "wizard_race-v1": "greedy",
    "spellbook_open-v1": "greedy",
    "spellbook-v1": "tactician",
}
SAVED_SEATS = ["Ann", "greedy", "Bo=human", "pal=polite"]
SHORT_RACE = {"tiles": 16, "events": seeded.OWN_EVENTS}
TOURNAMENTS = {
    "finished_tournament": ("wizard_race", SHORT_RACE, ["greedy", "random"], 40, True, None),
    "finished_team_tournament": ("alfea", {"players": 3}, ["polite", "random"], 24, False, None),
    "unfinished_tournament": (
        "spellbook",
        SHORT_RACE,
        ["greedy", "mine=own_agents:Dicey:share=0.5", "random"],
        120,
        False,
        4,
    ),
    "unfinished_team_tournament": ("alfea_mini", {}, ["greedy", "random"], 80, False, 3),
}


@contextlib.contextmanager
def interrupted(suffix, after):
    """Press Ctrl-C once that many files ending in `suffix` are in place. None never does."""
    replace, done = Path.replace, []

    def counting(scratch, target):
        replace(scratch, target)
        if str(target).endswith(suffix):
            done.append(target)
            if len(done) == after:
                raise KeyboardInterrupt

    with mock.patch.object(Path, "replace", counting), contextlib.suppress(KeyboardInterrupt):
        yield


def write_stored_files():
    """Returns what each of them should give."""
    game = envs.load("spellbook", players=3, **SHORT_RACE)
    Path("board.toml").write_text(board_file(game))
    Path("training.toml").write_text(
        'format = "spellrace-training"\nversion = 1\nepochs = 3\nhidden = [8]\nothers = "greedy"\n'
    )
    expected = {"board": game.identity(), "tournaments": {}, "runs": {}}
    for folder, (name, settings, stop) in RUNS.items():
        with interrupted("learning_curve.png", stop):
            training.train(name, folder, **RUN | settings)
        layers = agents.load(folder, name).layers
        expected["runs"][folder] = seeded.digest(part for layer in layers for part in layer)
    for folder, (name, settings, named, games, remove_luck, stop) in TOURNAMENTS.items():
        call = envs.load(name, **settings), named, games, 7
        expected["tournaments"][folder] = {
            "agents": named,
            "summary": evaluation.tournament(*call, remove_luck=remove_luck).summary,
        }
        with interrupted(".parquet", stop):
            evaluation.tournament(*call, remove_luck=remove_luck, out=folder)
    replay = evaluation.stored_replay("finished_team_tournament", 5)
    replay.save("replay.json")
    expected["replay"] = {"view": replay.state().view(), "returns": replay.state().returns()}
    with mock.patch.dict(os.environ, SPELLRACE_CACHE="cache"):
        expected["solution"] = agents.solve("wizard_race", **SHORT_RACE).first_player_wins
    return expected


def write_weights():
    game, rng = envs.load("alfea_mini"), np.random.default_rng(0)
    size, layers = game.observation_size, agents.load("unfinished_team_run", game).layers
    normaliser = agents.Normaliser(rng.random(size), 0.5 + rng.random(size), np.full(size, 1.0))
    agents.save_weights(
        "normalised.safetensors", agents.Network(game, layers, "tanh", normaliser=normaliser)
    )
    names = ["normalised.safetensors", "unfinished_memory_run", "unfinished_memory_run@384"]
    return {name: seeded.first_probabilities(name, game).tolist() for name in names}


def write_study():
    """A folder of seeds, and its benchmark. Each is stopped half way."""
    with interrupted("learning_curve.png", 3):
        training.train_seeds("alfea", "seeds", [0, 1], steps=768, workers=1, **RUN)
    methods, options = ["mine=seeds", "polite"], {"games": 64}
    with interrupted(".json", 7):
        evaluation.benchmark("alfea_team-v1", methods, out="unfinished_benchmark", **options)
    whole = evaluation.benchmark("alfea_team-v1", methods, out="finished_benchmark", **options)
    return {"agents": methods, "summary": whole.summary}


def write_saved_game():
    with (
        mock.patch("sys.stdin", io.StringIO("1\n" * 5)),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        main(["play", "alfea", *SAVED_SEATS, "--seed=3", "--save=saved_game.json"])
    saved = envs.Replay.load("saved_game.json")
    return {"names": list(saved.cast.names), "moves": len(saved.moves), "people": ["Ann", "Bo"]}


def write_results():
    evaluation.record("alfea_mini", ["greedy", "random"], 12, 5, out="recording.npz")
    evaluation.balance("wizard_race", "greedy", 200, 6, out="balance", **SHORT_RACE)
    return {
        task: {"agent": agent, "summary": evaluation.benchmark(task, agent).summary}
        for task, agent in TASKS.items()
    }


def tidy():
    """Pages and pictures are written, never read. TensorBoard names files after the machine."""
    for pattern in ("*.lock", "report.html", "picture.png", "learning_curve.png"):
        for file in list(Path().rglob(pattern)):
            file.unlink()
    for folder in list(Path().rglob("tensorboard")):
        shutil.rmtree(folder)


def write(name, entries):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    checkout, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    assert Path(envs.__file__).is_relative_to(checkout), "another spellrace was imported"
    sys.path.append(str(checkout / "tests"))
    folder.mkdir()
    os.chdir(folder)
    expected = write_stored_files() | {"weights": write_weights(), "study": write_study()}
    write("expected.json", expected | {"saved_game": write_saved_game(), "tasks": write_results()})
    tidy()
    write("digests.json", {name: seeded.digest(case()) for name, case in seeded.cases().items()})
    Path("modules.txt").write_text("\n".join(offered.modules(checkout)) + "\n")
    names = offered.names(checkout)
    write("names.json", {name: offered.described(offered.resolve(name)) for name in names})
    write("commands.json", offered.flags())
