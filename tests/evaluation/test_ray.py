"""Against a real Ray instance on 127.0.0.1, with no dashboard or usage statistics."""

import json
import os
import socket

import own_agents
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.common.ray_cluster import private_ray
from support import python

COMMAND = "from spellrace.cli.main import main; main()"


def test_a_cluster_gives_the_same_results(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(own_agents.__file__).removesuffix("own_agents.py"))
    named = ["greedy", "own_agents:Dicey"]
    here = evaluation.tournament("spellbook", named, 5000).summary
    settings = {"steps": 512, "streams": 32, "evaluation_games": 20, "checkpoint_steps": 512}
    alone = training.train("wizard_race", tmp_path / "alone", seed=1, **settings)
    with private_ray() as address:
        assert address.startswith("127.0.0.1:")
        assert evaluation.tournament("spellbook", named, 5000, ray=True).summary == here
        printed = python(
            COMMAND, "tournament", "spellbook", *named, "--games=5000", "--ray", address, "--json"
        )
        assert json.loads(printed) == here
        with pytest.raises(agents.AgentError, match="out of ideas"):
            evaluation.tournament(
                "spellbook", ["greedy", own_agents.FailsLate(calls=0)], 10, ray=True
            )
        (run,) = training.train_seeds("wizard_race", tmp_path / "ray", [1], ray=True, **settings)
        assert_a_seed_whose_worker_is_lost_resumes(tmp_path / "lost")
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


def test_an_address_with_no_cluster_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(envs.InputError, match="no Ray cluster answers"):
            address = f"127.0.0.1:{unused.getsockname()[1]}"
            evaluation.tournament("wizard_race", ["greedy", "random"], 10, ray=address)
