"""Memory, the central critic, populations and kept checkpoints."""

import json
import shutil
from unittest import mock

import numpy as np
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.run_files import kept_checkpoints, weight_files
from spellrace.agents.rewards import Reward
from spellrace.agents.specs import Entrant
from spellrace.training.algorithms.global_state import training_conditions
from spellrace.training.runs.recorder import Checkpoints
from spellrace.training.runs.learner import Learner
from spellrace.training.runs.settings import tuned_settings
from spellrace.training.vec_envs import PartnersVecEnv, SeatVecEnv, TeamVecEnv
from support import decisions

TINY = {"streams": 48, "rollout": 8, "hidden": [16], "evaluation_games": 8, "checkpoint_steps": 384}


def tiny(game, out, steps=768, **settings):
    return training.train(game, out, steps=steps, **TINY | settings)


def rolled_out(game, **settings):
    """A learner just after its second rollout, so that its streams began that with memories."""
    game = envs.load(game)
    learner = Learner(game, tuned_settings(game, TINY | {"learning_rate": 0} | settings), [])
    with torch.no_grad():  # first weights give nearly equal logits, which would hide mistakes
        learner.model.policy.action_net.weight.mul_(60)
    with mock.patch("spellrace.training.runs.learner.fits_bfloat16", lambda space: False):
        learner.learn(2 * learner.rollout_steps, lambda steps: None)
    return learner


@pytest.mark.parametrize(("game", "central"), [("alfea", True), ("spellbook", False)])
def test_the_gradient_with_memory_runs_back_through_each_whole_rollout(game, central):
    settings = {"memory": 8, "central_critic": central, "rollout": 12, "epochs": 1, "anneal": False}
    with training_conditions():
        model = rolled_out(game, **settings).model  # its one minibatch leaves its gradient behind
    policy, buffer = model.policy, model.rollout_buffer
    assert buffer.episode_starts.any()
    assert buffer.first_memory.any()
    advantages = torch.tensor(buffer.advantages)
    advantages = (advantages - advantages.mean()) / advantages.std()

    loss, memory = 0, buffer.first_memory
    for step, inputs in enumerate(buffer.inputs):
        own, rest = inputs[:, : policy.own], inputs[:, policy.own :]
        memory = memory * torch.tensor(1 - buffer.episode_starts[step])[:, None]
        choosing = torch.tensor(buffer.action_masks[step].sum(axis=1) > 1)
        memory = torch.where(choosing[:, None], policy.cell(own, memory), memory)
        actor, critic = policy.mlp_extractor(torch.cat([own, memory, rest], 1))
        choice = torch.distributions.Categorical(
            logits=policy.action_net(actor) + buffer.penalties[step]
        )
        ratio = (choice.log_prob(buffer.chosen[step]) - buffer.chosen_log_probabilities[step]).exp()
        np.testing.assert_allclose(ratio.detach(), 1, atol=1e-4)
        error = policy.value_net(critic)[:, 0] - torch.tensor(buffer.returns[step])
        loss += (
            0.5 * error**2 - ratio * advantages[step] - model.ent_coef * choice.entropy()
        ).sum()
    theirs = torch.autograd.grad(loss / advantages.numel(), [*policy.parameters()])
    clipping = min(1, model.max_grad_norm / torch.cat([one.flatten() for one in theirs]).norm())
    for parameter, wanted in zip(policy.parameters(), theirs, strict=True):
        assert (parameter.grad - clipping * wanted).norm() < 1e-3 * clipping * wanted.norm()


def test_a_saved_recurrent_network_plays_as_it_did_in_training(tmp_path):
    with training_conditions():
        learner = rolled_out("alfea", memory=8, central_critic=True, rollout=12)
    agents.save_weights(tmp_path / "gru.safetensors", learner.network())
    network = agents.load(f"{tmp_path / 'gru.safetensors'}:sample=true", "alfea")
    buffer = learner.model.rollout_buffer
    memory = buffer.first_memory.numpy()
    for step, inputs in enumerate(buffer.observations):
        memory = memory * (1 - buffer.episode_starts[step, :, None])
        seen = inputs[:, :97], buffer.action_masks[step]
        shares, memory = network.probabilities_with_memory(*seen, memory)
        chosen = np.take_along_axis(shares, buffer.actions[step], 1)[:, 0]
        np.testing.assert_allclose(np.log(chosen), buffer.log_probs[step], atol=1e-4)
    forgetful, _ = network.probabilities_with_memory(*seen, 0 * memory)
    assert np.abs(forgetful - shares).max() > 0.01


@pytest.mark.parametrize("learner", ["fast", "stock"])
def test_only_the_central_critic_sees_the_other_seats(learner):
    game = envs.load("alfea")
    settings = tuned_settings(game, TINY | {"central_critic": True, "learner": learner})
    policy = Learner(game, settings, []).model.policy
    seen = torch.rand(5, 4 * 97)
    changed = torch.cat([seen[:, :97], torch.rand(5, 3 * 97)], 1)
    (actor, critic), (same, other) = (policy.mlp_extractor(one) for one in (seen, changed))
    assert torch.equal(actor, same)
    assert not torch.allclose(critic, other)


