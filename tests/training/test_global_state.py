from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import torch
from gymnasium import spaces
from spellrace import envs
from spellrace.agents.player import LabelledAgent
from spellrace.training.algorithms.global_state import training_conditions
from spellrace.training.algorithms.imitation import imitate
from spellrace.training.runs import building
from spellrace.training.runs.learner import Learner, learn
from spellrace.training.runs.settings import tuned_settings
from support import TINY, tiny_run, weights_of


def trained(folder):
    return weights_of(tiny_run("alfea", folder, 1536, checkpoint_steps=1536, progress=False))


class UsesNumpysGenerator:
    def act(self, observations, masks, rng):
        return (masks * (1 + np.random.random(masks.shape))).argmax(axis=1)


def imitated():
    agent = LabelledAgent("careless", UsesNumpysGenerator())
    return imitate(envs.load("alfea"), agent, [8], 64, 0, lambda done: None).layers[0].weight


def test_runs_on_threads_of_one_process_get_the_weights_of_their_seed(tmp_path):
    alone = trained(tmp_path / "alone")
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(trained, [tmp_path / "one", tmp_path / "two"])) == [alone] * 2


def test_the_generators_of_gpus_are_not_reseeded(tmp_path):
    with mock.patch("torch.cuda.manual_seed_all") as reseed:
        trained(tmp_path)
        imitated()
    reseed.assert_not_called()


def test_imitation_neither_reads_nor_moves_the_callers_generator():
    np.random.seed(1)
    first = imitated()
    assert np.random.random() == np.random.RandomState(1).random()
    assert (imitated() == first).all()


@pytest.mark.parametrize(("game", "wanted"), [("alfea", "bf16"), ("spellbook", "ieee")])
def test_bfloat16_is_used_only_for_small_observations_and_while_learning(game, wanted, monkeypatch):
    game, matmul, used = envs.load(game), torch.backends.mkldnn.matmul, []
    monkeypatch.setattr(building, "has_bfloat16", lambda device: True)
    if wanted == "ieee":
        monkeypatch.setattr(building, "observation_box", lambda game: spaces.Box(0, 1000, (3,)))
    before = matmul.fp32_precision
    with training_conditions():
        learner = Learner(game, tuned_settings(game, TINY), [])
        learn([learner], 1, lambda steps: used.append(matmul.fp32_precision))
    assert (used, matmul.fp32_precision) == ([wanted], before)
