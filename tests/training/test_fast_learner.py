import copy
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from spellrace import envs, training
from spellrace.common.errors import InputError
from spellrace.training import FastPPO, Muon
from spellrace.training.algorithms.ppo.buffer import TensorBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger
from torch.utils._python_dispatch import TorchDispatchMode

RELU = {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [48, 32], "vf": [40]}}
SMALL = {"n_steps": 12, "batch_size": 192, "n_epochs": 2, "ent_coef": 0.05, "seed": 3}


def alfea():
    return training.vec_env("alfea", 16, shaping=0.3)


def cut_off_race():
    return training.vec_env(envs.load("spellbook", max_turns=12), 64, others="greedy")


def dict_observations():
    return make_vec_env(lambda: gymnasium.make("spellrace/Spellbook-v0"), 16, seed=0)


def wide():
    return training.vec_env("alfea", 100)


def weights_of(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()


def collect(model):
    model.set_logger(Logger(None, []))
    _, callback = model._setup_learn(1)
    assert model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)


def twins(make, policy="MlpPolicy", precision="float32", **options):
    """Ours with a rollout, and the stock learner with the same weights and the same moves."""
    options = SMALL | {"device": "cpu"} | options
    ours = FastPPO(policy, make(), precision=precision, **copy.deepcopy(options))
    stock = MaskablePPO(policy, make(), **copy.deepcopy(options))
    assert isinstance(ours.rollout_buffer, TensorBuffer)
    with torch.no_grad():  # first weights give nearly equal logits, which would hide mistakes
        ours.policy.action_net.weight.mul_(60)
    stock.policy.load_state_dict(ours.policy.state_dict())
    collect(ours)
    moves = iter(ours.rollout_buffer.chosen)

    def replay(observations, action_masks):
        actions = next(moves)
        return actions, *stock.policy.evaluate_actions(observations, actions, action_masks)[:2]

    stock.policy.forward = replay
    collect(stock)
    return ours, stock


def updates(*models):
    for model in models:
        before = weights_of(model)
        np.random.seed(0)
        model.train()
        yield weights_of(model) - before


# Plain descent moves each weight by its gradient, which Adam would rescale.
DESCENT = {"optimizer_class": torch.optim.SGD}


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (alfea, {"policy_kwargs": RELU}),
        (alfea, {"policy_kwargs": RELU | {"optimizer_class": Muon}, "n_epochs": 1}),
        (alfea, {"policy_kwargs": DESCENT, "learning_rate": 0.3, "clip_range": 0.02}),
        (alfea, {"learning_rate": 0.003, "target_kl": 0.002, "n_epochs": 9}),
        (alfea, {"policy_kwargs": {"net_arch": []}, "batch_size": 500}),
        (wide, {"policy_kwargs": RELU | DESCENT, "learning_rate": 0.1, "batch_size": 4800}),
        (cut_off_race, {"policy_kwargs": RELU | DESCENT, "learning_rate": 0.1, "gamma": 0.9}),
        (cut_off_race, {"clip_range_vf": 0.01, "normalize_advantage": False, "max_grad_norm": 9}),
        (dict_observations, {"policy": "MultiInputPolicy"}),
    ],
)
@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
def test_one_float32_rollout_and_update_are_those_of_the_stock_learner(make, options):
    ours, stock = twins(make, **options)
    for name in ("rewards", "values", "log_probs", "advantages", "returns", "action_masks"):
        mine, theirs = (getattr(model.rollout_buffer, name) for model in (ours, stock))
        np.testing.assert_allclose(mine, theirs, atol=2e-5, err_msg=name)
    mine, theirs = updates(ours, stock)
    assert theirs.norm() > 0.01
    assert (mine - theirs).norm() < 0.002 * theirs.norm()
    assert ours.logger.name_to_value == pytest.approx(stock.logger.name_to_value, abs=1e-4)


