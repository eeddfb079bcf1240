"""Studies, from their files to their tables."""

import collections
import contextlib
import csv
import errno
import itertools
import json
import re
import shutil
import sqlite3
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from serving import Site
from spellrace import agents, envs, evaluation
from spellrace.agents.networks.mlp import Layer
from spellrace.cli.main import app
from spellrace.evaluation.reports.text_tables import csv_text
from spellrace.web.store import Price
from spellrace.web.studies import figures, prices, records, report
from spellrace.web.studies.design import naming_lines, read_study
from support import ROOT, python, random_network

STUDY = """
title = "<b>Partners</b>"
game = "alfea_mini"
consent = "We store your moves."
instructions = "Fly."
id_parameter = "PID"
kept_parameters = ["wave"]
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
TINY_RACE = "{ tiles = 10, events = [], hand_limit = 1 }"
BROWSER = {"User-Agent": "Mozilla/5.0"}


def study_in(folder, text=STUDY):
    (folder / "study.toml").write_text(text)
    return read_study(folder / "study.toml")


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "store", study=study_in(tmp_path)) as one:
        one.client.headers.update(BROWSER)
        yield one


@pytest.fixture
def unpriced(monkeypatch):
    """For tests that look at no cost, which is most of the work."""
    costless = Price(1, "nobody", "", 0, 0, 0)
    monkeypatch.setattr(prices, "_priced", lambda game: dict.fromkeys(game.nodes, costless))


def all_bytes(folder):
    """SQLite loses its locks on a file that this process closes, so read a store last."""
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def join(site, name, by_hand=True, status=200, nonce="n" * 16):
    query = f"PID={name}&wave=2&session=s3"
    return site.send("study/consent", "", status, query=query, nonce=nonce, by_hand=by_hand)


@pytest.mark.parametrize("begun", [None, "PID=bo&session=s1"])
def test_of_a_link_only_the_id_is_stored_unless_the_study_began_with_more(tmp_path, begun):
    study = study_in(tmp_path, STUDY.replace('kept_parameters = ["wave"]', ""))
    if begun:
        with Site(tmp_path / "store", study=study) as site:
            site.store.add_participant("bo", "token", begun, (0, 0), False)
    with Site(tmp_path / "store", study=study) as site:
        join(site, "ann")
        assert site.store.participant_with_id("ann")["query"] == "PID=ann" + "&session=s3" * bool(
            begun
        )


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


def finish(site, name, *answers):
    """Straight to the end, with these answers to the questionnaires and no games."""
    token, left = join(site, name)["token"], iter(answers)
    study = records.Study.model_validate_json(site.store.fact("study"))
    for step in study.steps(site.store.participant(token)["ordering"])[:-1]:
        given = {one.name: str(next(left)) for one in step.questions}
        site.store.finish_step(site.store.participant(token), given, scripted=False)


def asking(*questions):
    return f"{STUDY.partition('questions =')[0]}questions = [{', '.join(questions)}]"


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
    found = {
        (one["played_by"], one["measure"], one["condition"], one["minus"]): one
        for one in sheets["figures"]
    }
    gain = found["people", "question: liked", "secret-two", "secret-one"]
    wanted = stats.ttest_1samp([1, 3, 4, 0], 0).confidence_interval()
    assert [float(gain[name]) for name in ("participants", "value", "low")] == pytest.approx(
        [4, 2, wanted.low]
    )
    assert found["people", "seconds a choice", "secret-one", ""]["low"] == ""
    page = (tmp_path / "out/report.html").read_text()
    assert "People: 5 began, and 4 finished." in page
    assert "Scripts, not people: by condition" in page
    assert "<b>Partners" not in page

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


def test_each_order_counts_equally_and_with_one_missing_nothing_is_compared(tmp_path):
    def liking():
        rows = analysed(tmp_path)["figures"]
        return {(one["condition"][7:], one["minus"][7:]): one for one in rows}

    study = study_in(tmp_path, asking('{ name = "liked", text = "I liked them." }'))
    with Site(tmp_path / "store", study=study) as site:
        site.client.headers.update(BROWSER)
        for number, marks in enumerate([(1, 5), (2, 6), (1, 6)]):  # whoever is second is liked
            finish(site, f"stays-{number}", *marks)
            join(site, f"leaves-{number}")
        assert {key: one["low"] for key, one in liking().items()} == {
            ("one", ""): "",
            ("two", ""): "",
        }
        assert "Not every order has a finisher" in (tmp_path / "out/report.html").read_text()
        finish(site, "leaves-0", 1, 5)
    found = liking()
    means = [float(found[key]["value"]) for key in (("one", ""), ("two", ""), ("two", "one"))]
    assert means == pytest.approx([(4 / 3 + 5) / 2, (17 / 3 + 1) / 2, (13 / 3 - 4) / 2])
    assert float(found["two", "one"]["low"]) < 0 < float(found["two", "one"]["high"])
    assert "| secret-two, secret-one | 1 |" in (tmp_path / "out/tables.md").read_text()


@pytest.mark.parametrize(("sizes", "order_effect"), [((12, 3), 0), ((12, 3), 2), ((2, 9, 5), 0)])
def test_the_interval_covers_where_orders_have_unequal_numbers(sizes, order_effect):
    rng, shifts = np.random.default_rng(0), np.linspace(-order_effect, order_effect, len(sizes))
    orders = list(zip(shifts, sizes, strict=True))
    found = [
        figures._estimate([[*rng.normal(shift, 1, size)] for shift, size in orders], (-99, 99))
        for _ in range(1000)
    ]
    covered = np.mean([one["low"] < 0 < one["high"] for one in found])
    assert 0.935 < covered <= (1 if order_effect else 0.98)


def test_a_partners_letter_is_counted_as_the_condition_that_it_stood_for(tmp_path):
    after = 'when = "after", kind = "choice", options'
    text = asking(
        f'{{ name = "best", text = "Who?", {after} = ["Partner A", "Partner B"] }}',
        f'{{ name = "bare", text = "Which partner?", {after} = ["A", "B"] }}',
        f'{{ name = "blood", text = "Your blood?", {after} = ["A", "B"] }}',
        '{ name = "kind", text = "Partner A was kind.", when = "after" }',
    )
    with Site(tmp_path / "store", study=study_in(tmp_path, text)) as site:
        site.client.headers.update(BROWSER)
        finish(site, "ann", "Partner B", "B", "B", 1)
        finish(site, "bo", "Partner A", "A", "B", 7)
    sheets = analysed(tmp_path)
    tables = (tmp_path / "out/tables.md").read_text()
    for question, answer in (("best", "secret-two"), ("bare", "secret-two"), ("blood", "B")):
        assert f"| {question} |  | {answer} | 2 | 1 + 1 |" in tables
    assert [sheets["answers"][0][key] for key in ("answer", "unblinded")] == [
        "Partner B",
        "secret-two",
    ]
    assert {one["measure"]: one["value"] for one in sheets["figures"]} == {
        "question: kind (Partner A = secret-one)": "1.0",
        "question: kind (Partner A = secret-two)": "7.0",
    }


def test_a_number_is_no_formula():
    numbers, formulas = (
        ["-1", "+2.5", "-.5", "-1,5", "-1e-3", "-5%"],
        ["-1+1", "-A1", "=1", "+1(2)"],
    )
    rows = csv.DictReader(csv_text([{"cell": one} for one in numbers + formulas]).splitlines())
    assert [row["cell"] for row in rows] == numbers + [f"'{one}" for one in formulas]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
@pytest.mark.usefixtures("unpriced")
def test_results_are_private_and_replaced_all_together_or_not_at_all(site, tmp_path, monkeypatch):
    def contents():
        return {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}

    take_part(site, "ann")
    analysed(tmp_path)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("out/[!.]*")} == {0o600}
    (tmp_path / "out/mine.R").write_text("library(lme4)")
    before, replace = contents(), Path.replace
    join(site, "bo")

    def replace_but_once(source, target):
        if next(countdown) == 0:
            raise OSError(errno.ENOSPC, "full")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_but_once)
    for calls in (0, 8, 9, 17, 18, 26):  # the first and last of writing, moving out and moving in
        countdown = itertools.count(calls, -1)
        with pytest.raises(OSError, match="No space"):
            report.analyse(site.store, tmp_path / "out")
        assert contents() == before
    assert len(analysed(tmp_path)["participants"]) == 2
    assert contents().keys() == before.keys()


@pytest.mark.parametrize(("module", "stage"), [(records, "prices_of"), (report, "write_page")])
def test_whoever_withdraws_while_results_are_made_is_left_out(
    site, tmp_path, monkeypatch, module, stage
):
    for name in ("stays", "withdraws"):
        finish(site, name, 33, 1, 2, "l", f"said by who {name}")
    token, work = join(site, "withdraws")["token"], getattr(module, stage)

    def withdraw_and_work(*arguments, **more):
        site.send("study/withdrawal", token)
        return work(*arguments, **more)

    monkeypatch.setattr(module, stage, withdraw_and_work)
    assert [one["id"] for one in analysed(tmp_path)["participants"]] == ["stays"]
    assert b"withdraws" not in all_bytes(tmp_path / "out")
    assert b"counted nowhere else: 1." in all_bytes(tmp_path / "out")


@pytest.mark.parametrize("erased_by", ["her page", "the server", "a command"])
def test_a_withdrawal_is_erased_once_another_program_has_read(tmp_path, monkeypatch, erased_by):
    monkeypatch.setattr(
        "spellrace.web.store._BETWEEN_ERASURES", 0.01 if erased_by == "the server" else 999
    )
    with (
        Site(tmp_path / "store", study=study_in(tmp_path)) as site,
        contextlib.closing(
            sqlite3.connect(f"{site.store.file.as_uri()}?mode=ro", uri=True)
        ) as other,
    ):
        finish(site, "withdraws", 33, 1, 2, "l", "a private matter")
        token = join(site, "withdraws")["token"]
        other.executescript("BEGIN; SELECT * FROM participants")
        assert "still being erased" in site.send("study/withdrawal", token, 503)["error"]
        site.fetch("study", token, 404)
        join(site, "goes-on")
        if erased_by == "a command":
            with pytest.raises(envs.InputError, match="Close that program, and run"):
                site.close()
        other.rollback()
        if erased_by == "a command":
            analysed(tmp_path)
        elif erased_by == "her page":
            site.send("study/withdrawal", token)
        else:
            while not site.store.fact("erased"):
                time.sleep(0.01)
        left = all_bytes(tmp_path / "store")
    assert [word in left for word in (b"withdraws", b"private matter", b"goes-on")] == [0, 0, 1]


def test_what_a_store_kept_of_an_earlier_deletion_is_erased(site, tmp_path):
    """As a killed server leaves it: with its log, and with the bytes in a page's unused part."""
    for name in ("stays", "withdraws"):
        join(site, name)
    site.store.rows("PRAGMA secure_delete = OFF")
    site.store.delete_participant(2)
    with site.store.writing(flush=False):
        shutil.copytree(tmp_path / "store", copy := tmp_path / "copy/store")
    assert b"withdraws" in (copy / "store.sqlite-wal").read_bytes()
    assert [one["id"] for one in analysed(copy.parent)["participants"]] == ["stays"]
    assert b"withdraws" not in all_bytes(copy.parent)


