"""A graph from any framework is an agent."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main
from spellrace.envs import InputError
from support import decisions

GAME = envs.load("wizard_race")  # with 48 inputs and 5 actions
WEIGHTS = {
    name: np.random.default_rng(0).normal(size=(48, width)).astype(np.float32)
    for name, width in {"actor": 5, "critic": 1, "three": 3}.items()
}


def graph(ports="(float[n,48] x) => (float[n,5] y)", body="y = MatMul(x, actor)"):
    model = parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 18, "own": 1]> theirs {ports} {{ {body} }}'
    )
    model.graph.initializer.extend(numpy_helper.from_array(*one[::-1]) for one in WEIGHTS.items())
    return model


RECURRENT = graph(
    "(float[n,3] h, float[n,3] c, float[n,48] x) "
    "=> (float[n,3] next_c, float[n,3] h_out, float[n,5] y)",
    "y = MatMul(x, actor) seen = MatMul(x, three) h_out = Add(h, seen) next_c = Sub(c, h)",
)


def test_its_ports_are_found_whatever_their_names_order_and_types():
    theirs = graph(
        "(int32[n,5] legal_mask, double[n,48] logits) => (float[n,1] masks, float[n,5] memory)",
        """x = Cast<to=1>(logits) bonus = Cast<to=1>(legal_mask) masks = MatMul(x, critic)
        Cast_0 = MatMul(x, actor) memory = Add(Cast_0, bonus)""",
    )
    seen, masks = decisions(GAME)
    logits, values, memory = agents.onnx_agent(theirs, GAME).forward(seen, masks)
    assert logits == pytest.approx(seen @ WEIGHTS["actor"] + masks, abs=1e-4) and memory is None
    assert values == pytest.approx(seen @ WEIGHTS["critic"][:, 0], abs=1e-4)


@pytest.mark.parametrize("skips_forced", [False, True])
def test_the_parts_of_a_memory_are_paired_by_their_names(skips_forced):
    agent = agents.onnx_agent(RECURRENT, GAME, skips_forced=skips_forced)
    seen, masks = decisions(GAME)
    h, c = np.random.default_rng(1).random((2, len(seen), 3), np.float32)
    expected, forced = np.hstack([h + seen @ WEIGHTS["three"], c - h]), masks.sum(axis=1) == 1
    if skips_forced:
        expected[forced] = np.hstack([h, c])[forced]
    assert forced.any()
    assert agent.forward(seen, masks, np.hstack([h, c])).memory == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("ending", ["safetensors", "onnx"])
def test_the_command_stores_it_with_what_its_owner_declares(tmp_path, capsys, ending):
    onnx.save(RECURRENT, source := tmp_path / "theirs.onnx")
    rows = {}
    for name, declared in {"declared": ["--steps=900", "--self-play"], "silent": []}.items():
        rows[name] = tmp_path / f"{name}.{ending}"
        command = ["import", str(source), "--game=wizard_race", f"--out={rows[name]}", "--json"]
        with pytest.raises(SystemExit, match=r"^0$"):
            main([*command, "--sample", *declared])
        assert json.loads(capsys.readouterr().out)["memory_size"] == 6
    stored = [agents.load(file, GAME) for file in rows.values()]
    assert [(one.sample, one.memory_size) for one in stored] == [(True, 6)] * 2
    records = [one._as_loaded[1]["provenance"] for one in stored]
    assert [one["unknown"] for one in records] == [[], ["partners", "steps"]]
    assert [run["steps"] for run in records[0]["runs"].values()] == [900]
    with pytest.raises(InputError, match="spellrace import"):
        agents.load(source, GAME)
    with pytest.raises(InputError, match="exists"):
        training.import_onnx(source, GAME, source, overwrite=True)


def test_a_trainers_graphs_make_a_standard_row_with_a_curve(tmp_path):
    writer = training.RunWriter(tmp_path / "run", GAME, steps=30, others=[], evaluation_games=8)
    onnx.save(graph(), file := tmp_path / "policy.onnx")
    for steps, form in enumerate([str(file), file, graph(), graph().SerializeToString()]):
        writer.checkpoint(form, 10 * steps)
    file.unlink()
    (row,) = evaluation.benchmark("wizard_race-v1", writer, out=tmp_path / "results").methods
    assert row["standard"] and [point["steps"] for point in row["curve"]] == [0, 10, 20, 30]


def with_outside_tensor():
    model = graph()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")
    return model


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (graph("(float[1,48] x) => (float[1,5] y)"), r"\(n, 48\)\. Export it with a dynamic"),
        (graph("(float[n,1,48] x) => (float[n,1,5] y)"), r"must be \(n, width\)"),
        (
            graph("(float[n,97] x) => (float[n,97] y)", "y = Neg(x)"),
            r"input of shape \(n, 48\) for the observations, but has 'x' of \(n, 97\)",
        ),
        (
            graph("(float[n,48] x) => (float[n,3] y)", "y = MatMul(x, three)"),
            r"output of shape \(n, 5\) for the logits, but has 'y' of \(n, 3\)",
        ),
        (
            graph("(float[n,48] x) => (int64[n,1] y)", "y = ArgMax<axis=1>(x)"),
            r"\(n, 5\) for the logits",
        ),
        (graph("(float[n,48] x, bool[n,4] mask) => (float[n,5] y)"), r"\(n, 5\) for the masks"),
        (graph("(float[n,48] x, bool[n,1] done) => (float[n,5] y)"), "Leave out any flag"),
        (
            graph(
                "(float[n,48] x, float[n,1] done) => (float[n,5] y, float[n,1] v)",
                "y = MatMul(x, actor) v = MatMul(x, critic)",
            ),
            "Leave out any flag",
        ),
        (
            graph(
                "(float[n,48] x, float[n,3] h, float[n,3] c) "
                "=> (float[n,5] y, float[n,3] a, float[n,3] b)",
                "y = MatMul(x, actor) a = Neg(c) b = Neg(h)",
            ),
            "an output named 'next_h'",
        ),
        (
            graph("(int32[n,48] i) => (float[n,5] y)", "x = Cast<to=1>(i) y = MatMul(x, actor)"),
            "must be floats",
        ),
        (
            graph(
                "(float[n,48] x, bool[n,5] illegal) => (float[n,5] y)",
                "z = MatMul(x, actor) n = Constant<value_float=-1e9>() y = Where(illegal, n, z)",
            ),
            "rules out every legal action",
        ),
        (graph(body="z = MatMul(x, actor) y = Sigmoid(z)"), "gives probabilities"),
        (graph("(float[n,48] x, float[n,5] m) => (float[n,5] y)"), "name it 'masks'"),
        (graph("(float[n,48] x, float[n,48] h) => (float[n,5] y)"), "name one 'observations'"),
        (graph(body="z = MatMul(x, actor) y = LogSoftmax<axis=0>(z)"), "depend on the other rows"),
        (graph(body="z = MatMul(x, actor) y = Softmax(z)"), "gives probabilities"),
        (graph(body="y = own.Run(x)"), "not one of ONNX's own"),
        (with_outside_tensor(), "in another file"),
        (b"PK not a graph", "not an ONNX file"),
        (7, "must be a path"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_a_graph_that_does_not_fit_is_told_what_is_wanted(theirs, message):
    with pytest.raises(InputError, match=message):
        agents.onnx_agent(theirs, GAME, sample=True)