def test_a_bfloat16_update_points_the_same_way():
    options = {"policy_kwargs": RELU | DESCENT, "n_epochs": 1, "batch_size": 768}
    ours, stock = twins(alfea, precision="bfloat16", learning_rate=0.1, **options)
    assert ours.rollout_buffer.inputs.dtype == torch.bfloat16
    mine, theirs = updates(ours, stock)
    assert 0 < (mine - theirs).norm() < 0.1 * theirs.norm()


def test_frozen_parameters_stay_as_they_are():
    ours, stock = twins(alfea)
    for model in (ours, stock):
        model.policy.mlp_extractor.requires_grad_(False)
    mine, theirs = updates(ours, stock)
    assert (theirs == 0).float().mean() > 0.9
    assert (mine - theirs).norm() < 0.002 * theirs.norm()


def test_actions_are_drawn_as_the_policy_says_and_never_illegally():
    model = FastPPO("MlpPolicy", alfea(), precision="float32", **SMALL)
    chances = torch.tensor([0.0, 0.1, 0.0, 0.6, 0.3, 0.0, 0.0])
    with torch.no_grad():
        model.policy.action_net.weight.zero_()
        model.policy.action_net.bias.copy_(torch.tensor([50.0, 1, 50, 6, 3, 50, 50]).log())
    stacks = model.policy.stacks(97, torch.float32)
    chosen, logs = stacks.sample(torch.zeros(40_000, 97), -1e8 * (chances == 0)[:, None])
    shares = chosen.bincount(minlength=7) / len(chosen)
    assert shares[chances == 0].sum() == 0
    assert shares.tolist() == pytest.approx(chances.tolist(), abs=0.01)
    assert torch.allclose(logs.exp(), chances[chosen], atol=1e-5)


def test_an_update_on_another_device_never_waits_for_a_value():
    """The meta device holds no data, so a stray CPU tensor or a read raises, as it would stall."""
    model = FastPPO("MlpPolicy", alfea(), **SMALL)
    model.device = torch.device("meta")
    model._setup_model()
    model.policy.optimizer = Muon(model.policy.parameters())
    model.set_logger(Logger(None, []))
    model._log_update = lambda *figures: None  # the one read
    sent = []

    class Transfers(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
            result = operation(*arguments, **keywords or {})
            if operation is torch.ops.aten._to_copy.default and arguments[0].is_cpu:
                sent.extend([result.shape] * result.is_meta)
            return result

    with Transfers():
        model.train()
    assert model.policy.optimizer.state[model.policy.action_net.weight]["step"] == 8
    assert sent == [(3, 12, 64), (768,), (768,)]  # the advantages, and each epoch's order


def test_a_saved_model_loads_in_either_class_and_imports(tmp_path):
    env = alfea()
    options = {"policy_kwargs": {"optimizer_class": Muon}, **SMALL}
    ours = FastPPO("MlpPolicy", env, **options).learn(1)
    ours.save(tmp_path / "ours.zip")
    MaskablePPO("MlpPolicy", env, **SMALL).save(tmp_path / "stock.zip")
    for kind, name in ((FastPPO, "ours"), (MaskablePPO, "ours"), (FastPPO, "stock")):
        loaded = kind.load(tmp_path / f"{name}.zip", env)
        before = weights_of(loaded)
        assert before.equal(weights_of(ours)) == (name == "ours")
        assert isinstance(loaded.rollout_buffer, TensorBuffer) == (kind is FastPPO)
        assert not weights_of(loaded.learn(1)).equal(before)
    network = training.import_sb3(tmp_path / "ours.zip", "alfea", tmp_path / "ours.safetensors")
    seen, masks = env.reset(), env.action_masks()
    wanted = ours.predict(seen, action_masks=masks, deterministic=True)[0]
    assert (network.probabilities(seen, masks).argmax(axis=1) == wanted).all()


def test_callbacks_see_each_step_and_can_stop_it_and_episodes_are_logged():
    class Stop(BaseCallback):
        def _on_step(self):
            assert self.locals["actions"].shape == self.locals["rewards"].shape == (16,)
            return self.n_calls < 100

    model = FastPPO("MultiInputPolicy", dict_observations(), **SMALL).learn(10**6, Stop())
    assert model.num_timesteps == 1600
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1, 1}


