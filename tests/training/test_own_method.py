"""`train` with a model, a loss and a callback of the user's own."""

import functools
import itertools
import json
import shutil

import numpy as np
import own_agents
import own_models
import pytest
import torch
from gymnasium import spaces
from safetensors.torch import load_file
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.base import encoder_for
from spellrace.agents.specs import parse_agents
from spellrace.cli.main import main
from spellrace.training.algorithms.global_state import training_conditions
from spellrace.training.models.own_models import ModulePolicy
from spellrace.training.runs.learner import Learner, learn
from spellrace.training.runs.own_code import OwnCode
from spellrace.training.runs.settings import tuned_settings
from support import TINY, decisions, python, tiny_run
from torch import nn

WITHOUT_TORCH = """
import json, sys
sys.modules.update(dict.fromkeys(["torch", "own_models", "stable_baselines3"]))
from spellrace import evaluation, training
folder = sys.argv[1]
training.export(f"{folder}/seed-1", f"{folder}/shared.onnx")
methods = {"run": folder, "file": f"{folder}/shared.onnx"}
result = evaluation.benchmark("alfea_team-v1", methods, games=256, out=f"{folder}/results")
print(json.dumps(result.methods))
"""


def train_seeds(study, *seeds):
    options = [f"--option={name}={value}" for name, value in TINY.items()]
    own = ["--model=own_models:Plain:width=24", "--loss=own_models:next_seats_action:weight=0.5"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["train", "alfea", f"--out={study}", *seeds, "--steps=768", *own, *options])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One seed, as a second would start workers that each load torch's exporter."""
    train_seeds((folder := tmp_path_factory.mktemp("study")) / "seed-0")
    return folder


@pytest.mark.slow
def test_such_runs_are_a_method_with_steps_and_curves_where_there_is_no_torch(tmp_path):
    train_seeds(folder := tmp_path / "study", "--seeds=0,1")
    run, file = json.loads(python(WITHOUT_TORCH, folder))
    assert (run["steps"], file["steps"], run["cautions"]) == (768, 768, [])
    assert [point["steps"] for point in run["curve"]] == [0, 384, 768]
    assert file["score"] == run["seeds"][1]["score"]
    assert b"own_models.py" not in (folder / "shared.onnx").read_bytes()


def test_the_stored_graph_has_the_trained_modules_logits_and_values(study):
    game, (seen, masks) = envs.load("alfea"), decisions("alfea", steps=3)
    module, stored = own_models.Plain(game, 24), load_file(study / "seed-0/checkpoint.safetensors")
    module.load_state_dict({name: stored[f"policy.module.{name}"] for name in module.state_dict()})
    logits, values, _ = (part.detach().numpy() for part in module(torch.tensor(seen)))
    last, first = (agents.load(f"{study}/seed-0@{tag}", game) for tag in ("last", 0))
    np.testing.assert_allclose(last.forward(seen, masks).logits, logits, atol=1e-5)
    np.testing.assert_allclose(last.values(seen), values[:, 0], atol=1e-5)
    assert np.abs(first.values(seen) - values[:, 0]).max() > 0.01


def test_a_run_resumes_by_its_own_names_and_starts_another(study, tmp_path):
    folder = shutil.copytree(study / "seed-0", tmp_path / "run")
    run = training.train("alfea", folder, resume=True, steps=1152)
    assert [entry["steps"] for entry in run.history] == [384, 768, 1152]
    again = tiny_run(
        "alfea", tmp_path / "on", 384, model=run.settings.model, start_from=run, seed=5
    )
    seen = decisions("alfea", steps=2)
    started, source = agents.load(f"{again.folder}@0", "alfea"), agents.load(run, "alfea")
    np.testing.assert_array_equal(started.logits(*seen), source.logits(*seen))
    assert evaluation.benchmark("alfea_team-v1", again, games=4).methods[0]["steps"] == 1152 + 384
    with pytest.raises(envs.InputError, match="only with that `model`"):
        tiny_run("alfea", tmp_path / "ours", start_from=run)


