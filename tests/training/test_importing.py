import base64
import io
import json
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main
from spellrace.training.models.importing import only_fitting_game
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from support import decisions

GAME = envs.load("spellbook")


def dict_env():
    return gymnasium.make("spellrace/Spellbook-v0")


def reversed_env():
    env = dict_env()
    space = spaces.Dict(
        [(key, env.observation_space[key]) for key in ("observation", "action_mask")]
    )
    return gymnasium.wrappers.TransformObservation(env, dict, space)


def flattened_env():
    return gymnasium.wrappers.FlattenObservation(dict_env())


def box_env():
    return training.vec_env(GAME, 2)


def saved(tmp_path, algorithm=PPO, make=box_env, **options):
    env = make()
    policy = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
    model = algorithm(policy, env, policy_kwargs=options, seed=0)
    for parameter in model.policy.parameters():
        parameter.data.normal_(0, 0.3)
    model.save(tmp_path / "model.zip")
    return model, tmp_path / "model.zip"


def with_member(archive, name, change):
    with zipfile.ZipFile(archive) as source:
        members = {member: source.read(member) for member in source.namelist()}
    with zipfile.ZipFile(archive, "w") as target:
        for member, data in members.items():
            target.writestr(member, change(data) if member == name else data)


@pytest.mark.parametrize(
    ("algorithm", "make", "options"),
    [
        (MaskablePPO, dict_env, {}),
        (
            MaskablePPO,
            box_env,
            {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [8, 9, 10], "vf": [4]}},
        ),
        (MaskablePPO, reversed_env, {"activation_fn": torch.nn.ELU}),
        (PPO, dict_env, {"activation_fn": torch.nn.SiLU}),
        (PPO, flattened_env, {"activation_fn": torch.nn.LeakyReLU}),
        (PPO, box_env, {"net_arch": []}),
    ],
)
def test_an_imported_network_has_the_models_logits(tmp_path, algorithm, make, options):
    model, archive = saved(tmp_path, algorithm, make, **options)
    training.import_sb3(archive, GAME, tmp_path / "out.safetensors")
    observations, masks = decisions(GAME, count=8)
    seen = {
        box_env: observations,
        flattened_env: np.hstack([masks, observations]),
    }.get(make, {"observation": observations, "action_mask": masks.astype(np.int8)})
    theirs = model.policy.get_distribution(model.policy.obs_to_tensor(seen)[0]).distribution.logits
    ours = torch.tensor(agents.load(tmp_path / "out.safetensors", GAME).logits(observations, masks))
    assert torch.allclose(ours.log_softmax(1), theirs, atol=1e-4)


@pytest.mark.parametrize(
    ("make", "sign"),
    [
        (lambda: VecNormalize(box_env()), "VecNormalize"),
        (lambda: gymnasium.wrappers.NormalizeObservation(flattened_env()), "bounds"),
        (lambda: VecNormalize(box_env(), norm_obs=False), None),
        (box_env, None),
        (dict_env, None),
        (reversed_env, None),
        (flattened_env, None),
    ],
)
def test_a_zip_that_shows_changed_observations_is_refused(tmp_path, make, sign):
    model, archive = saved(tmp_path, make=make)
    model._setup_learn(1)
    model.save(archive)
    if sign:
        with pytest.raises(envs.InputError, match=f"{sign}.*--normalisation"):
            training.import_sb3(archive, GAME, tmp_path / "out")
    assert training.import_sb3(archive, GAME, tmp_path / "out", plain_observations=bool(sign))


def test_features_behind_vec_normalize_are_refused_too(tmp_path):
    model, archive = saved(
        tmp_path, make=lambda: VecNormalize(training.vec_env(GAME, 2, encoder=True))
    )
    model._setup_learn(1)
    model.save(archive)
    with pytest.raises(envs.InputError, match="VecNormalize"):
        training.import_sb3(archive, GAME, tmp_path / "out", encoder=True)


