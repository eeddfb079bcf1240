from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import torch
from gymnasium import spaces
from spellrace import envs, training
from spellrace.agents.specs import Entrant
from spellrace.training.algorithms.global_state import training_conditions
from spellrace.training.algorithms.imitation import imitate
from spellrace.training.algorithms.ppo.overlap import OverlappedPPO
from spellrace.training.runs import building
from spellrace.training.runs.learner import Learner
from spellrace.training.runs.settings import tuned_settings

TINY = {"steps": 1536, "streams": 48, "rollout": 8, "hidden": [16], "evaluation_games": 2}
TINY |= {"checkpoint_steps": 1536}


def trained(folder):
    training.train("alfea", folder, progress=False, **TINY)
    return (folder / "last.safetensors").read_bytes()


class UsesNumpysGenerator:
    def act(self, observations, masks, rng):
        return (masks * (1 + np.random.random(masks.shape))).argmax(axis=1)


def imitated():
    agent = Entrant("careless", UsesNumpysGenerator())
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


@pytest.mark.parametrize(("high", "wanted"), [(4, "bf16"), (1000, "ieee")])
def test_products_use_bfloat16_only_for_small_observations(high, wanted):
    game, products, used = envs.load("alfea"), torch.backends.mkldnn.matmul, []
    before = products.fp32_precision
    with training_conditions():
        learner = Learner(game, tuned_settings(game, TINY), [])
        learner.env.observation_space = learner.model.observation_space = spaces.Box(0, high, (97,))
        learner.learn(1, lambda steps: used.append(products.fp32_precision))
    assert (used, products.fp32_precision) == ([wanted], before)


@pytest.mark.parametrize(("device", "overlaps"), [("cuda", True), ("mps", False), ("mps:0", False)])
def test_mps_is_used_from_one_thread_only(device, overlaps):
    game = envs.load("spellbook")
    settings = tuned_settings(game, TINY | {"device": device, "threads": 2})
    on_the_cpu = mock.patch.object(building, "_usable_device", return_value=torch.device("cpu"))
    with training_conditions(), on_the_cpu:
        assert isinstance(Learner(game, settings, []).model, OverlappedPPO) == overlaps