def test_a_stream_is_followed_by_the_seats_after_it():
    game, greedy = envs.load("alfea"), [Entrant("greedy", "greedy")]
    for env in (
        TeamVecEnv(game, 4, all_seats=True),
        SeatVecEnv(game, 16, greedy, all_seats=True),
        PartnersVecEnv(game, 8, greedy, own_seats=[1, 3], all_seats=True),
    ):
        env.reset()
        shown = env.step(env.action_masks().argmax(axis=1))[0].reshape(16, 4, 97)
        seats = shown[..., game.layout["seat"]].argmax(axis=2)
        assert (seats == (seats[:, :1] + np.arange(4)) % 4).all()
        positions = game.layout.by_seat(shown, "position")[..., 0]
        assert (positions[:, 0] == positions[:, :, 0]).all()


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("alfea", {"memory": 4, "central_critic": True, "population": 2, "own_seats": [1, 2]}),
        ("spellbook", {"memory": 4, "central_critic": True, "mode": "pool", "threads": 2}),
        ("alfea", {"learner": "stock", "central_critic": True, "population": 1}),
    ],
)
def test_the_baselines_combine_and_a_killed_run_ends_the_same(
    tmp_path, monkeypatch, game, settings
):
    settings |= {"population_steps": 768} if "population" in settings else {}
    whole = tiny(game, tmp_path / "whole", **settings)
    publish = Checkpoints.publish

    def die(self, network):
        publish(self, network)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "publish", die)
    with pytest.raises(KeyboardInterrupt):
        tiny(game, tmp_path / "cut", **settings)
    monkeypatch.undo()
    cut = training.train(game, tmp_path / "cut", resume=True)
    assert (cut.folder / "last.safetensors").read_bytes() == (
        whole.folder / "last.safetensors"
    ).read_bytes()
    assert hasattr(agents.load(cut, game), "memory_size") == ("memory" in settings)
    assert ("population" in cut.best["with"]) == ("population" in settings)


def test_memory_starts_unread_from_a_network_that_has_none(tmp_path):
    run = tiny("alfea", tmp_path, 1, memory=4, hidden=[128, 128], start_from="champion")
    started, champion = (agents.load(spec, "alfea") for spec in (f"{run.folder}@0", "champion"))
    seen = decisions("alfea")
    shares, _ = started.probabilities_with_memory(*seen, np.ones((len(seen[0]), 4)))
    assert (shares == champion.probabilities(*seen)).mean() > 0.9999


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    options = TINY | {"steps": 2000, "checkpoint_steps": 500, "workers": 1}
    training.train_seeds("alfea", folder, [2, 10], **options)
    return folder


def test_checkpoints_are_named_by_their_steps(study):
    run = study / "seed-2"
    assert list(kept_checkpoints(run)) == [0, 768, 1152, 1536, 2304]
    for tag, steps in (("0", 0), ("500", 768), ("1_000", 1152), ("1536", 1536), ("2000", 2304)):
        assert weight_files(f"{run}@{tag}") == [run / f"checkpoints/{steps}.safetensors"]
    last, named = (agents.load(f"a={run}@{tag}:sample=true", "alfea") for tag in ("last", 2000))
    assert named.sample
    assert np.array_equal(last.layers[0].weight, named.layers[0].weight)
    for steps in (100, 9999):
        with pytest.raises(envs.InputError, match=f"no checkpoint at step {steps}.* 768, 1152"):
            agents.load(f"{run}@{steps}", "alfea")


def test_checkpoints_need_not_be_kept(tmp_path):
    run = tiny("alfea", tmp_path, 1, keep_checkpoints=False)
    with pytest.raises(envs.InputError, match="keep_checkpoints=true"):
        agents.load(f"{run.folder}@0", "alfea")


def test_a_folder_of_seeds_is_a_population_that_a_run_keeps_a_copy_of(study, tmp_path):
    assert [file.parent.name for file in weight_files(study)] == ["seed-2", "seed-10"]
    sizes = [len(agents.load(f"{study}{tag}", "alfea").members) for tag in ("", "@500", "@stages")]
    assert sizes == [2, 2, 6]
    shutil.copytree(study, tmp_path / "partners")
    options = {"others": tmp_path / "partners", "draw": "game", "anneal": False}
    whole, cut = (
        tiny("alfea", tmp_path / n, steps, **options) for n, steps in (("a", 768), ("b", 384))
    )
    shutil.rmtree(tmp_path / "partners")
    cut = training.train("alfea", cut.folder, resume=True, steps=768)
    assert cut.history[-1]["with"] == whole.history[-1]["with"]
    assert json.loads((cut.folder / "run.json").read_text())["company"]["others"][0]["members"] == 2
    assert evaluation.tournament("alfea", [study, "greedy"], games=64).summary["games"] == 64


def test_likes_pay_for_actions_and_for_fields():
    game = envs.load("alfea")
    env = TeamVecEnv(game, 8, reward=Reward(game, likes={"red": 2.0, "position[0]": -1.0}))
    env.reset()
    seen, rewards, _, _ = env.step(actions := env.action_masks().argmax(axis=1))
    wanted = 2 * (actions == 0) - seen[:, game.layout["position[0]"].start]
    np.testing.assert_allclose(rewards, wanted, atol=1e-6)
    assert len(set(rewards.tolist())) > 2


@pytest.mark.parametrize(
    ("game", "settings", "words"),
    [
        ("alfea", {"memory": 4, "learner": "stock"}, "needs learner=fast"),
        ("alfea", {"own_seats": 2}, "needs `others` or `population`"),
        ("alfea", {"own_seats": 5, "others": "greedy"}, "there are 4 seats"),
        ("spellbook", {"own_seats": 2, "others": "greedy"}, "take turns"),
        ("alfea", {"likes": {"rde": 1}}, "did you mean 'red'"),
        ("alfea", {"draw": "round", "others": "greedy"}, "unknown draw"),
        ("alfea", {"population": 2, "mode": "self"}, "takes no others"),
    ],
)
def test_settings_that_do_not_fit_are_refused_before_anything_is_written(
    tmp_path, game, settings, words
):
    with pytest.raises(envs.InputError, match=words):
        tiny(game, tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
