"""Published rows and other people's results, beside a user's own."""

import copy
import csv
import io
import json
import runpy
import shlex

import pytest
import spellrace
from spellrace import agents, evaluation
from spellrace.cli.main import main
from spellrace.common.errors import InputError
from spellrace.evaluation.benchmarking import publishing, working
from support import ROOT

TEAM, SERIES = "alfea_team-v1", "alfea_series-v1"
RELEASED = ROOT / "tests/released"
NASTY = "=1+1 <script>|\x1b"


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    methods = {"Two-Bots": ["greedy", "polite"], "two_bots": "counter"}
    return evaluation.benchmark(TEAM, methods, games=64, out=tmp_path_factory.mktemp("theirs"))


@pytest.fixture(autouse=True)
def shelf(tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "FOLDER", tmp_path / "published")
    return publishing.FOLDER


def labels(*entries, **options):
    result = evaluation.benchmark(TEAM, entries, games=64, **options)
    return [row["method"] for row in result.methods]


def test_published_rows_are_marked_in_every_form_and_play_no_games(
    theirs, shelf, tmp_path, monkeypatch, capsys
):
    theirs.publish({"Two-Bots": "make <it>", "two_bots": "make"}, shelf)
    monkeypatch.delattr(working, "results_among")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["benchmark", TEAM, "--baselines", "--games=64", f"--out={tmp_path}/out", "--json"])
    row = json.loads(capsys.readouterr().out)["methods"][0]
    assert (row["published"], row["spellrace_version"]) == (True, spellrace.__version__)
    for key in ("score", "beats"):
        assert row[key] == pytest.approx(theirs.methods[0][key], abs=1e-5)
    texts = {file.name: file.read_text() for file in (tmp_path / "out").glob("[tr]*.*")}
    for name in ("table.md", "table.tex", "report.html"):
        assert "Two-Bots (published)" in texts[name]
        assert f"Made with spellrace {spellrace.__version__}" in texts[name]
    assert "make &lt;it&gt;" in texts["report.html"]
    line = next(csv.DictReader(io.StringIO(texts["table.csv"])))
    assert (line["published"], line["command"]) == ("1", "make <it>")


def test_publishing_replaces_only_its_rows_and_stores_no_path(theirs, shelf, tmp_path):
    file = theirs.publish({"Two-Bots": "first", "two_bots": "second"}, shelf)
    before = file.read_text().splitlines()
    theirs.publish({"Two-Bots": "again"}, shelf)
    assert set(file.read_text().splitlines()) - set(before) == {'   "command": "again",'}
    agents.save_weights(weights := tmp_path / "a.safetensors", agents.load("champion", "alfea"))
    result = evaluation.benchmark(TEAM, [f"net={weights}", weights], games=64)
    result.publish({"net": "see https://example.org/net"}, shelf)
    assert str(tmp_path) not in file.read_text()
    refused = [
        ({str(weights): "make"}, shelf, "path of this machine"),
        ({"net": f"train --out={tmp_path}"}, shelf, "path of this machine"),
        ({"nett": "make"}, shelf, "unknown measured method"),
        ({"net": "make"}, None, "64 games in place of"),
    ]
    for commands, folder, cause in refused:
        with pytest.raises(InputError, match=cause):
            result.publish(commands, folder)
    made = runpy.run_path(ROOT / "docs/generate.py")
    assert r"| net\* | 0." in made["scores"](TEAM)
    assert "| cross-play |" in made["baselines"](TEAM)


def test_labels_stay_apart_and_a_row_that_comes_twice_is_given_once(theirs, shelf, tmp_path):
    folder = theirs.folder
    assert labels(folder, "two_bots=random", folder) == ["two_bots", "Two-Bots", "two_bots #2"]
    assert labels(f"ann={folder}/summary.json") == ["ann/Two-Bots", "ann/two_bots"]
    theirs.publish({"two_bots": "make"}, shelf)
    labels("random", baselines=True, out=tmp_path / "bob")
    assert labels(f"bob={tmp_path}/bob", baselines=True) == ["bob", "two_bots"]
    result = evaluation.benchmark(TEAM, tmp_path / "bob", games=64)
    assert "two_bots (imported)" in str(result)  # only the package can vouch for "published"
    assert result.methods[1]["beats"]["random"] > 0.99
    with pytest.raises(InputError, match="unknown measured method"):
        result.publish({"random": "make"}, shelf)


