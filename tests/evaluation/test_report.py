"""The report in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from spellrace import evaluation

HOSTILE = '<img src=x onerror="document.title=1"></script>$a$&amp;'


@pytest.fixture(scope="module")
def browser():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = os.environ.get("CHROMIUM") or next(filter(None, found), None)
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=program, args=offline)


@pytest.mark.parametrize(
    ("game", "charts", "words"),
    [
        ("spellbook", 3, ["Head to head", "duels", "Where wizards land"]),
        ("alfea", 2, ["Cross-play", "clash", "Trix"]),
    ],
)
def test_the_page_is_whole_self_contained_and_keeps_names_as_text(
    browser, tmp_path, game, charts, words
):
    result = evaluation.tournament(game, {HOSTILE: "greedy", "random": "random"}, 800, out=tmp_path)
    page, requests, complaints = browser.new_page(viewport={"width": 380, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not complaints
    assert page.locator("#standings tbody th").all_inner_texts() == [HOSTILE, "random"]
    assert f"{result.standings[0]['mean_return']['value']:.3f}" in page.inner_text("#standings")
    assert page.locator("#pairs td[style]").count() == (4 if game == "alfea" else 2)
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        == [True] * charts
    )
    assert all(word in page.inner_text("body") for word in words)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
