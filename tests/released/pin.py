"""Pin a release: `python pin.py CHECKOUT FOLDER`, with that checkout as the `spellrace` imported.

Strike from names.json any name that only matched a word of the docs by chance. Nothing is edited
after that, and test_promises.py holds all later code to each folder.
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
import pinned_method
import seeded
import torch
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main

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
    "unfinished_lookahead_run": (
        "alfea_mini",
        {"steps": 1152, "algorithm": "lookahead", "critic": [8]},
        2,
    ),
    "unfinished_own_model_run": (
        "alfea_mini",
        {"steps": 1152, "hidden": None, **pinned_method.WITH_TUPLES},
        2,
    ),
    "unfinished_named_model_run": (
        "alfea_mini",
        {
            "steps": 768,
            "hidden": None,
            "model": "pinned_method:TwoHeads:widths=[8,4]",
            "loss": "pinned_method:small_features:weight=0.5",
        },
        1,
    ),
    "unfinished_run_on_boards": (
        "alfea_mini",
        {"steps": 1152, "boards": [{"players": 2}, {"players": 3}]},
        1,
    ),
    "unfinished_run_on_drawn_boards": (
        "alfea",
        {"steps": 2880, "streams": 120, "checkpoint_steps": 960, "boards": "varied", "rounds": 1},
        1,
    ),
    "unfinished_run_with_a_start": (
        "alfea_mini",
        {"steps": 1152, "start_from": "unfinished_team_run", "others": "unfinished_lookahead_run"},
        1,
    ),
}
# Task, agent and options. An entry that an earlier release pinned is not pinned again.
TASKS = {
    "alfea_team-v1": ("alfea_team-v1", "polite", {}),
    "alfea_strangers-v1": ("alfea_strangers-v1", "greedy", {}),
    "wizard_race-v1": ("wizard_race-v1", "greedy", {}),
    "spellbook_open-v1": ("spellbook_open-v1", "greedy", {}),
    "spellbook-v1": ("spellbook-v1", "tactician", {}),
    "spellbook_puzzles-v1": ("spellbook_puzzles-v1", "tactician", {}),
    **{
        f"{task} {split}": (task, "greedy", {"games": 96, "validation": split == "validation"})
        for task in ("alfea_strangers-v2", "alfea_boards-v1", "spellbook_boards-v1")
        for split in ("test", "validation")
    },
}
# A folder for each way to measure, beside those of a team.
BENCHMARKS = {
    "exact_benchmark": ("wizard_race-v1", ["own_trainer"], {}),
    "field_benchmark": ("spellbook-v1", ["greedy", "mine=own_agents:Dicey"], {"games": 32}),
    "strangers_benchmark": ("alfea_strangers-v2", ["champion"], {"games": 24, "validation": True}),
    "boards_benchmark": ("alfea_boards-v1", ["greedy"], {"games": 24, "validation": True}),
}
STUDY = """\
title = "Partners"
game = "alfea_mini"
consent = "We store your moves."
instructions = "Fly."
completion_code = "C0DE"
practice = { partners = "random", hints = true }
conditions = [
  { name = "bot", partners = "polite" },
  { name = "learned", partners = "unfinished_team_run" },
]
questions = [
  { name = "age", text = "Your age?", kind = "number", most = 120, when = "before" },
  { name = "liked", text = "I liked them.", points = 5 },
  { name = "hand", text = "Which hand?", kind = "choice", options = ["l", "r"], when = "after" },
  { name = "remarks", text = "More?", kind = "text", when = "after", required = false },
]
"""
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
    "unfinished_five_seat_tournament": (
        "spellbook",
        SHORT_RACE | {"players": 5},
        ["greedy", "tactician", "random"],
        240,
        False,
        2,
    ),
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


def printed_by(*command, typed=""):
    with (
        mock.patch("sys.stdin", io.StringIO(typed)),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        main(list(command))
    return printed.getvalue()


def write_stored_files():
    """Returns what each of them should give."""
    Path("board.toml").write_text(printed_by("list", "spellbook", "--set=players=3"))
    game = envs.load("spellbook", players=3)
    Path("training.toml").write_text(
        'format = "spellrace-training"\nversion = 1\nepochs = 3\nhidden = [8]\nothers = "greedy"\n'
    )
    expected = {"board": game.identity(), "tournaments": {}, "runs": {}}
    for folder, (name, settings, stop) in RUNS.items():
        with interrupted("evaluations.json", stop):
            given = {key: value for key, value in (RUN | settings).items() if value is not None}
            training.train(name, folder, **given)
        expected["runs"][folder] = seeded.digest_of_run(folder)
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
    for run in ("unfinished_memory_run", "unfinished_lookahead_run", "unfinished_own_model_run"):
        for suffix in (".onnx", ".safetensors"):
            names.append(run.removeprefix("unfinished_").removesuffix("_run") + suffix)
            training.export(run, names[-1])
    env = training.vec_env(game, 8, others="polite")
    sizes = {"n_steps": 8, "batch_size": 64, "policy_kwargs": {"net_arch": [8]}}
    training.FastPPO("MlpPolicy", env, seed=0, **sizes).learn(128).save("fast_ppo.zip")
    sizes = {"n_steps": 8, "batch_size": 8}
    sizes["policy_kwargs"] = {"net_arch": [4], "optimizer_class": training.Muon}
    model = training.FastPPO("MlpPolicy", "CartPole-v1", seed=0, **sizes)
    model.learn(8, use_masking=False).save("muon.zip")
    training.import_sb3("fast_ppo.zip", game, "imported.safetensors")
    names += ["imported.safetensors", "unfinished_own_model_run", "unfinished_run_on_boards"]
    return {name: seeded.first_probabilities(name, game).tolist() for name in names}


def write_own_trainer():
    """Two checkpoints of three."""
    torch.manual_seed(0)
    writer = training.RunWriter("own_trainer", "wizard_race", **seeded.OWN_TRAINER)
    for steps in (0, 1000):
        writer.checkpoint(torch.nn.Linear(48, 5), steps)
    return writer.history


def write_benchmarks():
    found = {}
    for folder, (task, methods, options) in BENCHMARKS.items():
        summary = evaluation.benchmark(task, methods, out=folder, **options).summary
        found[folder] = {"task": task, "agents": methods, "options": options, "summary": summary}
    return found


def write_transcript():
    return evaluation.match(**seeded.talking_match("transcript.jsonl")).to_dict()


def write_tables():
    """A finished game, and one in which a friend has yet to take her seat."""
    from serving import Site

    mini, spellbook = range(2)
    with Site(Path("tables"), boards=("alfea_mini", "spellbook")) as site:
        finished = site.begin(spellbook, "here", "greedy")
        site.play_out(finished)
        begun = site.begin(mini, "here", "polite")
        ask = site.fetch("table", begun)["ask"]
        site.send("table/hints", begun, node=ask["node"], seat=ask["seat"])
        site.choose(begun, ask)
        waiting = site.begin(mini, "here", "friend")
        (invitation,) = site.fetch("table", waiting)["invitations"].values()
        ask = site.fetch("table", begun)["ask"]
    return {"finished": finished, "begun": begun, "ask": ask, "invitation": invitation}


def write_study_of_people():
    """Ann has finished, and Bo is in the middle of his first game after the practice."""
    from serving import Site
    from spellrace.web.studies.design import read_study

    Path("study.toml").write_text(STUDY)
    tokens, by_hand = {}, {"by_hand": True}
    with Site(Path("study_store"), study=read_study(Path("study.toml"))) as site:
        site.client.headers["User-Agent"] = "Mozilla/5.0"
        for name, last_step in (("ann", None), ("bo", 3)):
            joined = site.send("study/consent", query=f"id={name}", nonce=name * 8, **by_hand)
            token = tokens[name] = joined["token"]
            page = site.fetch("study", token)
            while page["kind"] != "done" and page["step"] != last_step:
                if page["kind"] == "game":
                    site.play_out(page["table"], seconds=1.5, **by_hand)
                given = [seeded.ANSWERS[question["text"]] for question in page.get("questions", [])]
                page = site.send("study/steps", token, step=page["step"], answers=given, **by_hand)
        site.choose(page["table"], site.fetch("table", page["table"])["ask"], seconds=2, **by_hand)
        ask = site.fetch("table", page["table"])["ask"]
    printed_by("study", "study_store", "--out=study_results", "--workers=1")
    return {"tokens": tokens, "table": page["table"], "ask": ask}


def write_seeds():
    """A folder of seeds, and its benchmark. Each is stopped half way."""
    with interrupted("evaluations.json", 3):
        training.train_seeds("alfea", "seeds", [0, 1], steps=768, workers=1, **RUN)
    methods, options = ["mine=seeds", "polite"], {"games": 64}
    with interrupted(".json", 7):
        evaluation.benchmark("alfea_team-v1", methods, out="unfinished_benchmark", **options)
    whole = evaluation.benchmark("alfea_team-v1", methods, out="finished_benchmark", **options)
    return {"agents": methods, "summary": whole.summary}


def write_saved_game():
    printed_by("play", "alfea", *SAVED_SEATS, "--seed=3", "--save=saved_game.json", typed="1\n" * 5)
    saved = envs.Replay.load("saved_game.json")
    return {"names": list(saved.cast.names), "moves": len(saved.moves), "people": ["Ann", "Bo"]}


def write_results():
    evaluation.record("alfea_mini", ["greedy", "random"], 12, 5, out="recording.npz")
    evaluation.balance("wizard_race", "greedy", 200, 6, out="balance", **SHORT_RACE)
    for file in Path(envs.__file__).parents[1].glob("[ae]*/**/*.json"):
        if file.name in ("boards.json", "anchors-v2.json"):
            Path("shipped").mkdir(exist_ok=True)
            shutil.copy(file, f"shipped/{file.parent.name}-{file.name}")


def task_scores():
    found = {}
    pinned = {name for release in earlier("expected.json") for name in release.get("tasks", ())}
    for name, (task, agent, options) in TASKS.items():
        if name in pinned:
            continue
        summary = evaluation.benchmark(task, agent, **options).summary
        found[name] = {"agent": agent, "options": options, "summary": summary}
    return found


def earlier(file):
    return [json.loads(one.read_text()) for one in Path(__file__).parent.glob(f"*/{file}")]


def only_new(entries, file):
    """Without those that an earlier release pinned in the same way."""
    pinned = [entry for release in earlier(file) for entry in release.items()]
    return dict(entry for entry in entries.items() if entry not in pinned)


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
    expected = write_stored_files() | {
        "weights": write_weights(),
        "own_trainer": write_own_trainer(),
        "study": write_seeds(),
        "benchmarks": write_benchmarks(),
        "saved_game": write_saved_game(),
        "transcript": write_transcript(),
        "tables": write_tables(),
        "people": write_study_of_people(),
        "tasks": task_scores(),
    }
    write_results()
    write("expected.json", expected)
    tidy()
    digests = {name: seeded.digest(case()) for name, case in seeded.cases().items()}
    write("digests.json", only_new(digests, "digests.json"))
    write("names.json", only_new(offered.names(checkout), "names.json"))
    write("commands.json", only_new(offered.flags(), "commands.json"))
