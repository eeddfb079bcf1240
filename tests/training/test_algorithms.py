"""The algorithms' updates, each held to an independent statement of it."""

import copy

import numpy as np
import pytest
import torch
from learners import as_vector, learner_for
from sb3_contrib import MaskablePPO
from spellrace import agents, envs, training
from spellrace.agents.specs import parse_agent
from spellrace.training.algorithms.settings import ALGORITHMS, AlgorithmSettings
from spellrace.training.models.categorical import Categorical
from spellrace.training.runs.learner import learn
from spellrace.training.runs.settings import tuned_settings
from torch import distributions

ONE_BATCH = {"batch_size": 10**6, "anneal": False}


def descending(learner, rate):
    """Plain descent moves each weight by its gradient, which Adam would rescale."""
    learner.policy.optimizer = torch.optim.SGD(learner.policy.parameters(), rate)
    return learner


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("alfea", {"clip_range": 0.02}),
        ("alfea", {"central_critic": True, "activation": "tanh", "encoder": True}),
        (envs.load("spellbook", max_turns=12), {"others": "greedy", "gamma": 0.9}),
    ],
    ids=["clipped", "central", "cut off"],
)
def test_a_rollout_and_its_update_are_those_of_maskable_ppo(game, settings):
    settings = settings | ONE_BATCH | {"epochs": 3, "learning_rate": 0.3, "rollout": 12}
    others = [parse_agent("greedy")] * ("others" in settings)
    ours, stock = (
        descending(learner_for(game, others, learner=kind, critic=[32], **settings), 0.3)
        for kind in ("fast", "stock")
    )
    start = as_vector(ours.policy)
    with ours.stretch():
        ours.collect(), ours.update()
    moves = iter((rollout := ours.algorithm.rollout).actions)

    def replay(observations, action_masks):
        actions = next(moves)
        return actions, *stock.policy.evaluate_actions(observations, actions, action_masks)[:2]

    stock.policy.forward = replay
    with stock.stretch():
        stock.collect(), stock.update()
    assert type(stock.algorithm._model) is MaskablePPO
    assert rollout.cut_off_values.any() == ("others" in settings)
    mine, theirs = as_vector(ours.policy) - start, as_vector(stock.policy) - start
    assert (mine - theirs).norm() < 0.002 * theirs.norm() > 1e-4
    logged = [one.algorithm.logger.name_to_value for one in (ours, stock)]
    for name in ("policy_gradient_loss", "entropy_loss", "value_loss", "clip_fraction"):
        assert logged[0][f"train/{name}"] == pytest.approx(logged[1][f"train/{name}"], abs=1e-4)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_update_in_bfloat16_points_the_same_way(algorithm):
    exact = descending(learner_for("alfea", algorithm=algorithm, **ONE_BATCH), 0.1)
    with exact.stretch():
        exact.collect()
    start, moved = copy.deepcopy(exact.policy.state_dict()), []
    for coarse in (False, True):
        exact.policy.load_state_dict(start)
        before, exact.policy.in_bfloat16 = as_vector(exact.policy), coarse
        exact.update()
        moved.append(as_vector(exact.policy) - before)
    assert 0 < (moved[1] - moved[0]).norm() < 0.1 * moved[0].norm()


@pytest.mark.parametrize("rate", [0, 0.25])
def test_mirror_descent_descends_the_papers_loss(rate):
    settings = {"magnet": 0.7, "magnet_rate": rate, "proximal": 3.0, "clip_range": 10, "epochs": 3}
    settings |= ONE_BATCH | {"learning_rate": 0.2, "entropy": 0, "gae_lambda": 0, "gamma": 0}
    learner = descending(learner_for("alfea", **settings), 0.2)
    policy, magnet = copy.deepcopy(learner.policy), copy.deepcopy(learner.policy)
    learner.algorithm.restore(
        {f"magnet.{name}": -one.data for name, one in magnet.named_parameters()}
    )
    for weight in magnet.parameters():
        weight.data.mul_(2 * rate - 1 if rate else 0)
    start = as_vector(policy)
    with learner.stretch():
        learner.collect(), learner.update()
    rollout = learner.algorithm.rollout._make(
        part.flatten(0, 1) for part in learner.algorithm.rollout
    )

    def distribution(of):
        stock = of.get_distribution(rollout.observations, rollout.masks)
        return distributions.Categorical(logits=stock.distribution.logits)

    with torch.no_grad():
        before, pulling = distribution(policy), distribution(magnet)
    advantages = rollout.rewards - rollout.values
    advantages = (advantages - advantages.mean()) / advantages.std()
    for _ in range(3):
        now, values = distribution(policy), policy.predict_values(rollout.observations)[:, 0]
        ratio = (now.log_prob(rollout.actions) - before.log_prob(rollout.actions)).exp()
        to_magnet, to_before = (distributions.kl_divergence(now, one) for one in (pulling, before))
        loss = 0.7 * to_magnet + 3 * to_before - ratio * advantages
        policy.optimizer.zero_grad()
        (loss + 0.5 * (values - rollout.rewards) ** 2).mean().backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
        policy.optimizer.step()
    theirs = as_vector(policy)
    assert (as_vector(learner.policy) - theirs).norm() < 1e-3 * (theirs - start).norm()


def after_two_rollouts(game, **settings):
    """So that its streams began the last with memories. Its gradient is left behind."""
    settings |= ONE_BATCH | {"memory": 8, "rollout": 12, "learning_rate": 0}
    learner = learner_for(game, **settings)
    learn([learner], 2 * learner.rollout_steps)
    return learner