@pytest.mark.usefixtures("unpriced")
def test_a_deleted_participant_leaves_no_trace_and_the_others_stay(site, tmp_path):
    take_part(site, "stays")
    table = take_part(site, "wants-out", remark="a private matter")[2]["table"]
    take_part(site, "withdraws", steps=3)
    site.send("study/withdrawal", join(site, "withdraws")["token"])
    assert len(analysed(tmp_path)["participants"]) == 2
    with pytest.raises(envs.InputError, match=r"nothing was changed\. Did you mean 'wants-out'\?"):
        analysed(tmp_path, "--delete", "wants-ou")
    sheets = analysed(tmp_path, "--delete", "WANTS-OUT")
    assert {row.get("participant", "1") for sheet in sheets.values() for row in sheet} == {"1"}
    assert len(sheets["games"]) == site.store.row("SELECT count(*) FROM tables")[0] == 5
    site.fetch("table", table, 404)
    left = all_bytes(tmp_path)
    assert not [word for word in (b"wants-out", b"private matter", b"withdraws") if word in left]
    with pytest.raises(envs.InputError, match="no participant with the id 'wants-out'"):
        analysed(tmp_path, "--delete", "wants-out")


@pytest.mark.parametrize(
    "spec",
    ["w", "search:guide=w", "responder:to=w", "population:of=[w,greedy]", "study_bot:make"],
)
def test_a_store_keeps_to_its_partners_files(tmp_path, monkeypatch, spec):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "study_bot", raising=False)
    text = STUDY.replace("polite", spec)
    if spec.startswith("responder"):
        text = text.replace('"alfea_mini"', f'"spellbook"\nsettings = {TINY_RACE}')
    game = study_in(tmp_path, text.replace(f'"{spec}"', '"greedy"')).board
    critic = [Layer(np.ones((game.observation_size, 1)), np.zeros(1))]

    def study_with(seed):
        agents.save_weights("w", random_network(game, seed, critic=critic))
        make = f"make = lambda game: load({('greedy', 'random')[seed]!r}, game)"
        Path("study_bot.py").write_text(f"from spellrace.agents import load\n{make}")
        return study_in(tmp_path, text)

    for _ in range(2):
        with Site(tmp_path / "store", study=study_with(0)) as site:
            join(site, "ann")
    with pytest.raises(envs.InputError, match=f"another study: .*{re.escape(spec)} is '"):
        Site(tmp_path / "store", study=study_with(1))


