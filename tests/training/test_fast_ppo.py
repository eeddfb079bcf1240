"""`FastPPO` and `Muon`, for trainers that build on Stable-Baselines3."""

import gymnasium
import pytest
import torch
from learners import as_vector
from sb3_contrib import MaskablePPO
from spellrace import envs, training
from spellrace.training import FastPPO, Muon
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

SMALL = {"n_steps": 24, "batch_size": 192, "n_epochs": 2, "ent_coef": 0.05, "seed": 3}


def alfea():
    return training.vec_env("alfea", 4, shaping=0.3)


def dict_observations():
    return make_vec_env(lambda: gymnasium.make("spellrace/Spellbook-v0"), 8, seed=0)


@pytest.mark.parametrize(
    ("policy", "make"), [("MlpPolicy", alfea), ("MultiInputPolicy", dict_observations)]
)
def test_in_float32_it_learns_exactly_as_maskable_ppo_does(policy, make):
    ours = FastPPO(policy, make(), precision="float32", **SMALL).learn(500)
    stock = MaskablePPO(policy, make(), **SMALL).learn(500)
    assert as_vector(ours.policy).equal(as_vector(stock.policy))
    rewards = [[episode["r"] for episode in model.ep_info_buffer] for model in (ours, stock)]
    assert rewards[0] == rewards[1] != []


@pytest.mark.parametrize(
    ("high", "precision", "wanted"),
    [(4, "auto", "bf16"), (1000, "auto", "ieee"), (4, "float32", "ieee")],
)
def test_it_uses_bfloat16_only_for_small_observations_and_while_it_learns(high, precision, wanted):
    matmul, used = torch.backends.mkldnn.matmul, []

    class Look(BaseCallback):
        def _on_step(self):
            used.append(matmul.fp32_precision)
            return False

    env, before = alfea(), matmul.fp32_precision
    env.observation_space = gymnasium.spaces.Box(0, high, (97,))
    FastPPO("MlpPolicy", env, precision=precision, **SMALL).learn(1, Look())
    assert (used, matmul.fp32_precision) == ([wanted], before)


def test_an_unknown_precision_and_weights_that_diverge_are_refused():
    with pytest.raises(envs.InputError, match="unknown precision 'float16'"):
        FastPPO("MlpPolicy", alfea(), precision="float16")
    with pytest.raises(envs.InputError, match="no longer finite"):
        FastPPO("MlpPolicy", alfea(), learning_rate=1e30, **SMALL).learn(1)


def test_a_saved_model_loads_in_either_class_and_imports(tmp_path):
    env = alfea()
    ours = FastPPO("MlpPolicy", env, policy_kwargs={"optimizer_class": Muon}, **SMALL).learn(1)
    ours.save(tmp_path / "ours.zip")
    MaskablePPO("MlpPolicy", env, **SMALL).save(tmp_path / "stock.zip")
    for kind, name in ((FastPPO, "ours"), (MaskablePPO, "ours"), (FastPPO, "stock")):
        loaded = kind.load(tmp_path / f"{name}.zip", env)
        before = as_vector(loaded.policy)
        assert before.equal(as_vector(ours.policy)) == (name == "ours")
        assert not as_vector(loaded.learn(1).policy).equal(before)
    network = training.import_sb3(tmp_path / "ours.zip", "alfea", tmp_path / "ours.safetensors")
    seen, masks = env.reset(), env.action_masks()
    wanted = ours.predict(seen, action_masks=masks, deterministic=True)[0]
    assert (network.probabilities(seen, masks).argmax(axis=1) == wanted).all()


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
