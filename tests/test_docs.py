import re
import runpy

import pytest
from spellrace import envs
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(code, id=page.name)
        for page in PAGES
        for code in pattern.findall(page.read_text())
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize(("language", "read"), [("toml", envs.load), ("json", envs.Replay.load)])
def test_example_files_are_read(tmp_path, language, read):
    (text,) = (block.values[0] for block in blocks(language) if block.id == "file_formats.md")
    (path := tmp_path / f"example.{language}").write_text(text)
    assert "wizard_race" in repr(read(path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_match_the_code_and_links_lead_somewhere(page):
    text = page.read_text()
    assert runpy.run_path(ROOT / "docs/generate.py")["refreshed"](text) == text, "run `make docs`"
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            assert re.search(rf"^#+ {anchor.replace('-', ' ')}$", linked.read_text(), re.I | re.M)
