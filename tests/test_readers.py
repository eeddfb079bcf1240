"""Whatever our readers are given, they give a result or an `InputError`.

FUZZ_EXAMPLES=20000 runs the same properties for longer, on fresh random input.
"""

import contextlib
import json
import os
import shutil
import tomllib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from spellrace import agents, envs, evaluation, training
from spellrace.cli.options import assignments
from spellrace.common.tensor_files import read_tensors, write_tensors
from spellrace.training.runs.settings import read_config, tuned_settings
from support import ROOT, SMALL_BOARD

RELEASED = ROOT / "tests/released/c1fdbc9"
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzz = settings(max_examples=EXAMPLES, derandomize=False) if EXAMPLES else settings(max_examples=60)
slow_fuzz = settings(fuzz, max_examples=fuzz.max_examples // 4)
refusal = contextlib.suppress(envs.InputError)

WORDS = "alfea spellbook red troll ill_wind tile event to players tiles events course pool self"
SPLINTERS = ["[", "]", "{", "}", ".", ",", "=", ":", '"', "'", "\\", "#", "\n", "\0", "~", "/", " "]
SPLINTERS += ["-1", "1e999", "nan", "inf", "\u00b2", "\udc80", "1979-05-27", "0x" + "f" * 4000]
SPLINTERS += ["9" * 5000, "[" * 2000, "true", "1", "7", *WORDS.split()]
texts = st.lists(st.sampled_from(SPLINTERS) | st.text(max_size=3), max_size=6).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(0, 9) | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def damaged(draw, whole):
    """The bytes of a file with a few pieces overwritten, cut out or put in."""
    data = bytearray(whole)
    for _ in range(draw(st.integers(1, 3))):
        at, piece = draw(st.randoms()).randrange(len(data) + 1), draw(pieces)
        data[at : at + draw(st.sampled_from([len(piece), len(piece), 0, 20]))] = piece
    return bytes(data)


pieces = st.binary(max_size=2) | texts.map(lambda text: text.encode(errors="surrogateescape"))


@st.composite
def altered(draw, whole):
    """A tree of JSON values with one part replaced or left out."""
    if not (isinstance(whole, dict | list) and whole) or not draw(st.integers(0, 7)):
        return draw(values)
    changed = whole.copy()
    key = draw(st.sampled_from(list(whole) if isinstance(whole, dict) else range(len(whole))))
    changed[key] = draw(altered(whole[key]))
    if not draw(st.integers(0, 7)):
        del changed[key]
    return changed


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def toml_like(whole):
    def lines(tree):
        pairs = tree.items() if isinstance(tree, dict) else [("x", tree)]
        return "\n".join(f"{json.dumps(key)} = {as_toml(value)}" for key, value in pairs).encode()

    return altered(whole).map(lines) | damaged(lines(whole))


def json_like(file):
    whole = file.read_bytes()
    return altered(json.loads(whole)).map(lambda tree: json.dumps(tree).encode()) | damaged(whole)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def fresh(name, contents=None, beside=None):
        """A file with these contents, alone or in a copy of a released folder."""
        shutil.rmtree(folder / "case", ignore_errors=True)
        shutil.copytree(RELEASED / beside, folder / "case") if beside else (folder / "case").mkdir()
        if contents is not None:
            (folder / "case" / name).write_bytes(contents)
        return folder / "case" / name

    return fresh


BOARDS = [
    tomllib.loads((RELEASED / "board.toml").read_text()),
    {"game": "alfea", **envs.load("alfea_mini").settings.plain()},
]
TRAINING = tuned_settings(envs.load("alfea"), {"mode": "pool"}).plain()
WEIGHTS = RELEASED / "finished_run/best.safetensors"


@fuzz
@given(st.one_of(*map(toml_like, BOARDS)))
@example(b'game = "alfea"\nplayers = ' + b"9" * 5000)
@example(b'game = "alfea"\nplayers = 0x' + b"f" * 4000)
def test_boards(scratch, contents):
    with refusal:
        assert envs.load(scratch("board.toml", contents)).new_state().kind != "terminal"


@fuzz
@given(toml_like(TRAINING))
def test_training_settings(scratch, contents):
    with refusal:
        assert tuned_settings(envs.load("alfea"), read_config(scratch("t.toml", contents))).steps


@fuzz
@given(json_like(RELEASED / "replay.json"))
def test_replays(scratch, contents):
    with refusal:
        assert isinstance(envs.Replay.load(scratch("replay.json", contents)).tell(), list)


@fuzz
@given(
    st.sampled_from(["", "a=", "=", "\udc80="]),
    st.sampled_from(["", "greedy", "search", "champion", "own_agents:Dicey", str(WEIGHTS)]),
    st.sampled_from(["", ":", ":simulations=", ":sample=", ":share=1,x="]),
    texts,
)
@example("", "search", ":simulations=", "[" * 2000)
def test_agent_specs(label, what, option, rest):
    if what or ":" not in rest:  # random text must not name a module to import
        with refusal:
            assert hasattr(agents.load(label + what + option + rest, "wizard_race"), "act")


@fuzz
@given(st.sampled_from(["alfea", "spellbook"]), st.sampled_from(WORDS.split()) | texts, texts)
@example("alfea", "course", "[" * 2000)
@example("alfea", "players", "9" * 5000)
def test_settings_on_the_command_line(game, name, value):
    with refusal:
        assert envs.load(game, **assignments([f"{name}={value}"], "--set")).num_players


@fuzz
@given(altered(read_tensors(WEIGHTS, "spellrace-weights", 1)[0]), st.booleans())
def test_weight_headers(scratch, header, strict):
    tensors = read_tensors(WEIGHTS, "spellrace-weights", 1)[1]
    header = header if isinstance(header, dict) else {"settings": header}
    write_tensors(path := scratch("w.safetensors"), "spellrace-weights", 1, header, tensors)
    with refusal:
        assert agents.load_weights(path, envs.load("wizard_race"), strict=strict).layers


@fuzz
@given(damaged(WEIGHTS.read_bytes()))
def test_weight_files(scratch, contents):
    game = envs.load("wizard_race")
    with refusal:
        layers = agents.load(scratch("w.safetensors", contents), game).layers
        assert (layers[0].weight == agents.load(WEIGHTS, game).layers[0].weight).all()


def rerun(folder):
    game = envs.load("wizard_race", **SMALL_BOARD)
    result = evaluation.tournament(game, ["greedy", "random"], 40, 7, out=folder, remove_luck=True)
    stored = json.loads((RELEASED / "finished_tournament/summary.json").read_text())
    assert result.standings[0]["win_rate"]["value"] == pytest.approx(
        stored["standings"][0]["win_rate"]["value"]
    )


@slow_fuzz
@given(json_like(RELEASED / "finished_tournament/tournament.json"))
def test_a_tournaments_description(scratch, contents):
    with refusal:
        rerun(scratch("tournament.json", contents, "finished_tournament").parent)


@slow_fuzz
@given(damaged((RELEASED / "finished_tournament/games.parquet").read_bytes()))
def test_a_tournaments_games(scratch, contents):
    folder = scratch("games.parquet", contents, "finished_tournament").parent
    with refusal:
        assert evaluation.stored_replay(folder, 25).moves
    with refusal:
        rerun(folder)


@slow_fuzz
@given(json_like(RELEASED / "finished_run/run.json"))
def test_a_runs_description(scratch, contents):
    folder = scratch("run.json", contents, "finished_run").parent
    with refusal:
        assert training.train("wizard_race", folder, resume=True, steps=384).history