def test_what_has_no_quick_way_warns_and_learns_as_the_stock_learner_does():
    options = {"policy_kwargs": {"activation_fn": torch.nn.ELU}, **SMALL}
    with pytest.warns(UserWarning, match="its activation is ELU"):
        ours = FastPPO("MlpPolicy", alfea(), **options).learn(1)
    assert weights_of(ours).equal(weights_of(MaskablePPO("MlpPolicy", alfea(), **options).learn(1)))
    with warnings.catch_warnings(action="error"):
        FastPPO("MlpPolicy", alfea(), **SMALL)
    with pytest.raises(InputError, match="unknown precision 'float16'"):
        FastPPO("MlpPolicy", alfea(), precision="float16")


def test_muon_steps_equally_far_in_every_direction_and_leaves_the_rest_to_adam():
    torch.manual_seed(0)
    matrix, bias = (torch.zeros(shape, requires_grad=True) for shape in ((64, 32), (8,)))
    left, _, right = torch.linalg.svd(torch.randn(64, 32), full_matrices=False)
    matrix.grad, bias.grad = left * torch.linspace(1, 10, 32) @ right, torch.arange(1.0, 9)
    Muon([matrix, bias], lr=0.1, ratio=10).step()
    lengths = -(left.T @ matrix.detach() @ right.T).diagonal()
    assert 0.6 < lengths.min() < lengths.max() < 1.25
    assert bias.tolist() == pytest.approx([-0.1] * 8)


def test_muon_decays_and_maximises_the_hidden_layers_and_leaves_an_added_group_to_adam():
    matrix, idle, bias = (torch.ones(shape, requires_grad=True) for shape in [(32, 32)] * 2 + [3])
    matrix.grad, idle.grad, bias.grad = torch.eye(32), torch.zeros(32, 32), torch.ones(3)
    Muon([idle], lr=0.01, ratio=10, weight_decay=0.5).step()
    assert torch.allclose(idle, torch.tensor(0.95))
    climbing = Muon([matrix], lr=0.01, maximize=True)
    climbing.add_param_group({"params": [bias]})
    climbing.step()
    assert (matrix.diagonal() > 1.05).all()
    assert bias.tolist() == pytest.approx([1.01] * 3)


def few():
    return training.vec_env("alfea", 4)


def tie_first_layers(policy):
    policy.mlp_extractor.value_net[0] = policy.mlp_extractor.policy_net[0]


CHANGES = {
    "LayerNorm": lambda policy: policy.mlp_extractor.policy_net.append(torch.nn.LayerNorm(64)),
    "Tanh, Linear, Tanh, Linear, Linear": lambda policy: policy.mlp_extractor.value_net.append(
        torch.nn.Linear(64, 64)
    ),
    "action_net has a hook": lambda policy: policy.action_net.register_forward_hook(
        lambda module, inputs, logits: 50 * logits
    ),
    "value_net.weight has a hook": lambda policy: policy.value_net.weight.register_hook(torch.neg),
    "action_net.forward has been replaced": lambda policy: setattr(
        policy.action_net, "forward", lambda hidden: hidden[:, :7]
    ),
    "share a parameter": tie_first_layers,
}


@pytest.mark.parametrize("words", CHANGES)
def test_a_policy_that_is_changed_after_it_is_made_learns_as_the_stock_learner_does(words):
    class Change(BaseCallback):
        starts = 0

        def _on_rollout_start(self):
            self.starts += 1
            CHANGES[words](self.model.policy)

        def _on_step(self):
            return True

    with pytest.warns(UserWarning, match=words):
        ours = FastPPO("MlpPolicy", few(), **SMALL).learn(1, change := Change())
    stock = MaskablePPO("MlpPolicy", few(), **SMALL).learn(1, Change())
    assert change.starts == 1
    assert weights_of(ours).equal(weights_of(stock))