def test_a_study_that_has_begun_goes_on_with_what_a_new_one_may_not_have(tmp_path):
    text = STUDY.replace("points = 5", "least = 0").replace("We store", "We\\n\\nstore")
    with Site(tmp_path / "store", study=study_in(tmp_path)) as site:
        token = join(site, "ann")["token"]
        site.store.set_fact("study", study_in(tmp_path, text).model_dump_json().replace("\\n", " "))
        site.store.rows("DELETE FROM facts WHERE name = 'digests'")
    with Site(tmp_path / "store", study=study_in(tmp_path, text)) as site:
        assert site.fetch("study", token)["step"] == 0
        assert site.store.fact("digests")


def test_values_are_read_as_people_type_them(tmp_path):
    text = asking(
        '{ name = 1, text = "?", kind = "Scale", when = "After", ends = [0, 10] }',
        '{ name = 2, text = "?", kind = "CHOICE ", options = [1, 2, -3] }',
    )
    text = text.replace('"C0DE"', "48213").replace('"greedy"', '"Greedy"')
    study = study_in(tmp_path, text.replace('"polite"', '["Search:simulations=2"]'))
    scale, choice = study.questions
    assert (scale.kind, scale.when, scale.ends) == ("scale", "after", ("0", "10"))
    assert (choice.options, study.completion_code) == (["1", "2", "-3"], "48213")
    assert [one.partners for one in study.conditions] == [["search:simulations=2"], ["greedy"]]