def test_an_edited_model_does_not_resume(study, tmp_path, monkeypatch):
    folder, forward = shutil.copytree(study / "seed-0", tmp_path / "run"), own_models.Plain.forward
    monkeypatch.setattr(own_models.Plain, "forward", lambda self, seen: forward(self, 2 * seen))
    with pytest.raises(envs.InputError, match="its model has been edited"):
        training.train("alfea", folder, resume=True, steps=1152)
    build = own_models.Plain.__init__
    monkeypatch.setattr(own_models.Plain, "__init__", lambda self, game, width: build(self, game))
    with pytest.raises(envs.InputError, match=r"has been edited.*trunk\.0\.weight"):
        training.train("alfea", folder, resume=True, steps=1152)


def test_a_callback_that_raises_loses_nothing(tmp_path):
    class PrunedError(Exception):
        pass

    def prune(entry):
        assert agents.load(f"{entry['folder']}@{entry['steps']}", "alfea")
        raise PrunedError

    with pytest.raises(PrunedError):
        tiny_run("alfea", tmp_path, callback=prune)
    assert len(training.train("alfea", tmp_path, resume=True).history) == 2


def batches_of(game, loaded=(), **settings):
    game, found = envs.load(game), []

    def keep(model, batch):
        found.append(batch)
        return 0 * batch.logits.sum()

    settings = tuned_settings(game, TINY | {"epochs": 1, "learning_rate": 0} | settings)
    with training_conditions():
        learner = Learner(game, settings, parse_agents(loaded), OwnCode(loss=keep))
        learn([learner], 1)
    (batch,) = found
    return game, training.Minibatch(*(part.detach().numpy() for part in batch[:-2]), ())


def test_in_self_play_the_loss_sees_each_other_seats_own_decision():
    _, batch = batches_of("alfea")
    made = {
        (seen.tobytes(), action)
        for seen, action in zip(batch.observations, batch.actions, strict=True)
    }
    others = zip(
        batch.others_observations.reshape(-1, 97), batch.others_actions.ravel(), strict=True
    )
    assert {(seen.tobytes(), action) for seen, action in others} == made
    assert batch.masks[np.arange(len(batch.actions)), batch.actions].all()


@pytest.mark.parametrize("own_seats", [1, [1, 1]])
def test_among_partners_it_sees_what_they_held_and_chose_from_the_next_seat_on(own_seats):
    game, batch = batches_of("alfea", [own_agents.Lowest()], others="other", own_seats=own_seats)
    seats = batch.others_observations[..., game.layout["seat"]].argmax(axis=2)
    own = batch.observations[:, game.layout["seat"]].argmax(axis=1)
    assert (seats == (own[:, None] + [1, 2, 3]) % 4).all()
    lowest, played = (
        (batch.others_observations[..., game.layout["hand"]] > 0).argmax(axis=2),
        batch.others_actions < 6,
    )
    assert played.mean() > 0.5
    assert (batch.others_actions == lowest)[played].all()


def test_where_seats_take_turns_it_sees_the_opponents_next_real_choice():
    _, batch = batches_of("spellbook", [own_agents.Highest()], others="other")
    chosen = set(batch.others_actions.ravel().tolist())
    assert {-1, 2} < chosen  # none, and striking second
    assert not chosen & {0, 1}  # it rolls only when it must, and never strikes first


def test_a_loss_that_adds_nothing_learns_as_the_hand_derived_gradient_does(tmp_path):
    def nothing(model, batch):
        return 0 * batch.values.sum()

    runs = [
        tiny_run("alfea", tmp_path / str(at), 384, loss=loss, hidden=[16], epochs=2, batch_size=128)
        for at, loss in enumerate((None, nothing))
    ]
    by_hand, by_autograd, first = (
        agents.load(one, "alfea").tensors() for one in (*runs, f"{runs[0].folder}@0")
    )
    moved = {name: np.abs(weights - first[name]).mean() for name, weights in by_hand.items()}
    usual = np.median(list(moved.values()))  # a lone bias may end about where it began
    for name, weights in by_hand.items():
        assert np.abs(weights - by_autograd[name]).mean() < 0.05 * max(moved[name], usual)
    with pytest.raises(envs.InputError, match="pass loss= again"):
        training.train("alfea", runs[1], resume=True)


def test_the_added_loss_is_learned(tmp_path):
    errors = []

    def watched(model, batch):
        errors.append(term := own_models.next_seats_action(model, batch))
        return term

    options = {"others": own_agents.Highest(), "learning_rate": 0.02, "checkpoint_steps": 3840}
    options |= {"batch_size": 96}
    tiny_run("alfea", tmp_path, 384 * 10, model=own_models.Plain, loss=watched, **options)
    assert errors[-1] < 1.7 < 1.85 < errors[0]  # knowing nothing, it is the log of 7


