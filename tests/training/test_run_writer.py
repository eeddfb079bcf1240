"""A run folder from a trainer that is not ours."""

import copy
import errno
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.weights import origin_as_loaded, stated_origin, weights_digest
from support import decisions, random_network
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

GAME = envs.load("alfea")


def writer(out, **options):
    return training.RunWriter(out, GAME, evaluation_games=8, **options)


def row_of(agent, task="alfea_team-v1", **options):
    return evaluation.benchmark(task, {"mine": agent}, games=8, **options).methods[0]


class WithLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.actor, self.critic = nn.LSTM(97, 5), nn.Linear(5, 7), nn.Linear(5, 1)

    def forward(self, observations, mask, state=None):
        hidden, state = self.lstm(observations[None], state)
        return self.actor(hidden[0]).masked_fill(~mask, -torch.inf), self.critic(hidden[0]), state


def test_each_checkpoint_plays_as_the_module_did_then(tmp_path):
    torch.manual_seed(0)
    module, run, played = WithLstm(), writer(tmp_path), {}
    for steps in (100, 200):
        run.checkpoint(module, steps)
        played[steps] = evaluation.match(GAME, module, 200).to_dict()["results"]
        with torch.no_grad():
            for weight in module.parameters():
                weight.add_(torch.randn_like(weight))
    assert played[100] != played[200]
    for steps, results in played.items():
        assert evaluation.match(GAME, f"{tmp_path}@{steps}", 200).to_dict()["results"] == results
    assert agents.load(run, GAME).values(decisions(GAME, steps=1)[0]).shape == (256,)


def test_a_change_that_is_no_weight_is_stored_too(tmp_path):
    class Cooling(nn.Linear):
        temperature = 1.0

        def forward(self, observations):
            logits = super().forward(observations) / self.temperature
            return logits.masked_fill(torch.arange(7) == 6, -torch.inf)

    module, run, seen = Cooling(97, 7), writer(tmp_path), decisions(GAME, steps=1)
    run.checkpoint(module, 1)
    module.temperature = 0.5
    run.checkpoint(module, 2)
    warm, cool = (agents.load(f"{tmp_path}@{steps}", GAME) for steps in (1, 2))
    np.testing.assert_allclose(cool.logits(*seen), 2 * warm.logits(*seen), atol=1e-5)
    assert not hasattr(cool, "values")


def test_its_seeds_are_a_method_with_curves_that_is_held_to_the_budget(tmp_path):
    for seed, rate in enumerate((0.1, 0.1, 0.2)):
        run = writer(tmp_path / f"runs/seed-{seed}", steps=5_000_000, hyperparameters={"lr": rate})
        for steps in (0, 2_000_000, 5_000_000)[: 2 if seed == 0 else 3]:
            run.checkpoint(random_network(GAME, seed + steps), steps)
    row = row_of(tmp_path / "runs", out=tmp_path / "results")
    assert (row["steps"], row["over_budget"], len(row["seeds"])) == (5_000_000, True, 3)
    assert [point["steps"] for point in row["curve"]] == [0, 2_000_000]
    unfinished, other = row["cautions"]
    assert "seed-0 is unfinished" in unfinished
    assert "seed-2 has other settings" in other
    assert (tmp_path / "runs/seed-1/learning_curve.png").exists()


def test_what_it_started_from_and_trained_among_is_declared(tmp_path):
    run = writer(tmp_path, start_from="champion", others="stranger:name=echo")
    assert "stranger:name=echo" in run.checkpoint(random_network(GAME), 10)["with"]
    row = row_of(run, "alfea_strangers-v1")
    assert (row["steps"], row["held_out"]) == (48_005_130, ["echo"])


def test_its_scores_and_its_trainers_own_numbers_go_to_tensorboard(tmp_path):
    run = writer(tmp_path)
    for steps in (10, 20):
        run.checkpoint(random_network(GAME), steps, loss=steps / 40)
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [(one.step, one.value) for one in logs.Scalars("train/loss")] == [(10, 0.25), (20, 0.5)]
    assert len(logs.Scalars("evaluation/win_rate/greedy")) == 2
    assert pickle.loads(pickle.dumps(run)).history == run.history