def test_steps_and_partners_are_unknown_until_they_are_declared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks, task = envs.load("alfea").registration.tasks, "alfea_strangers-v2"
    monkeypatch.setitem(tasks, task, tasks[task]._replace(games=2))
    model = MaskablePPO("MlpPolicy", training.vec_env("alfea", 2), n_steps=8, n_epochs=1, seed=0)
    model.learn(64).learn(128).save("mine.zip")

    def row(*flags):
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["import", "mine.zip", "--game=alfea", "--overwrite", *flags])
        training.export("mine.safetensors", "mine.onnx", overwrite=True)
        (found,) = evaluation.benchmark(task, "mine.onnx").methods
        return [found[key] for key in ("steps", "steps_at_least", "held_out", "standard")]

    assert row() == [None, 128, [], False]
    assert row("--steps=192") == [192, 192, [], False]
    assert row("--steps=192", "--partners=stranger:name=echo") == [192, 192, ["echo"], False]
    assert row("--steps=192", "--self-play") == [192, 192, [], True]
    with pytest.raises(envs.InputError, match="itself has counted 128"):
        training.import_sb3("mine.zip", "alfea", "other.safetensors", steps=64)


@pytest.mark.filterwarnings("error::UserWarning")
def test_with_its_statistics_a_normalised_model_keeps_its_logits(tmp_path):
    env = VecNormalize(box_env(), clip_obs=2)
    model = MaskablePPO("MlpPolicy", env, n_steps=64, seed=0).learn(128)
    model.save(tmp_path / "model.zip")
    np.savez(tmp_path / "stats.npz", mean=env.obs_rms.mean, var=env.obs_rms.var, clip=2)
    with pytest.raises(SystemExit, match=r"^0$"):
        options = ["--game=spellbook", f"--normalisation={tmp_path / 'stats.npz'}"]
        main(["import", str(tmp_path / "model.zip"), *options])
    observations, masks = decisions(GAME, count=8)
    seen = torch.tensor(env.normalize_obs(observations))
    ours = agents.load(tmp_path / "model.safetensors", GAME).logits(observations, masks)
    theirs = model.policy.get_distribution(seen).distribution.logits
    assert torch.allclose(torch.tensor(ours).log_softmax(1), theirs, atol=1e-5)
    with pytest.raises(envs.InputError, match="must each have 60 values"):
        training.import_sb3(tmp_path / "model.zip", GAME, tmp_path / "b", mean=[0], variance=[1])


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        (PPO, {"activation_fn": torch.nn.Softsign}, "Softsign"),
        (PPO, {"features_extractor_class": Doubling}, "Doubling"),
        (DQN, {}, "dqn"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(tmp_path, algorithm, options, message):
    with pytest.raises(envs.InputError, match=message):
        training.import_sb3(saved(tmp_path, algorithm, **options)[1], GAME, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    def trapped_data(text):
        data = json.loads(text)
        for field in data.values():
            if isinstance(field, dict) and ":serialized:" in field:
                field[":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
        return json.dumps(data)

    _, archive = saved(tmp_path)
    with_member(archive, "data", trapped_data)
    training.import_sb3(archive, GAME, tmp_path / "out")
    torch.save(Trap(), trapped := io.BytesIO())
    with_member(archive, "policy.pth", lambda _: trapped.getvalue())
    with pytest.raises(envs.InputError, match="other than tensors"):
        training.import_sb3(archive, GAME, tmp_path / "out", overwrite=True)
    assert not (tmp_path / "sprung").exists()


def test_the_wrong_game_a_taken_name_and_a_non_zip_are_refused(tmp_path):
    _, archive = saved(tmp_path)
    with pytest.raises(envs.InputError, match="must take 97 inputs"):
        training.import_sb3(archive, "alfea", tmp_path / "out")
    with pytest.raises(envs.InputError, match="exists"):
        training.import_sb3(archive, GAME, archive, overwrite=True)
    with pytest.raises(envs.InputError, match="spellbook and spellbook_open"):
        only_fitting_game(archive, {})
    archive.write_text("no zip")
    with pytest.raises(envs.InputError, match="cannot be read as a zip"):
        training.import_sb3(archive, GAME, tmp_path / "out")
