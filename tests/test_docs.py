import functools
import json
import re
import runpy
import shlex

import pytest
from spellrace import envs, evaluation
from spellrace.cli.main import main
from support import ROOT, forgetting_games

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WALKS = ("tutorial.md", "own_method.md", "adding_a_game.md", "registration.md")
# The code of those is tested as a whole.


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(code, id=page.name)
        for page in PAGES
        for code in pattern.findall(page.read_text())
    ]


@pytest.mark.parametrize("code", [one for one in blocks("python") if one.id not in WALKS])
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(evaluation, "balance", functools.partial(evaluation.balance, games=200))
    exec(code, {"__name__": "example"})


def test_the_nginx_recipe_logs_neither_requests_nor_errors():
    (recipe,) = (one.values[0] for one in blocks("nginx"))
    logs = re.findall(r"^( *)(\w+_log) (.*);", recipe, re.MULTILINE)
    assert logs == [("    ", "access_log", "off"), ("    ", "error_log", "/dev/null")]


def follow(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text = (ROOT / "docs" / page).read_text()
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if file := re.match(r"# (\w+\.py)\n", code):
            (tmp_path / file[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        for command in re.findall(r"^spellrace ((?!play)[^#\n]*)", code, re.MULTILINE):
            quick = ["--steps=1", "-o", "evaluation_games=9"] * command.startswith("train")
            quick += ["--games=64"] * command.startswith("benchmark")
            quick += ["--workers=1"] * ("--seeds" in command)  # each worker would import torch
            slow_to_solve = command.startswith("exploit")
            with pytest.raises(SystemExit, match=r"^0$"):
                main(
                    shlex.split(command)
                    + quick
                    + ["--set=tiles=67", "--set=hand_limit=1"] * slow_to_solve
                )


def test_the_tutorial_can_be_followed(tmp_path, monkeypatch, capsys):
    follow("tutorial.md", tmp_path, monkeypatch)
    assert (tmp_path / "results/report.html").exists()
    assert "The best response to hoarder:Hoarder wins" in capsys.readouterr().out


def test_the_page_on_your_own_method_ends_in_a_table_beside_the_baselines(tmp_path, monkeypatch):
    follow("own_method.md", tmp_path, monkeypatch)
    methods = json.loads((tmp_path / "results/summary.json").read_text())["methods"]
    curves = {one["method"]: len(one["curve"]) for one in methods}
    assert curves == {"runs/guesser": 2, "runs/ppo": 2, "polite": 0, "champion": 0}


def test_each_part_of_a_registration_works_as_its_page_writes_it(tmp_path, monkeypatch, capsys):
    with forgetting_games():
        follow("registration.md", tmp_path, monkeypatch)
    assert "leaves 5" in capsys.readouterr().out
    assert "times that two were taken" in (tmp_path / "counted/report.html").read_text()


def test_the_page_on_adding_a_game_quotes_pig_as_it_is():
    source = (ROOT / "examples/pig/pig.py").read_text()
    quoted = [block.values[0] for block in blocks("python") if block.id == "adding_a_game.md"]
    assert len(quoted) > 3
    assert [code for code in quoted if "".join(code.split()) not in "".join(source.split())] == []


@pytest.mark.parametrize(("language", "read"), [("toml", envs.load), ("json", envs.Replay.load)])
def test_example_files_are_read(tmp_path, language, read):
    (text,) = (block.values[0] for block in blocks(language) if block.id == "file_formats.md")
    (path := tmp_path / f"example.{language}").write_text(text)
    assert "wizard_race" in repr(read(path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_match_the_code(page):
    text = page.read_text()
    assert runpy.run_path(ROOT / "docs/generate.py")["refreshed"](text) == text, "run `make docs`"
