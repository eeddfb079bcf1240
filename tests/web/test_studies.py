"""Studies, from their files to their tables."""

import collections
import csv
import itertools
import json

import numpy as np
import pytest
from scipy import stats
from serving import Site
from spellrace import agents, envs, evaluation
from spellrace.cli.main import app
from spellrace.web.studies.design import read_study
from support import ROOT, python, random_network

STUDY = """
title = "<b>Partners</b>"
game = "alfea_mini"
consent = "We store your moves."
instructions = "Fly."
id parameter = "PID"
completion_code = "C0DE"
completion_url = "https://recruiter.example/done?who={id}"
practice = { partners = "random", hints = true }
conditions = [
  { name = "secret-one", partners = "polite", games = 2 },
  { name = "secret-two", partners = "greedy", games = 2, hints = true },
]
questions = [
  { name = "age", text = "Your age?", kind = "number", most = 120, when = "before" },
  { name = "liked", text = "I liked them.", points = 5 },
  { name = "hand", text = "Which hand?", kind = "choice", options = ["l", "r"], when = "after" },
  { name = "remarks", text = "More?", kind = "text", when = "after", required = false },
]
"""
BROWSER = {"User-Agent": "Mozilla/5.0"}


def study_in(folder, text=STUDY):
    (folder / "study.toml").write_text(text)
    return read_study(folder / "study.toml")


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "store", study=study_in(tmp_path)) as one:
        one.client.headers.update(BROWSER)
        yield one


def join(site, name, by_hand=True, status=200, nonce="n" * 16):
    query = f"PID={name}&wave=2"
    return site.send("study/consent", "", status, query=query, nonce=nonce, by_hand=by_hand)


def take_part(site, name, liked=(1, 2), remark="", by_hand=True, steps=99):
    """Returns all the pages and tables that were seen."""
    token, marks, seen = join(site, name, by_hand)["token"], iter(liked), []
    page = site.fetch("study", token)
    while page["kind"] != "done" and page["step"] < steps:
        seen.append(page)
        if page["kind"] == "game":
            seen.append(site.play_out(page["table"], seconds=1.5, by_hand=by_hand))
        texts = [one["text"] for one in page.get("questions", [])]
        answers = {"Your age?": "33", "Which hand?": "l", "More?": remark}
        given = [answers[text] if text in answers else str(next(marks)) for text in texts]
        page = site.send("study/steps", token, step=page["step"], answers=given, by_hand=by_hand)
    return [*seen, page]


def analysed(folder, *more):
    arguments = ["study", folder / "store", "--out", folder / "out", *more]
    app([*map(str, arguments)], standalone_mode=False)
    return {
        file.stem: list(csv.DictReader(file.read_text().splitlines()))
        for file in (folder / "out").glob("*.csv")
    }


def test_a_participant_is_led_through_and_never_told_a_partner_or_a_condition(site):
    home, seen = site.fetch("home"), take_part(site, "ann")
    kinds = "questions text game" + " game game questions" * 2 + " questions done"
    assert [page["kind"] for page in seen if "kind" in page] == kinds.split()
    assert (seen[-1]["code"], seen[-1]["url"]) == ("C0DE", "https://recruiter.example/done?who=ann")
    tables = [page for page in seen if "frames" in page]
    assert [table["hints"] for table in tables] == [True, False, False, True, True]
    assert [table["seats"] for table in tables[1:]] == [[0], [1], [0], [1]]
    assert [page["tips"] for page in seen if page.get("kind") == "game"] == [True] + [False] * 4
    assert "C0DE" not in json.dumps([home, *seen[:-1]])
    assert not [
        word for word in ("secret-", "polite", "greedy") if word in json.dumps([home, *seen])
    ]
    site.fetch("table/review", seen[2]["table"], 403, seat=0)
    site.send("tables", status=405)


def test_no_step_is_skipped_or_counted_twice(site):
    assert "lacks your id" in join(site, "", status=400)["error"]
    token = join(site, "ann")["token"]
    assert join(site, "ann")["token"] == token
    join(site, "ann", status=409, nonce="m" * 16)
    for answers in ([], [""], ["nan"], ["121"], ["1", "2"]):
        site.send("study/steps", token, 400, step=0, answers=answers)
    assert [site.send("study/steps", token, step=0, answers=[age])["step"] for age in "12"] == [
        1,
        1,
    ]
    assert site.send("study/steps", token, step=5)["step"] == 1
    game = site.send("study/steps", token, step=1)
    site.send("study/steps", token, 409, step=2)
    assert site.fetch("study", token) == game
    assert [row["answer"] for row in site.store.rows("SELECT answer FROM answers")] == ["1"]


def test_hints_are_refused_where_they_are_off(site):
    table = take_part(site, "ann", steps=3)[-1]["table"]
    ask = site.fetch("table", table)["ask"]
    site.send("table/hints", table, 403, node=ask["node"], seat=ask["seat"])


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_each_condition_is_as_often_in_each_place_and_after_each_other(tmp_path, count):
    study = study_in(tmp_path)
    orders = study.model_copy(update={"conditions": study.conditions[:1] * count}).orders
    places = collections.Counter(pair for order in orders for pair in enumerate(order))
    pairs = collections.Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert (len(places), len(set(places.values()))) == (count**2, 1)
    assert (len(pairs), len(set(pairs.values()))) == (count * (count - 1), min(count - 1, 1))