@pytest.mark.parametrize("written", ["{id}", "{ID}", "{PID}", "{{%PID%}}", "%PID%", "${id}"])
def test_a_placeholder_for_the_id_is_filled(tmp_path, written):
    study = study_in(tmp_path, STUDY.replace("{id}", f"{written}&to[]=%C3%A9"))
    study.check_settings()
    assert (
        study.link(study.completion_url, "a@b")
        == "https://recruiter.example/done?who=a%40b&to[]=%C3%A9"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("points = 5", "least = 0, most = 10", "'liked': `least` is for a number, not a scale"),
        ("most = 120", "points = 5", "'age': `points` is for a scale, not a number"),
        ("most = 120", "least = 9, most = 1", "no answer lies from `least`, 9, to `most`, 1"),
        ("most = 120", "least = nan", "no answer lies"),
        *(
            ("{id}", one, f"nothing would fill in '{re.escape(one)}'")
            for one in ("{SONA_ID}", "{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "[code]", "XXXX")
        ),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused_at_the_start(tmp_path, old, new, message):
    with pytest.raises(envs.InputError, match=message):
        Site(tmp_path / "store", study=study_in(tmp_path, STUDY.replace(old, new)))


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
        ('"C0DE"', "12E4", "completion_code: put it in quotes"),
        ("title =", "version = 2\ntitle =", "version 2 is unknown"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, old, new, message):
    line = "" if "version" in new else r", line \d+"
    with pytest.raises(envs.InputError, match=f"study.toml{line}: .*{message}"):
        study_in(tmp_path, STUDY.replace(old, new))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\nconsent =", "\nConsnet ="),
        ('game = "alfea"', 'game = "alfae"'),
        ('game = "alfea"', 'game = "alfea"\nsettings = { rounds = 2, plaeyrs = 3 }'),
        ('game = "alfea"', 'game = "alfea"\nsettings.players = 4\nsettings.zzzz = 2'),
        ('game = "alfea"', 'game = "alfea"\nextra.deep = 1'),
        ('partners = "champion"', 'partners = "champoin"'),
        ('kind = "choice"', 'kind = "choise"'),
        ('kind = "text"', 'kind = "text"\nleast = 1'),
        ('name = "again"', 'name = "predictable"'),
    ],
)
def test_a_slip_names_its_line(tmp_path, old, new, newline):
    text = (ROOT / "examples/study.toml").read_text()
    line = (text[: text.index(old)] + new).count("\n") + 1
    (file := tmp_path / "study.toml").write_text(text.replace(old, new, 1), newline=newline)
    with pytest.raises(envs.InputError, match=f"study.toml, line {line}: "), naming_lines(file):
        read_study(file).check_settings()