class Faulty(own_models.Plain):
    def __init__(self, game, change):
        super().__init__(game)
        self.change = change

    def forward(self, observations):
        return self.change(*super().forward(observations)[:2])


def faulty(change):
    return functools.partial(Faulty, change=change)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model": faulty(lambda logits, values: logits)}, r"must return \(logits, values\)"),
        ({"model": faulty(lambda logits, values: (values, logits))}, r"logits of shape \(16, 7\)"),
        ({"model": faulty(lambda x, v: (x if x[0, 0] < 99 else -x, v))}, "may not branch"),
        ({"loss": nn.Linear(7, 1)}, "loss has parameters"),
        ({"model": nn.Linear(97, 7)}, "give the class Linear"),
        ({"model": lambda game: "net"}, "must make a torch.nn.Module"),
        ({"model": "own_models:Plane"}, "model 'own_models:Plane' cannot be imported"),
        ({"model": "own_models:Plain:depth=2"}, "depth"),
        ({"model": "Plain"}, "module:name"),
        ({"model": own_models.Plain, "memory": 8}, "has its own layers"),
        ({"loss": lambda model, batch: batch.values}, "one number"),
        ({"loss": lambda model, batch: batch.values.sum() / 0}, "loss returned"),
        ({"loss": own_models.next_seats_action, "learner": "stock"}, "learner=fast"),
        ({"model": faulty(lambda x, v: (x.squeeze(), v))}, r"shape \(1, 7\), not \(7,\)"),
        ({"loss": lambda model, batch: batch.values.mean().detach()}, "no gradient"),
        ({"loss": lambda model, batch: torch.ones((), requires_grad=True)}, "no gradient"),
        ({"loss": lambda model, batch: torch.zeros(()), "steps": 384}, "no gradient"),
        ({"model": nn.Linear}, r"called as model\(game\)"),
        ({"model": lambda game: nn.Bilinear(97, 6, 7)}, "only if it has a `memory_size`"),
        ({"model": "own_models.py:Plain"}, r"Leave out the \.py"),
        ({"loss": lambda batch: 0}, r"called as loss\(model, batch\)"),
        ({"callback": lambda: None}, r"called as callback\(entry\)"),
        ({"callback": 3}, "must be a function"),
    ],
)
def test_a_slip_is_named_and_leaves_the_folder_free(settings, words, tmp_path):
    with pytest.raises(envs.InputError, match=words):
        tiny_run("alfea", tmp_path, **settings)
    assert not [*tmp_path.rglob("*.json"), *tmp_path.rglob("*.safetensors")]


def test_dropout_gets_a_warning():
    game = envs.load("alfea")
    with pytest.warns(UserWarning, match="has dropout"):
        ModulePolicy(
            spaces.Box(0, 1, (97,)),
            spaces.Discrete(7),
            lambda progress: 0.1,
            encoder=encoder_for(game, False),
            module=own_models.Remembering(game),
            central=None,
        )


@pytest.mark.parametrize(("idle", "teaches_at"), [(1.0, 2), (0.0, 6)])
def test_a_loss_may_have_no_gradient_in_some_minibatches(idle, teaches_at, tmp_path):
    calls = itertools.count(1)

    def seldom(model, batch):
        return batch.values.mean() if next(calls) == teaches_at else torch.tensor(idle)

    options = {"loss": seldom, "epochs": 1, "batch_size": 128, "hidden": [16]}
    assert len(tiny_run("alfea", tmp_path, 768, **options).history) == 2
    assert next(calls) == 7  # one for each minibatch, and three of those for each checkpoint
    assert len(training.train("alfea", tmp_path, resume=True, steps=1152, loss=seldom).history) == 3


def test_a_partials_options_are_among_the_settings_that_a_resumed_run_must_keep(tmp_path):
    def small_values(model, batch, weight):
        return weight * batch.values.square().mean()

    tiny_run("alfea", tmp_path, 384, loss=functools.partial(small_values, weight=0.5))
    with pytest.raises(envs.InputError, match=r"weight=0\.5"):
        training.train(
            "alfea", tmp_path, resume=True, loss=functools.partial(small_values, weight=50)
        )
