"""Against a real Ray instance on 127.0.0.1, with no dashboard or usage statistics."""

import functools
import importlib
import itertools
import json
import os
import socket
import time
from pathlib import Path
from unittest import mock

import own_agents
import own_models
import pytest
import ray
from spellrace import agents, envs, evaluation, training
from spellrace.common.workers import ray_cluster, shipping
from spellrace.common.workers.jobs import run_jobs
from spellrace.common.workers.ray_cluster import Needs, private_ray
from support import python, random_network

COMMAND = "from spellrace.cli.main import main; main()"


def test_a_cluster_gives_the_same_results():
    named = ["greedy", "own_agents:Dicey"]
    here = evaluation.tournament("spellbook", named, 5000).summary
    with private_ray() as address:
        assert address.startswith("127.0.0.1:")
        assert evaluation.tournament("spellbook", named, 5000, ray=True).summary == here
        arguments = "tournament", "spellbook", *named, "--games=5000", "--ray", address, "--json"
        printed = python(COMMAND, *arguments, PYTHONPATH=str(Path(own_agents.__file__).parent))
        assert json.loads(printed) == here
        with pytest.raises(agents.AgentError, match="out of ideas"):
            evaluation.tournament(
                "spellbook", ["greedy", own_agents.FailsLate(calls=0)], 10, ray=True
            )


@pytest.mark.slow
def test_a_cluster_trains_the_same_weights(tmp_path, monkeypatch):
    (far := tmp_path / "the workers' folder").mkdir()
    monkeypatch.chdir(far)
    settings = {"steps": 512, "streams": 32, "evaluation_games": 20, "checkpoint_steps": 512}
    alone = training.train("wizard_race", tmp_path / "alone", seed=1, **settings)
    with private_ray():
        (run,) = training.train_seeds("wizard_race", tmp_path / "ray", [1], ray=True, **settings)
        assert_a_seed_whose_worker_is_lost_resumes(tmp_path / "lost")
        assert_files_and_code_travel(tmp_path / "the driver's folder", monkeypatch)
        assert_jobs_ask_for_what_they_need(tmp_path / "gpu")
    assert (run.folder / "last.safetensors").read_bytes() == (
        alone.folder / "last.safetensors"
    ).read_bytes()


def dying_once(folder):
    class DiesOnce:
        """Ends its process once seed 0 has a checkpoint, as a lost machine would."""

        def act(self, observations, masks, rng):
            if (folder / "seed-0/evaluations.json").exists() and not (folder / "died").exists():
                (folder / "died").touch()
                os._exit(1)
            return masks.argmax(axis=1)

    return DiesOnce()


def assert_a_seed_whose_worker_is_lost_resumes(folder):
    """Part of the test above, as an instance is slow to start."""
    settings = {"steps": 1024, "streams": 32, "evaluation_games": 20, "checkpoint_steps": 512}
    (run,) = training.train_seeds(
        "wizard_race", folder, [0], others=dying_once(folder), ray=True, **settings
    )
    assert (folder / "died").exists()
    assert [checkpoint["steps"] for checkpoint in run.history] == [512, 1024]


def assert_files_and_code_travel(folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    (folder / "local_taste.py").write_text("def choose(masks): return masks.argmax(axis=1)")
    (folder / "local_bot.py").write_text(
        "import local_taste\nclass Bot:\n    def __init__(self, game): pass\n"
        "    def act(self, observations, masks, rng): return local_taste.choose(masks)"
    )
    (folder / "local_model.py").write_text("from own_models import Plain\nclass Model(Plain): pass")
    agents.save_weights("net.safetensors", random_network(envs.load("alfea")))
    settings = {"steps": 512, "streams": 32, "evaluation_games": 8, "start_from": "net.safetensors"}
    others = ["net.safetensors", "local_bot:Bot"]
    (run,) = training.train_seeds("alfea", "study", [0], others=others, ray=True, **settings)
    assert (folder / "study/seed-0/others/0.safetensors").exists()
    own = {"model": "local_model:Model", "loss": own_models.next_seats_action, "start_from": ""}
    training.train_seeds("alfea", "own", [0], ray=True, **settings | own)
    there, here = (
        evaluation.benchmark("alfea_team-v1", ["study", "own", *others], games=64, ray=ray).summary
        for ray in (True, False)
    )
    assert (there, run.settings.hidden) == (here, (16,))


def assert_jobs_ask_for_what_they_need(folder):
    def span(_):
        began = time.time()
        time.sleep(0.2)
        return began, time.time()

    times = sorted(result for _, result in run_jobs(span, range(4), workers=1, ray=True))
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(times))
    if not ray.cluster_resources().get("GPU"):
        with pytest.raises(envs.InputError, match="no GPU"):
            training.train_seeds("alfea", folder, [0], ray=True, device="cuda")
    with mock.patch("ray.nodes", lambda: [{"Alive": True, "Resources": {"CPU": 4, "GPU": 1}}]):
        asked = [ray_cluster._resources(Needs(8, gpu)) for gpu in (True, None, False)]
    assert asked == [{"num_cpus": 4, "num_gpus": count} for count in (1, 1, 0)]
    growing = mock.patch("ray.cluster_resources", side_effect=[{"CPU": 1}, {"CPU": 50}])
    with ray_cluster.ray_pool(span, None, None, Needs()) as pool, growing:
        assert [pool.width(), pool.width()] == [2, 100]


def test_a_worker_runs_the_edited_code_of_a_later_job():
    for edition in (1, 2):
        bot = f"import threading, sent\nlock, edition = threading.Lock(), {edition}"
        shipping.unpack({"sent/__init__.py": b"from . import bot", "sent/bot.py": bot.encode()})
        module = importlib.import_module("sent.bot")
        assert module.edition == edition
        assert shipping.users_sources()["sent/bot.py"] == bot.encode()
    shipping.unpack({})
    assert not Path(module.__file__).exists()


def test_a_worker_that_held_a_gpu_is_not_used_again():
    pretending = mock.patch("ray.init", functools.partial(ray.init, num_gpus=1))
    with pretending, private_ray():
        jobs = run_jobs(lambda _: os.getpid(), range(2), ray=True, needs=Needs(gpu=True))
        assert len({process for _, process in jobs}) == 2


def test_an_address_with_no_cluster_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(envs.InputError, match="no Ray cluster answers"):
            address = f"127.0.0.1:{unused.getsockname()[1]}"
            evaluation.tournament("wizard_race", ["greedy", "random"], 10, ray=address)