def test_its_partners_are_unknown_until_they_are_declared(tmp_path):
    for name, others in (("silent", None), ("self-play", [])):
        writer(tmp_path / name, others=others).checkpoint(random_network(GAME), 10)
        assert row_of(tmp_path / name)["partners_known"] == (others is not None)


def test_it_resumes_with_its_best_and_overwrites_nothing(tmp_path):
    first = writer(tmp_path, others={"My Bot": "polite"})
    first.checkpoint(agents.load("champion", GAME), 10)
    with pytest.raises(envs.InputError, match="already holds a run"):
        writer(tmp_path)
    with pytest.raises(envs.InputError, match="your own trainer"):
        training.train(GAME, tmp_path, resume=True)
    with pytest.raises(envs.InputError, match="other settings"):
        writer(tmp_path, resume=True)
    second = writer(tmp_path, others={"My Bot": "polite"}, resume=True)
    with pytest.raises(envs.InputError, match="at least 11"):
        second.checkpoint(random_network(GAME), 10)
    second.checkpoint(random_network(GAME), 20)
    assert [*first.history, second.history[1]] == second.history
    assert len(agents.load(tmp_path, GAME).layers) == 3  # the champion's
    with pytest.raises(envs.InputError, match="another trainer"):
        first.checkpoint(random_network(GAME), 30)
    with pytest.raises(envs.InputError, match="only a network can be stored"):
        second.checkpoint("greedy", 30)


def test_the_best_weights_stay_as_they_were_scored_while_their_trainer_goes_on(tmp_path):
    run, network = writer(tmp_path), copy.deepcopy(agents.load("champion", GAME))
    run.checkpoint(network, 10)
    network.layers[-1].weight[:] *= -1
    assert run.checkpoint(network, 20)["score"] < run.history[0]["score"]
    assert weights_digest(agents.load(run, GAME)) == weights_digest(agents.load("champion", GAME))
    assert row_of(run)["steps"] == 48_005_120 + 20  # though no start_from was given

    for source, file in ((run, "best.onnx"), (f"{tmp_path}@10", "early.onnx")):
        training.export(source, tmp_path / file)
    assert [row_of(tmp_path / file)["steps"] for file in ("best.onnx", "early.onnx")] == [
        48_005_140,
        48_005_130,
    ]


def test_inherited_steps_count_at_any_checkpoint_and_once(tmp_path):
    started = writer(tmp_path / "started", start_from="champion")
    started.checkpoint(agents.load("champion", GAME), 10)
    assert row_of(started)["steps"] == 48_005_120 + 10
    run = writer(tmp_path := tmp_path / "loaded")
    run.checkpoint(random_network(GAME), 0)
    run.checkpoint(trained := agents.load("champion", GAME), 1000)
    assert row_of(run)["steps"] == 48_005_120 + 1000
    trained.layers[0].bias[0] += 1
    run.checkpoint(trained, 2000)
    writer(tmp_path, resume=True).checkpoint(agents.load(f"{tmp_path}@last", GAME), 3000)
    assert row_of(run)["steps"] == 48_005_120 + 3000


@pytest.mark.parametrize("kind", ["network", "module"])
def test_a_stored_agent_samples_if_the_one_handed_in_did(kind, tmp_path):
    torch.manual_seed(0)
    agent, seen = random_network(GAME, sample=True), decisions(GAME, steps=1)
    if kind == "module":
        agent = training.torch_agent(nn.Linear(97, 7), GAME, sample=True)
    writer(tmp_path / "run").checkpoint(agent, 1)
    files = [tmp_path / "from run.onnx", tmp_path / "direct.safetensors"]
    for source, file in zip((tmp_path / "run", agent), files, strict=True):
        training.export(source, file, GAME)
    wanted = agent.probabilities(*seen)
    assert ((wanted > 0.01) & (wanted < 0.99)).any()
    for stored in (tmp_path / "run", *files):
        assert agents.load(stored, GAME).probabilities(*seen) == pytest.approx(wanted, abs=1e-4)
    assert set(agents.load(f"{files[0]}:sample=false", GAME).probabilities(*seen).flat) == {0, 1}


