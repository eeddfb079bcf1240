"""The one interface of networks, and their files: safetensors and ONNX."""

import itertools
import json
import pickle

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.own_graphs import graph_of
from spellrace.cli.main import main
from spellrace.common.tensor_files import read_header, write_tensors
from support import decisions, random_network, tiny_run

GAME = envs.load("alfea")
SIZE, RNG = GAME.observation_size, np.random.default_rng(0)


def layers(*sizes):
    pairs = itertools.pairwise(sizes)
    return [agents.Layer(RNG.normal(size=pair) / 4, RNG.normal(size=pair[1])) for pair in pairs]


SCALING = agents.Normaliser(RNG.random(SIZE + 7), 1 + RNG.random(SIZE + 7), np.full(SIZE + 7, 0.4))
NETWORKS = {
    **{
        name: agents.Network(GAME, layers(SIZE, 9, 7), name, critic=layers(SIZE, 4, 1))
        for name in ("relu", "tanh", "leaky_relu", "elu", "silu")
    },
    "normalised": agents.Network(GAME, layers(SIZE + 7, 7), reads_mask=True, normaliser=SCALING),
    "gru": agents.RecurrentNetwork(
        GAME, layers(SIZE, 15) + layers(5, 15), layers(SIZE + 5, 8, 7), critic=layers(SIZE + 5, 1)
    ),
}


@pytest.mark.parametrize("suffix", [".safetensors", ".onnx"])
@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_gives_the_same_outputs_from_either_file(name, suffix, tmp_path):
    network, (seen, masks) = NETWORKS[name], decisions(GAME, 8)
    agents.save_weights(file := tmp_path / f"network{suffix}", network)
    loaded = pickle.loads(pickle.dumps(agents.load(file, GAME)))
    memory = RNG.random((len(seen), 5)) if name == "gru" else None
    assert (masks.sum(axis=1) == 1).any()
    for found, wanted in zip(
        *(one.forward(seen, masks, memory) for one in (loaded, network)), strict=True
    ):
        assert found is wanted is None or np.allclose(found, wanted, atol=1e-4)
    assert hasattr(loaded, "values") == (name != "normalised")
    assert loaded.forward(seen[:0], masks[:0]).logits.shape == (0, 7)
    if suffix == ".onnx":
        onnx.checker.check_model(onnx.load(file), full_check=True)
    else:
        header = read_header(file)
        assert (header["format"], header["architecture"]) == (
            "spellrace-weights",
            network.architecture,
        )
        assert header["version"] == (2 if name in ("normalised", "gru") else 1)


def test_a_runs_critic_foretells_its_reward(tmp_path):
    run = training.train(
        "wizard_race",
        tmp_path,
        steps=150_000,
        others="greedy",
        evaluation_games=8,
        checkpoint_steps=150_000,
    )
    game, agent, solution = run.game, agents.load(run, run.game), agents.solve("wizard_race")
    seen, masks = decisions(game, 200, 60)
    seen, masks = seen[choosing := masks.sum(axis=1) > 1], masks[choosing]
    exact = 2 * np.nanmax(solution.action_values(seen, masks), axis=1) - 1
    assert np.corrcoef(agent.values(seen), exact)[0, 1] > 0.8


def test_a_central_critic_wants_every_seat_and_a_champion_has_none(tmp_path):
    run = tiny_run(GAME, tmp_path, steps=1, central_critic=True, memory=4, hidden=[16])
    agent, step = agents.load(run, GAME), envs.batch_env(GAME, 3).reset()
    assert agent.values(step.observations.reshape(3, -1)).shape == (3,)
    with pytest.raises(envs.InputError, match="central: put all 4 seats"):
        agent.values(step.observations[:, 0])
    with pytest.raises(envs.InputError, match="no critic"):
        agents.load("champion", GAME).values(step.observations[:, 0])


def test_an_exported_file_is_the_agent_and_is_charged_as_it_is(tmp_path, capsys):
    file = tmp_path / "mate.onnx"
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["export", "teammate", "--game=alfea", f"--out={file}", "--json"])
    assert json.loads(capsys.readouterr().out)["weights"] == str(file)
    shipped, shared = evaluation.benchmark("alfea_team-v1", ["teammate", file], games=500).methods
    assert shared["score"]["value"] == pytest.approx(shipped["score"]["value"], abs=0.005)
    assert shared["steps"] == shipped["steps"] > 90e6
    for arguments, words in [
        ((file, file), "exists"),
        (("champion", tmp_path / "a.onnx"), "name its game"),
        (("greedy", tmp_path / "a.onnx", GAME), "only a network"),
        ((file, tmp_path / "a.pt"), "must end in"),
        ((file, tmp_path / "a.onnx", "spellbook"), "are for alfea"),
    ]:
        with pytest.raises(envs.InputError, match=words):
            training.export(*arguments)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:5000] + b"abcd" + data[5004:], "checksum"),
        (lambda data: b"", "did not write it"),
        (lambda data: b"a letter, and no model", "not an ONNX file"),
        (lambda data: graph_of(random_network(GAME)), "did not write it"),
    ],
)
def test_a_bad_or_foreign_onnx_file_is_refused(change, words, tmp_path):
    agents.save_weights(file := tmp_path / "a.onnx", random_network(GAME))
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(envs.InputError, match=words):
        agents.load(file, GAME)


def elsewhere(name):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[1])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="secret.bin")
    return tensor


def dropping_out(graph):
    graph.initializer.append(helper.make_tensor("training", TensorProto.BOOL, [], [True]))
    graph.node[0].input[0] = "some"
    graph.node.insert(0, helper.make_node("Dropout", ["observations", "", "training"], ["some"]))


def nested(node):
    inner = helper.make_graph([node], "inner", [], [])
    return helper.make_node("If", ["x"], ["y"], then_branch=inner, else_branch=inner)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda graph: graph.initializer.append(elsewhere("w")), "in another file"),
        (
            lambda graph: graph.node.append(
                nested(helper.make_node("Constant", [], ["c"], value=elsewhere("c")))
            ),
            "in another file",
        ),
        (
            lambda graph: graph.node.append(helper.make_node("PyOp", [], ["p"], domain="mine")),
            "not one of ONNX's own",
        ),
        (lambda graph: graph.node.append(nested(helper.make_node("Loop", [], ["l"]))), "never end"),
        (lambda graph: graph.node.append(helper.make_node("RandomUniform", [], ["r"])), "no seed"),
        (dropping_out, "no seed"),
        (lambda graph: graph.node.pop(0), "cannot load"),
        (lambda graph: graph.output[0].CopyFrom(graph.input[0]), "cannot play"),
    ],
)
def test_a_graph_that_is_not_self_contained_or_does_not_fit_is_refused(change, words, tmp_path):
    model = onnx.load_from_string(graph_of(random_network(GAME)))
    change(model.graph)
    header = {
        **GAME.identity(),
        "observation_version": 0,
        "architecture": "onnx",
        "skips_forced": True,
    }
    graph = np.frombuffer(model.SerializeToString(), np.uint8)
    write_tensors(
        file := tmp_path / "a.safetensors", "spellrace-weights", 2, header, {"graph": graph}
    )
    with pytest.raises(envs.InputError, match=words):
        agents.load(file, GAME)
