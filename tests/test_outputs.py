"""No output takes the place of someone else's file, and a killed writer leaves nothing for good."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.common.files import replacing, write_text

WRITERS = {
    "balance.json": lambda out: evaluation.balance("alfea_mini", "greedy", 4, out=out),
    "benchmark.json": lambda out: evaluation.benchmark("alfea_team-v1", "greedy", games=4, out=out),
    "tournament.json": lambda out: evaluation.tournament("alfea_mini", "greedy", 4, out=out),
    "run.json": lambda out: training.train("alfea_mini", out, steps=1, streams=6, resume=True),
}
KILLED = """
import os, sys
from spellrace.common.files import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    os._exit(9)
"""


@pytest.mark.parametrize("description", WRITERS)
@pytest.mark.parametrize("text", ['{"savings": 100}', "my notes"])
def test_a_strangers_file_of_our_name_is_left_alone(description, text, tmp_path):
    (tmp_path / description).write_text(text)
    with pytest.raises(envs.InputError, match="Choose another --out"):
        WRITERS[description](tmp_path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {description: text}


def test_balance_replaces_its_own_results_but_not_while_another_process_writes_there(tmp_path):
    from filelock import FileLock

    WRITERS["balance.json"](tmp_path)
    other = evaluation.balance("alfea_mini", "random", 4, out=tmp_path, overwrite=True)
    assert other.summary["agent"] == "random"
    with FileLock(tmp_path / ".lock"), pytest.raises(envs.InputError, match="in use"):
        WRITERS["balance.json"](tmp_path)


def test_the_next_writer_sweeps_what_a_killed_one_left_and_spares_a_live_one(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "a.npz"], check=False)
    assert list(tmp_path.glob(".a.npz.*.partial"))
    (tmp_path / ".old.npz.0123abcd.partial").write_text("as an early release left it")
    (tmp_path / ".mine.partial").write_text("not ours")
    with replacing(tmp_path / "b.txt") as live:
        live.write_text("whole")
        evaluation.record("alfea_mini", "greedy", 2, out=tmp_path / "a.npz")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".mine.partial", "a.npz", "b.txt"]


def test_writers_in_one_folder_never_get_in_each_others_way(tmp_path):
    def write(name):
        for count in range(150):
            write_text(tmp_path / name, str(count))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, "abc"))
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys(
        "abc", "149"
    )


def test_only_a_network_is_saved_as_weights(tmp_path):
    import torch

    agent = training.torch_agent(torch.nn.Linear(48, 5), "wizard_race")
    with pytest.raises(envs.InputError, match="not a TorchAgent"):
        agents.save_weights(tmp_path / "a.safetensors", agent)