def test_figures_are_over_participants_and_scripts_are_kept_apart(site, tmp_path):
    liked = [(1, 2), (5, 2), (1, 5), (4, 4)]  # in the order of play, which alternates
    for number, marks in enumerate(liked):
        take_part(site, f"id-{number}", marks, remark="=1+1 <i>")
    take_part(site, "gave-up", steps=6)
    take_part(site, "robot", by_hand=False)
    site.client.headers["User-Agent"] = "Mozilla/5.0 HeadlessChrome"
    take_part(site, "headless")
    sheets = analysed(tmp_path)

    people = sheets["participants"]
    assert [one["played_by"] for one in people] == ["people"] * 5 + ["scripts"] * 2
    assert [one["order"][:10] for one in people[:4]] == ["secret-one", "secret-two"] * 2
    assert people[0]["query"] == "PID=id-0&wave=2"
    assert "'=1+1 <i>" in [one["answer"] for one in sheets["answers"]]
    figures = {
        (one["played_by"], one["measure"], one["condition"], one["minus"]): one
        for one in sheets["figures"]
    }
    gain = figures["people", "question: liked", "secret-two", "secret-one"]
    wanted = stats.ttest_1samp([1, 3, 4, 0], 0).confidence_interval()
    assert [float(gain[name]) for name in ("participants", "value", "low")] == pytest.approx(
        [4, 2, wanted.low]
    )
    assert figures["people", "seconds a choice", "secret-one", ""]["low"] == ""
    report = (tmp_path / "out/report.html").read_text()
    assert "People: 5 began, and 4 finished." in report
    assert "Scripts, not people: by condition" in report
    assert "<b>Partners" not in report

    costs = [float(one["cost"]) for one in sheets["decisions"] if one["action"] != one["advised"]]
    assert np.mean(costs) > 0
    assert {one["cost"] for one in sheets["decisions"] if one["action"] == one["advised"]} == {
        "0.0"
    }
    assert {one["seconds"] for one in sheets["decisions"]} == {"1.5"}

    recorded = np.load(evaluation.record("alfea_mini", "random", 2, out=tmp_path / "a.npz").path)
    for name, whose in (("trajectories", "people"), ("scripted_trajectories", "scripts")):
        data = np.load(tmp_path / f"out/{name}.npz")
        assert {key: data[key].dtype.kind for key in data} == {
            key: recorded[key].dtype.kind for key in recorded
        }
        assert json.loads(str(data["header"]))["agents"] == [whose]
        own = [
            one
            for one in sheets["games"]
            if (one["played_by"], one["practice"]) == (whose, "False")
        ]
        ended = [float(one["return"]) for one in own if one["over"] == "True"]
        assert data["rewards"][data["terminated"]].tolist() == ended
    code = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0])"
    printed = python(code, ROOT / "examples/clone_a_bot.py", tmp_path / "out/trajectories.npz")
    assert "choices of people" in printed


def test_a_deleted_participant_leaves_no_trace_and_the_others_stay(site, tmp_path):
    take_part(site, "stays")
    table = take_part(site, "wants-out", remark="a private matter")[2]["table"]
    take_part(site, "withdraws", steps=3)
    site.send("study/withdrawal", join(site, "withdraws")["token"])
    assert len(analysed(tmp_path)["participants"]) == 2
    sheets = analysed(tmp_path, "--delete", "wants-out")
    assert {row.get("participant", "1") for sheet in sheets.values() for row in sheet} == {"1"}
    assert len(sheets["games"]) == site.store.row("SELECT count(*) FROM tables")[0] == 5
    site.fetch("table", table, 404)
    left = b"".join(file.read_bytes() for file in tmp_path.glob("*/*"))
    assert not [word for word in (b"wants-out", b"private matter", b"withdraws") if word in left]
    with pytest.raises(envs.InputError, match="no participant with the id 'wants-out'"):
        analysed(tmp_path, "--delete", "wants-out")


def test_a_store_keeps_to_its_partners_weights(tmp_path):
    def study_with(seed):
        agents.save_weights(
            file := tmp_path / "w", random_network(envs.load("alfea_mini"), seed=seed)
        )
        return study_in(tmp_path, STUDY.replace('"polite"', repr(file.as_posix())))

    with Site(tmp_path / "store", study=study_with(0)) as site:
        join(site, "ann")
    with pytest.raises(envs.InputError, match=r"another study: the partner .* is 'network"):
        Site(tmp_path / "store", study=study_with(1))


def test_a_store_keeps_to_its_study_once_somebody_has_joined(tmp_path):
    longer = study_in(tmp_path, STUDY.replace("games = 2 }", "games = 3 }"))
    Site(tmp_path / "store", study=longer).close()
    with Site(tmp_path / "store", study=study_in(tmp_path)) as site:
        token = join(site, "ann")["token"]
    with pytest.raises(envs.InputError, match="is a study's: add --study"):
        Site(tmp_path / "store")
    with pytest.raises(envs.InputError, match=r"another study: .*games is 2 there and 3 here"):
        Site(tmp_path / "store", study=longer)
    with Site(tmp_path / "store", study=study_in(tmp_path)) as site:
        assert site.fetch("study", token)["step"] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("consent =", "consnet =", "unknown key 'consnet'; did you mean 'consent'"),
        ("games = 2 }", "games = 0 }", "conditions 1 games: .* greater than or equal to 1"),
        ('"polite"', '"polit"', "did you mean 'polite'"),
        ('"polite"', '["polite", "greedy"]', "one for each of 1 seats"),
        ("secret-two", "secret-one", "two conditions have the same name"),
        ('options = ["l", "r"], ', "", "questions 3: .*`options`"),
        ("https://recruiter", "javascript://recruiter", "completion_url"),
        ("title =", "version = 2\ntitle =", "version 2 is unknown"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, old, new, message):
    with pytest.raises(envs.InputError, match=f"study.toml: .*{message}"):
        study_in(tmp_path, STUDY.replace(old, new))
