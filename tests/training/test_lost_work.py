"""Resuming never overwrites what it cannot remake, and never depends on what may be gone."""

import errno
import functools
import json
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import own_agents
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.layers import Layer
from spellrace.agents.networks.mlp import Network
from spellrace.common.tensor_files import read_tensors, write_tensors
from support import TINY, random_network, tiny_run

GAME = envs.load("wizard_race")
STEADY = TINY | {"hidden": [16], "anneal": False}


def tiny(out, steps=384, game=GAME, **settings):
    return tiny_run(game, out, steps, **STEADY | settings)


def last_layer(folder):
    return agents.load(folder / "last.safetensors", GAME).layers[-1].weight.tolist()


def test_a_missing_or_outdated_checkpoint_is_refused_with_the_way_out(tmp_path):
    tiny(tmp_path)
    early = (tmp_path / "checkpoint.safetensors").read_bytes()
    tiny(tmp_path, 768, resume=True)
    before = (tmp_path / "last.safetensors").read_bytes()
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(envs.InputError, match=r"is missing.*start_from"):
        tiny(tmp_path, 768, resume=True)
    (tmp_path / "checkpoint.safetensors").write_bytes(early)
    with pytest.raises(envs.InputError, match=r"is older.*start_from"):
        tiny(tmp_path, 768, resume=True)
    assert (tmp_path / "last.safetensors").read_bytes() == before


@pytest.mark.parametrize("other", [{"seed": 1}, {"hidden": [8]}])
def test_the_checkpoint_of_another_run_is_refused(tmp_path, other):
    tiny(tmp_path / "a"), tiny(tmp_path / "b", **other)
    shutil.copy(tmp_path / "b/checkpoint.safetensors", tmp_path / "a")
    with pytest.raises(envs.InputError, match="start_from"):
        tiny(tmp_path / "a", 768, resume=True)


@pytest.mark.parametrize("use", ["start_from", "others"])
def test_a_run_resumes_to_the_same_weights_once_a_file_that_it_read_is_gone(tmp_path, use):
    agents.save_weights(file := tmp_path / "net.safetensors", random_network(GAME))
    tiny(tmp_path / "whole", 768, **{use: str(file)})
    tiny(tmp_path / "cut", **{use: str(file)})
    file.unlink()
    training.train(GAME, tmp_path / "cut", resume=True, steps=768)
    assert last_layer(tmp_path / "cut") == last_layer(tmp_path / "whole")


def test_an_opponent_whose_file_was_retrained_plays_on_as_it_was(tmp_path):
    agents.save_weights(file := tmp_path / "net.safetensors", random_network(GAME))
    tiny(tmp_path / "whole", 768, others=file), tiny(tmp_path / "cut", others=file)
    agents.save_weights(file, random_network(GAME, seed=1))
    with pytest.warns(UserWarning, match="has changed since the run began"):
        tiny(tmp_path / "cut", 768, others=file, resume=True)
    assert last_layer(tmp_path / "cut") == last_layer(tmp_path / "whole")


def test_a_run_does_not_resume_with_an_edited_opponent_or_under_other_rules(tmp_path):
    tiny(tmp_path, others=own_agents.Dicey(share=0.5))
    with pytest.raises(envs.InputError, match="agent 'Dicey' has changed"):
        tiny(tmp_path, 768, others=own_agents.Dicey(share=0), resume=True)
    altered = envs.load("wizard_race")
    altered.board["event"][0, 4] = 0
    with pytest.raises(envs.InputError, match="the rules of wizard_race have changed"):
        tiny(tmp_path, 768, altered, others=own_agents.Dicey(share=0.5), resume=True)
    assert len(tiny(tmp_path, 768, others=own_agents.Dicey(share=0.5), resume=True).history) == 2


