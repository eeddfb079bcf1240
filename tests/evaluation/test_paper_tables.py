"""A benchmark's table, as other programs will read it."""

import re

import pytest
from spellrace import evaluation

LABELS = ["TD(λ)", "Zoë & 李", "a\x1b[31mb", "me@lab:x <b>", "runs/" + "long_name" * 9]


@pytest.fixture(scope="module")
def result():
    methods = {label: ["greedy", "polite", "quirky"] for label in LABELS}
    return evaluation.benchmark("alfea_team-v1", methods, games=8)


def test_latex_has_only_letters_that_pdflatex_can_set(result):
    text = result.table("latex")
    assert text.isascii()
    assert text.replace("\n", "").isprintable()
    plain = text.replace(r"\allowbreak{}", "")
    assert r"TD(\ensuremath{\lambda})" in plain
    assert r"Zo\"e \& U+674E" in plain


def test_latex_columns_share_no_more_than_the_line_and_a_long_name_can_be_broken(result):
    text = result.table("latex")
    shares = [float(share) for share in re.findall(r"([\d.]+)\\linewidth", text)]
    assert len(shares) == 6
    assert min(shares) > 0.05
    assert sum(shares) <= 1
    assert "long\\_\\allowbreak" in text


def test_markdown_has_only_escapes_that_every_reader_knows(result):
    text = result.table("markdown")
    assert set(re.findall(r"\\(.)", text)) <= set("\\`*_{}[]()>#+-.!|")
    assert "me&#64;lab&#58;x &#60;b\\>" in text
    assert "-v1: how often" in text


def test_no_control_character_reaches_a_file(result, tmp_path):
    result.write_report(tmp_path / "report.html")
    rated = evaluation.tournament("alfea_mini", {LABELS[2]: "greedy"}, 4, out=tmp_path / "t")
    texts = [result.table("csv"), result._repr_html_(), rated._repr_html_()]
    texts += [
        (tmp_path / name).read_text() for name in ("report.html", "t/report.html", "t/summary.csv")
    ]
    for text in texts:
        assert "\x1b" not in text
        assert r"a\x1b[31mb" in text
