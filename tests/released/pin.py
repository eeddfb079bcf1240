"""Pin a release: `python pin.py CHECKOUT FOLDER`, with that checkout as the `spellrace` imported.

What it writes is never edited afterwards. test_promises.py holds all later code to each folder.
"""

import contextlib
import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import offered
import seeded
from spellrace import agents, envs, evaluation, training
from spellrace.envs.board_files import board_file

RUN = {"streams": 48, "rollout": 8, "hidden": [8], "evaluation_games": 12, "checkpoint_steps": 384}
RUNS = {
    "finished_run": ("wizard_race", {"steps": 384, "others": "greedy"}, None),
    "unfinished_run": ("spellbook", {"steps": 1536, "mode": "pool", "pool_size": 2}, 2),
    "unfinished_team_run": ("alfea_mini", {"steps": 1152}, 1),
}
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
        shutil.rmtree(Path(folder, "tensorboard"))  # its files are named after the machine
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
        Path(folder, "report.html").unlink(missing_ok=True)  # a page is written, never read
    replay = evaluation.stored_replay("finished_team_tournament", 5)
    replay.save("replay.json")
    expected["replay"] = {"view": replay.state().view(), "returns": replay.state().returns()}
    with mock.patch.dict(os.environ, SPELLRACE_CACHE="cache"):
        expected["solution"] = agents.solve("wizard_race", **SHORT_RACE).first_player_wins
    for lock in list(Path().rglob("*.lock")):
        lock.unlink()
    return expected


def write(name, entries):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    checkout, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    assert Path(envs.__file__).is_relative_to(checkout), "another spellrace was imported"
    sys.path.append(str(checkout / "tests"))
    folder.mkdir()
    os.chdir(folder)
    write("expected.json", write_stored_files())
    write("digests.json", {name: seeded.digest(case()) for name, case in seeded.cases().items()})
    Path("modules.txt").write_text("\n".join(offered.modules(checkout)) + "\n")
    names = offered.names(checkout)
    write("names.json", {name: offered.described(offered.resolve(name)) for name in names})
    write("commands.json", offered.flags())