def test_a_network_made_of_loaded_layers_takes_over_their_record(tmp_path):
    champion = agents.load("champion", GAME)
    rebuilt = agents.Network(GAME, agents.Network(GAME, copy.deepcopy(champion.layers)).layers)
    assert stated_origin(rebuilt) == stated_origin(champion) != {}
    assert stated_origin(agents.Network(GAME, champion.layers, "tanh"))["altered"]
    writer(tmp_path / "run", others=[]).checkpoint(rebuilt, 100)
    assert row_of(tmp_path / "run")["steps"] == row_of(champion)["steps"] + 100

    def blank(inputs, size):
        return agents.Layer(np.zeros((inputs, size)), np.zeros(size))

    own = agents.RecurrentNetwork(GAME, [blank(97, 3), blank(1, 3)], [blank(98, 7)])
    agents.save_weights(tmp_path / "gru.safetensors", own, {"steps": 5})
    loaded = agents.load(tmp_path / "gru.safetensors", GAME)
    assert stated_origin(own) == {}
    assert stated_origin(agents.RecurrentNetwork(GAME, loaded.cell, own.layers))["steps"] == 5
    mixed = agents.Network(GAME, [])
    mixed.layers += [*champion.layers, *loaded.layers]
    assert origin_as_loaded(mixed)["altered"]


def test_a_subclass_that_plays_in_its_own_way_is_not_stored_as_its_weights(tmp_path):
    class Contrary(agents.Network):
        def distribution(self, observations, masks):
            return masks / masks.sum(axis=1, keepdims=True)

    with pytest.raises(envs.InputError, match=r"not a Contrary.* plain `Network`.* activation"):
        training.export(Contrary(GAME, random_network(GAME).layers), tmp_path / "a.onnx", GAME)


@pytest.mark.parametrize("failing", ["run.json", "best", "learning_curve", "evaluations"])
def test_it_goes_on_after_a_failed_write(failing, tmp_path, monkeypatch):
    run, replace = writer(tmp_path), Path.replace
    run.checkpoint(random_network(GAME), 10)

    def full_disk(scratch, target):
        if target.name.startswith(failing):
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(scratch, target)

    with monkeypatch.context() as patch, pytest.raises((OSError, envs.InputError), match="space"):
        patch.setattr(Path, "replace", full_disk)
        run.checkpoint(random_network(GAME, 1), 20)
    run.checkpoint(random_network(GAME, 1), 20)
    assert [entry["steps"] for entry in writer(tmp_path, resume=True).history] == [10, 20]


def test_an_export_is_unfinished_only_if_its_run_is(tmp_path):
    run, file = writer(tmp_path / "run", steps=20), tmp_path / "shared.onnx"

    def cautions(source):
        training.export(source, file, overwrite=True)
        return row_of(file)["cautions"]

    run.checkpoint(agents.load("champion", GAME), 10)
    assert "unfinished, at 10 of 20" in cautions(run)[0]
    run.checkpoint(random_network(GAME), 20)
    assert cautions(run) == cautions(f"{tmp_path}/run@10") == []


def test_a_resumed_run_declares_its_new_partners_and_keeps_its_start(tmp_path):
    writer(tmp_path, others={"p": "polite"}).checkpoint(random_network(GAME), 10)
    with pytest.raises(envs.InputError, match="another start_from"):
        writer(tmp_path, others={"p": "polite"}, start_from="champion", resume=True)
    run = writer(tmp_path, others={"p": "stranger:name=echo"}, resume=True)
    run.checkpoint(random_network(GAME), 20)
    assert row_of(run, "alfea_strangers-v1")["held_out"] == ["echo"]