@pytest.mark.parametrize(
    ("task", "entry", "options", "cause"),
    [
        (SERIES, "finished", {"games": 64}, "task is 'alfea_team-v1' there"),
        (TEAM, "finished", {}, "games is 64 there"),
        (TEAM, "finished", {"games": 64, "fountain": 18}, "fountain is"),
        ("alfea_strangers-v2", "strangers", {"games": 24}, "split is 'validation' there"),
        (TEAM, "unfinished", {"games": 64}, "has no summary.json yet"),
        (TEAM, "finished", {"games": 64, "baselines": True}, "has no published baselines"),
    ],
)
def test_results_of_another_kind_are_refused(task, entry, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluation.benchmark(task, RELEASED / f"30e369c/{entry}_benchmark", **options)


def test_an_entry_is_not_overwritten(theirs):
    with pytest.raises(InputError, match="is an entry, and would be overwritten"):
        labels(theirs.folder, out=theirs.folder)


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*/*_benchmark/summary.json")))
def test_every_releases_summary_is_an_entry(file):
    stored = json.loads(file.read_text())
    options = {"games": stored["games"] or None, "validation": len(stored["changes"]) > 1}
    result = evaluation.benchmark(stored["task"], file, **options)
    assert [row["score"] for row in result.methods] == [row["score"] for row in stored["methods"]]
    assert "did not record its version" in str(result)
    assert spellrace.__version__ not in result.table("csv").splitlines()[1].split(",")[-1]


def test_a_damaged_row_is_refused_or_stays_text(tmp_path):
    good = json.loads((RELEASED / "30e369c/finished_benchmark/summary.json").read_text())
    figure, point = good["methods"][0]["score"], good["methods"][0]["curve"][0]
    keys = [*good["methods"][0], "by_game", "forgetting", "answers", "source", "spellrace_version"]
    odd = [None, NASTY, float("nan"), [], {"method": figure}, [point, point | {"seeds": [0]}]]
    file, refused = tmp_path / "summary.json", 0
    for key, value in ((key, value) for key in keys for value in odd):
        (damaged := copy.deepcopy(good))["methods"][0][key] = value
        file.write_text(json.dumps(damaged))
        try:
            result = evaluation.benchmark(TEAM, file, games=64)
        except InputError as error:
            refused += str(error).startswith(f"{file}: damaged")
            continue
        json.dumps(result.to_dict(), allow_nan=False)
        text = result._repr_html_() + result.table("markdown")
        assert "<script>" not in text and "\x1b" not in text + result.table("csv")
    assert refused > 100


def test_results_and_weights_record_the_version(theirs, tmp_path):
    from spellrace.agents.networks.weights import read_weights

    records = [theirs.summary, evaluation.match("alfea", "greedy", 4).to_dict()]
    for file in (tmp_path / "a.onnx", tmp_path / "a.safetensors"):
        agents.save_weights(file, agents.load("champion", "alfea"))
        records.append(header := read_weights(file)[0])
        assert "spellrace_version" not in header["origin"]  # which a run may be recognised by
    assert {one["spellrace_version"] for one in records} == {spellrace.__version__}
    assert f"version: {spellrace.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"version = {{{spellrace.__version__}}}" in (ROOT / "docs/benchmark.md").read_text()


def test_every_baseline_is_published_with_its_seeds_curve_and_command(monkeypatch):
    monkeypatch.setattr(publishing, "FOLDER", ROOT / "evaluation/benchmarking/published")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    recipe = runpy.run_path(ROOT / "benchmarks/baselines.py")
    for task in recipe["TASKS"]:
        rows = {row["method"]: row for row in evaluation.benchmark(task, baselines=True).methods}
        trained = {name for name, method in recipe["METHODS"].items() if task in method.tasks}
        shipped = {name for name, tasks in recipe["SHIPPED"].items() if task in tasks}
        assert rows.keys() == trained | shipped
        for name in trained:
            assert (len(rows[name]["seeds"]), rows[name]["standard"]) == (5, True)
            assert rows[name]["curve"]
            assert shlex.join(shlex.split(recipe["METHODS"][name].options)) in rows[name]["command"]