def test_a_link_is_read_as_people_get_it_or_refused_before_the_consent(tmp_path):
    text = f'declined_url = "https://recruiter.example/no?who={{id}}"\n{STUDY}'
    with Site(tmp_path / "store", study=study_in(tmp_path, text)) as site:
        arrived = site.send("study/arrival", query="PID=a+b@c")
        assert arrived == {"declined_url": "https://recruiter.example/no?who=a%2Bb%40c"}
        for unfilled in ("", "{{%PROLIFIC_PID%}}", "XXXX", "[ID]"):
            site.send("study/arrival", status=400, query=f"PID={unfilled}")
        assert join(site, "anna") == join(site, "ANNA")
        join(site, "Anna", status=409, nonce="m" * 16)
        assert site.store.participant_ids() == ["anna"]


def test_one_who_has_lost_her_browser_goes_on_at_a_new_address(site, tmp_path, capsys):
    old = join(site, "ann")["token"]
    page = take_part(site, "ann", steps=2)[-1]
    before = site.choose(page["table"], site.fetch("table", page["table"])["ask"])
    app(["study", str(tmp_path / "store"), "--link=ann", "--json"], standalone_mode=False)
    new = json.loads(capsys.readouterr().out)["address"].partition("#participant=")[2]
    assert site.fetch("table", site.fetch("study", new)["table"]) == before
    site.fetch("study", old, status=404)
    site.fetch("table", page["table"], status=404)


def test_each_decision_is_priced_once_and_its_price_goes_with_its_participant(
    site, tmp_path, monkeypatch
):
    priced, price = [], prices.cost_of
    monkeypatch.setattr(prices, "cost_of", lambda *given: priced.append(1) or price(*given))
    take_part(site, "ann")
    first = analysed(tmp_path)["decisions"]
    assert analysed(tmp_path)["decisions"] == first and len(priced) == len(first)
    take_part(site, "bo", steps=4)
    sheets = analysed(tmp_path)
    assert len(priced) == len(sheets["decisions"]) > len(first)
    assert [one["stopped_at"] for one in sheets["participants"]] == ["", "Partner A: game 2"]
    page = (tmp_path / "out/report.html").read_text()
    assert "5. Partner A: game 2" in page and 'alt="question: liked, by condition"' in page
    analysed(tmp_path, "--delete=ann")
    assert site.store.row("SELECT count(*) FROM prices")[0] == len(priced) - len(first)