@pytest.mark.parametrize(("game", "central"), [("alfea", True), ("spellbook", False)])
def test_the_gradient_with_memory_runs_back_through_each_whole_rollout(game, central):
    learner = after_two_rollouts(game, central_critic=central, gamma=0)
    policy, rollout = learner.policy, learner.algorithm.rollout
    assert rollout.ended[:-1].any() and rollout.memory[0].any()
    advantages = rollout.rewards - rollout.values
    advantages = (advantages - advantages.mean()) / advantages.std()
    loss, memory = 0, rollout.memory[0]
    for step, inputs in enumerate(rollout.observations):
        own, rest, masks = inputs[:, : policy.own], inputs[:, policy.own :], rollout.masks[step]
        memory = torch.where(masks.sum(1, keepdim=True) > 1, policy.cell(own, memory), memory)
        actor, critic = policy.mlp_extractor(torch.cat([own, memory, rest], 1))
        torch.testing.assert_close(logits := policy.action_net(actor), rollout.logits[step])
        choice = distributions.Categorical(logits=logits.masked_fill(~masks, -1e8))
        gain = choice.log_prob(rollout.actions[step]) * advantages[step]
        error = policy.value_net(critic)[:, 0] - rollout.rewards[step]
        loss += (0.5 * error**2 - gain - learner.settings.entropy * choice.entropy()).sum()
        memory = memory * ~rollout.ended[step, :, None]
    theirs = torch.autograd.grad(loss / advantages.numel(), [*policy.parameters()])
    clipping = min(1, 0.5 / torch.cat([one.flatten() for one in theirs]).norm())
    for parameter, wanted in zip(policy.parameters(), theirs, strict=True):
        assert (parameter.grad - clipping * wanted).norm() < 1e-3 * clipping * wanted.norm()


def test_a_saved_recurrent_network_plays_as_it_did_in_training(tmp_path):
    learner = after_two_rollouts("alfea", central_critic=True)
    agents.save_weights(tmp_path / "gru.safetensors", learner.network(sample=True))
    network, rollout = agents.load(tmp_path / "gru.safetensors", "alfea"), learner.algorithm.rollout
    memory = rollout.memory[0].numpy()
    for step, inputs in enumerate(rollout.observations.numpy()):
        seen = inputs[:, :97], rollout.masks[step].numpy()
        shares, memory = network.probabilities_with_memory(*seen, memory)
        played = Categorical.of(rollout.logits[step], rollout.masks[step]).probabilities
        np.testing.assert_allclose(shares, played, atol=1e-4)
        memory = memory * ~rollout.ended[step, :, None].numpy()
    forgetful, _ = network.probabilities_with_memory(*seen, 0 * memory)
    assert np.abs(forgetful - shares).max() > 0.01


@pytest.mark.parametrize("learner", ["fast", "stock"])
def test_only_the_central_critic_sees_the_other_seats(learner):
    policy = learner_for("alfea", central_critic=True, learner=learner).policy
    seen = torch.rand(5, 4 * 97)
    changed = torch.cat([seen[:, :97], torch.rand(5, 3 * 97)], 1)
    (actor, critic), (same, other) = (policy.mlp_extractor(one) for one in (seen, changed))
    assert torch.equal(actor, same)
    assert not torch.allclose(critic, other)


def test_actions_are_drawn_as_the_policy_says_and_never_illegally():
    chances = torch.tensor([0.0, 0.1, 0.0, 0.6, 0.3, 0.0, 0.0]).expand(40_000, -1)
    logits = torch.tensor([50.0, 1, 50, 6, 3, 50, 50]).log().expand(40_000, -1)
    chosen = (policy := Categorical.of(logits, chances > 0)).sample()
    shares = chosen.bincount(minlength=7) / len(chosen)
    assert shares[chances[0] == 0].sum() == 0
    assert shares.tolist() == pytest.approx(chances[0].tolist(), abs=0.01)
    assert torch.allclose(policy.log_probability(chosen).exp(), chances[0, chosen], atol=1e-5)


def test_learners_of_any_kind_all_collect_before_any_updates():
    learners, calls = [learner_for("alfea_mini", algorithm=name) for name in ALGORITHMS], []
    for learner in learners:
        for name in ("collect", "update"):
            call = getattr(learner.algorithm, name)
            setattr(learner.algorithm, name, lambda *a, n=name, c=call: calls.append(n) or c(*a))
    learn(learners, 768)
    assert calls == (["collect"] * len(learners) + ["update"] * len(learners)) * 2
    assert {learner.steps for learner in learners} == {768}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_two_lengths_of_a_run_differ_in_nothing_else(algorithm):
    short, long = (
        tuned_settings(envs.load("alfea"), {"algorithm": algorithm, "steps": steps}).plain()
        for steps in (100_000, 10_000_000)
    )
    assert {name for name in short if short[name] != long[name]} == {"steps", "checkpoint_steps"}


@pytest.mark.parametrize("given", [{"learner": "stock"}, {"start_from": "champion"}])
def test_the_stock_learner_and_fine_tuning_make_gentle_updates(given):
    settings = tuned_settings(envs.load("alfea"), given | {"epochs": 3})
    assert (settings.optimiser, settings.epochs, settings.batch_size) == ("adam", 3, 2048)
    assert training.TrainSettings().optimiser == "muon"


def test_no_two_algorithms_have_a_setting_of_one_name():
    shared = AlgorithmSettings.model_fields.keys()
    own = [name for group in ALGORITHMS.values() for name in group.model_fields.keys() - shared]
    assert len(own) == len(set(own))