def test_a_stored_file_that_lacks_a_setting_has_its_default(tmp_path):
    def forget(file, section, name):
        stored = json.loads(file.read_text())
        del stored[section][name]
        file.write_text(json.dumps(stored))

    tiny(tmp_path / "run")
    forget(tmp_path / "run/run.json", "settings", "laps")
    forget(tmp_path / "run/run.json", "training", "clip_range")
    assert len(tiny(tmp_path / "run", 768, resume=True).history) == 2

    header, tensors = read_tensors(
        file := tmp_path / "run/best.safetensors", "spellrace-weights", 1
    )
    del header["settings"]["laps"]
    write_tensors(file, "spellrace-weights", 1, header, tensors)
    first = evaluation.tournament(GAME, [file, "greedy"], 10, out=tmp_path / "rated")
    with pytest.raises(envs.InputError, match="laps is 1 there and 2 here"):
        agents.load(file, envs.load(GAME, laps=2))

    forget(tmp_path / "rated/tournament.json", "settings", "laps")
    again = evaluation.tournament(GAME, [file, "greedy"], 10, out=tmp_path / "rated")
    assert again.summary == first.summary


def test_opponents_with_one_label_are_all_scored(tmp_path):
    others = [own_agents.Dicey(share=0), own_agents.Dicey(share=1), "greedy=random"]
    scored = tiny(tmp_path, others=others).best["with"]
    assert {"Dicey", "Dicey #2", "greedy", "greedy #2"} <= scored.keys()


class FailsOnce(own_agents.Lowest):
    def __init__(self):
        self.marker = None

    def act(self, observations, masks, rng):
        if (self.marker / "seed-0/run.json").exists() and not (self.marker / "failed").exists():
            (self.marker / "failed").touch()
            raise RuntimeError("out of ideas")
        return super().act(observations, masks, rng)


def test_one_seed_that_fails_does_not_cancel_the_others(tmp_path):
    agent = FailsOnce()
    agent.marker = tmp_path
    with pytest.raises(agents.AgentError, match=r"seed 0: .*out of ideas.*1 of 2 seeds finished"):
        training.train_seeds(GAME, tmp_path, [0, 1], others=agent, workers=1, steps=1, **STEADY)
    assert (tmp_path / "seed-1/last.safetensors").exists()


@pytest.mark.parametrize("game", ["alfea", "spellbook"])
def test_a_run_that_diverges_says_so(tmp_path, game):
    game = envs.load(game)
    layers = [Layer(1e25 * weight, bias) for weight, bias in random_network(game).layers]
    agents.save_weights(tmp_path / "huge.safetensors", Network(game, layers))
    with pytest.raises(envs.InputError, match="training diverged"):
        tiny(tmp_path / "run", game=game, start_from=str(tmp_path / "huge.safetensors"))


def test_training_leaves_the_callers_precision_alone(tmp_path, request):
    gpu, cpu = torch.backends.cuda.matmul, torch.backends.mkldnn.matmul
    request.addfinalizer(functools.partial(setattr, gpu, "fp32_precision", gpu.fp32_precision))
    gpu.fp32_precision = "tf32"
    tiny(tmp_path, game="wizard_race")
    assert (gpu.fp32_precision, cpu.fp32_precision) == ("tf32", "none")


@pytest.mark.parametrize(
    ("work", "file"),
    [
        (tiny, "run.json"),
        (lambda out: evaluation.tournament(GAME, ["greedy", "random"], 4, out=out), "tournament"),
        (lambda out: agents.save_weights(out / "a.bin", random_network(GAME)), "a.bin"),
        (lambda out: GAME.new_state().replay().save_gif(out / "a.gif"), "a.gif"),
    ],
)
def test_a_full_disk_names_the_file(tmp_path, work, file):
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("os.fsync", side_effect=full), pytest.raises(OSError, match=file) as error:
        work(tmp_path)
    assert error.value.errno == errno.ENOSPC
    assert not list(tmp_path.rglob("*.partial"))


def test_a_file_is_replaced_once_its_reader_lets_go_as_windows_demands(tmp_path):
    replace, refusals = Path.replace, [PermissionError(errno.EACCES, "in use")] * 2

    def as_on_windows(scratch, target):
        if target.name == "evaluations.json" and refusals:
            raise refusals.pop()
        return replace(scratch, target)

    with mock.patch.object(Path, "replace", as_on_windows):
        tiny(tmp_path)
    assert not refusals
    assert np.isfinite(
        json.loads((tmp_path / "evaluations.json").read_text())["checkpoints"][0]["score"]
    )