def test_a_hook_that_is_added_between_a_rollout_and_its_update_runs():
    ours, stock = twins(alfea)
    for model in (ours, stock):
        model.policy.value_net.register_forward_hook(lambda module, inputs, values: -values)
    with pytest.warns(UserWarning, match="value_net has a hook"):
        mine, theirs = updates(ours, stock)
    assert (mine - theirs).norm() < 0.002 * theirs.norm()


def test_a_stale_gradient_of_another_parameter_is_not_applied():
    model, extra = FastPPO("MlpPolicy", few(), **SMALL), torch.zeros(1, requires_grad=True)
    model.policy.optimizer.add_param_group({"params": [extra]})
    extra.grad = torch.ones(1)
    model.learn(1)
    assert extra.item() == 0


class Counter(gymnasium.Env):
    """It shows `start` plus 1/128 for each step, pays a whole number and is cut off."""

    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, start=0):
        self.start = start
        self.observation_space = gymnasium.spaces.Box(start, start + 1, (1,))

    def action_masks(self):
        return np.ones(2, np.bool_)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.shown(), {}

    def step(self, action):
        self.steps += 1
        return self.shown(), 1, False, self.steps == 10, {}

    def shown(self):
        return np.array([self.start + self.steps / 128], np.float32)


class DiscreteCounter(Counter):
    def __init__(self):
        self.observation_space = gymnasium.spaces.Discrete(11)

    def shown(self):
        return self.steps


def counters(kind=Counter, **options):
    return make_vec_env(kind, 16, env_kwargs=options)


@pytest.mark.parametrize(
    ("make", "policy"),
    [
        (alfea, "MlpPolicy"),
        (lambda: counters(DiscreteCounter), "MlpPolicy"),
        (dict_observations, "MultiInputPolicy"),
    ],
)
def test_the_buffer_takes_and_gives_what_the_stock_one_does(make, policy):
    ours, stock = twins(make, policy)

    def samples(model):
        np.random.seed(0)
        return list(model.rollout_buffer.get(100))

    torch.testing.assert_close(samples(ours), samples(stock), atol=2e-5, rtol=0)
    for model in (ours, stock):  # as a subclass with a rollout of its own would fill it
        model.rollout_buffer.reset()
        for _ in range(model.n_steps):
            numbers = torch.arange(model.n_envs) / 10
            masks = np.eye(model.action_space.n)[np.ones(model.n_envs, int)]
            step = masks.argmax(axis=1), numbers.numpy(), masks[:, 0], numbers, -numbers
            model.rollout_buffer.add(stock._last_obs, *step, action_masks=masks)
    torch.testing.assert_close(samples(ours), samples(stock))


def test_whole_number_rewards_are_added_to_when_an_episode_is_cut_off():
    env = counters()
    step = env.step_wait

    def as_subprocesses_give_them():
        seen, rewards, *rest = step()
        return seen, rewards.astype(np.int64), *rest

    env.step_wait = as_subprocesses_give_them
    ours, stock = (
        kind("MlpPolicy", one, **SMALL) for kind, one in [(FastPPO, env), (MaskablePPO, counters())]
    )
    collect(ours), collect(stock)
    assert (ours.rollout_buffer.rewards[9] != 1).all()
    np.testing.assert_allclose(ours.rollout_buffer.rewards, stock.rollout_buffer.rewards, atol=1e-6)


def test_large_observations_are_not_rounded_to_bfloat16():
    with pytest.warns(UserWarning, match="uses float32 here"):
        model = FastPPO("MlpPolicy", counters(start=1000), precision="bfloat16", **SMALL)
    collect(model)
    assert model.rollout_buffer.observations[:10, 0, 0].tolist() == [
        1000 + n / 128 for n in range(10)
    ]


def test_large_values_are_not_rounded_to_bfloat16():
    model = FastPPO("MlpPolicy", counters(), precision="bfloat16", **SMALL)
    torch.nn.init.constant_(model.policy.value_net.bias, 99)
    collect(model)
    buffer = model.rollout_buffer
    wanted = model.policy.values(buffer.observations[:, 0])
    assert len(wanted.unique()) == 10
    np.testing.assert_allclose(buffer.values[:, 0], wanted, atol=1e-4)
    assert next(updates(model)).norm() > 0
