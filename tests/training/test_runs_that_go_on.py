"""A finished run that is opened again, or made longer, loses nothing."""

import importlib.util

import numpy as np
import pytest
from spellrace import agents, envs, training
from spellrace.agents.networks.layers import Layer
from spellrace.agents.networks.run_files import origin_of
from spellrace.training.responses import learned
from spellrace.training.runs import validation
from spellrace.training.runs.settings import tuned_settings
from support import tiny_run


def test_resuming_keeps_the_steps_of_a_population_in_the_weights(tmp_path):
    tiny_run("alfea_mini", tmp_path, steps=384, population=1)
    files = [tmp_path / "best.safetensors", tmp_path / "last.safetensors"]
    before = [origin_of(file)["provenance"] for file in files]
    assert sum(before[0]["partner_runs"].values()) == 384
    training.train("alfea_mini", tmp_path, resume=True)
    assert [origin_of(file)["provenance"] for file in files] == before


def test_no_quick_score_displaces_the_best_of_a_finished_run(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "_FEWEST_GAMES", 2)
    tiny_run("alfea_mini", tmp_path)
    run = training.train("alfea_mini", tmp_path, resume=True, steps=1536)
    assert [entry.get("quick") for entry in run.history] == [True, None, None, None]
    assert ["best_so_far" in entry for entry in run.history] == [False, True, False, False]


def test_a_writer_needs_no_tensorboard_beside_stable_baselines(tmp_path, monkeypatch):
    game, find = envs.load("alfea_mini"), importlib.util.find_spec
    weight = np.zeros((game.observation_size, game.num_actions), np.float32)
    writer = training.RunWriter(tmp_path, game, evaluation_games=8)
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: name != "tensorboard" and find(name, *rest)
    )
    writer.checkpoint(agents.Network(game, [Layer(weight, weight[0])]), 1)
    assert (tmp_path / "best.safetensors").exists()
    assert not (tmp_path / "tensorboard").exists()


@pytest.mark.parametrize(("algorithm", "optimiser"), [("ppo", "adam"), ("lookahead", "muon")])
def test_only_ppo_learns_a_response_by_gentle_updates(algorithm, optimiser, monkeypatch):
    def tell(game, folder, others, progress, **given):
        raise LookupError(tuned_settings(game, given).optimiser)

    monkeypatch.setattr(learned, "train", tell)
    with pytest.raises(LookupError, match=optimiser):
        training.learn_best_response("alfea", "random", algorithm=algorithm, start_from="champion")
