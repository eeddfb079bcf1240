import copy

import numpy as np
import own_models
import pytest
import torch
from spellrace import agents, envs, training
from spellrace.agents.networks.weights import weights_digest
from spellrace.training.algorithms.ppo.autograd import AutogradPPO
from spellrace.training.algorithms.ppo.fast import FastPPO
from spellrace.training.algorithms.magnet import MirrorDescent
from stable_baselines3.common.logger import Logger
from support import decisions, slow
from torch.distributions import Categorical, kl_divergence
from torch.nn.utils import parameters_to_vector

GAME = envs.load("spellbook", tiles=12, events=[], hand_limit=1)
QUICK = {"streams": 16, "rollout": 8, "batch_size": 32, "evaluation_games": 8}
MAGNET, PROXIMAL, RATE, STEP = 0.7, 3.0, 0.25, 0.2


def distribution(policy, batch):
    return Categorical(
        logits=policy.get_distribution(batch.observations, batch.action_masks).distribution.logits
    )


def by_the_definition(policy, magnet, batch, epochs):
    """Plain descent on PPO's loss and torch's own KL, with nothing clipped."""
    with torch.no_grad():
        before = distribution(policy, batch)
        uniform = Categorical(logits=-1e8 * (1 - batch.action_masks))
        pulling = uniform if magnet is None else distribution(magnet, batch)
    optimiser = torch.optim.SGD(policy.parameters(), STEP)
    for _ in range(epochs):
        now, values = distribution(policy, batch), policy.predict_values(batch.observations)[:, 0]
        ratio = (now.log_prob(batch.actions[:, 0]) - batch.old_log_prob).exp()
        pulls = MAGNET * kl_divergence(now, pulling) + PROXIMAL * kl_divergence(now, before)
        loss = (pulls - ratio * batch.advantages + 0.5 * (values - batch.returns) ** 2).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


@pytest.mark.parametrize("rate", [0, RATE])
@pytest.mark.parametrize("kind", [FastPPO, AutogradPPO])
def test_an_update_by_hand_or_by_autograd_descends_the_papers_loss(kind, rate):
    options = {"n_steps": 8, "batch_size": 256, "n_epochs": 3, "seed": 0, "device": "cpu"}
    options |= {"clip_range": 99, "max_grad_norm": 99, "normalize_advantage": False}
    options |= {"policy_kwargs": {"optimizer_class": torch.optim.SGD}}
    options |= {"precision": "float32"} if kind is FastPPO else {}
    model = kind("MlpPolicy", training.vec_env("alfea", 8), STEP, **options)
    with torch.no_grad():  # first weights give nearly equal logits, which would hide mistakes
        model.policy.action_net.weight.mul_(100)
    model.mirror_descent, magnet = MirrorDescent(MAGNET, rate, PROXIMAL), None
    if rate:
        magnet = copy.deepcopy(model.policy)
        for name, parameter in magnet.named_parameters():
            model.mirror_descent.weights[name] = -parameter.detach()
            parameter.data.mul_(2 * rate - 1)
    reference, start = copy.deepcopy(model.policy), parameters_to_vector(model.policy.parameters())
    model.set_logger(Logger(None, []))
    model.collect_rollouts(model.env, model._setup_learn(1)[1], model.rollout_buffer, 8)
    by_the_definition(reference, magnet, next(model.rollout_buffer.get()), epochs=3)
    model.train()
    ours, theirs = (parameters_to_vector(one.parameters()) for one in (model.policy, reference))
    assert (ours - theirs).norm() < 1e-3 * (theirs - start).norm()


def test_a_uniform_magnet_keeps_the_policy_near_uniform(tmp_path):
    game, seen = "alfea", decisions("alfea", steps=2)

    def unevenness(name, **settings):
        run = training.train(
            game, tmp_path / name, steps=1024, checkpoint_steps=1024, **QUICK, **settings
        )
        policy = agents.load(f"{run.folder}@last:sample=true", game).probabilities(*seen)
        return np.abs(policy - seen[1] / seen[1].sum(axis=1, keepdims=True)).mean()

    assert unevenness("pulled", magnet=10) < unevenness("free") / 3


@pytest.mark.filterwarnings("ignore:Remembering has dropout")
@pytest.mark.parametrize("settings", [{"threads": 2}, slow({"model": own_models.Remembering})])
def test_a_run_resumes_with_its_magnet(tmp_path, settings):
    def last(run):
        return weights_digest(agents.load(f"{run.folder}@last", GAME))

    (config := tmp_path / "run.toml").write_text("magnet = 2\nmagnet_rate = 0.1\nproximal = 1")
    options = {"steps": 512, "checkpoint_steps": 256, "config": config, **QUICK, **settings}
    whole = training.train(GAME, tmp_path / "whole", **options)
    cut = training.train(GAME, tmp_path / "cut", callback=lambda _: False, **options)
    assert last(cut) != last(whole)
    assert last(training.train(GAME, cut.folder, resume=True)) == last(whole)
    if "model" not in settings:  # which is slow to trace
        assert last(training.train(GAME, tmp_path / "b", magnet_rate=0, **options)) != last(whole)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"magnet": 0.1, "algorithm": "lookahead"}, "need algorithm=ppo"),
        ({"proximal": 0.1, "learner": "stock"}, "learner=fast"),
        ({"magnet_rate": 0.1}, "needs a magnet above 0"),
        ({"magnet": -1}, "magnet cannot be -1"),
    ],
)
def test_it_is_refused_where_it_cannot_apply(tmp_path, settings, words):
    with pytest.raises(envs.InputError, match=words):
        training.train(GAME, tmp_path, **settings)
