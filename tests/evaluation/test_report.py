"""The report in headless Chromium."""

import pytest
from spellrace import evaluation

pytestmark = pytest.mark.renders
HOSTILE = '<img src=x onerror="document.title=1"></script>$a$&amp;'


def opened(browser, folder, pictures):
    """The report at a phone's width, which must be whole and self-contained."""
    page, requests, complaints = browser.new_page(viewport={"width": 380, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((folder / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not complaints
    loaded = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
    assert loaded == [True] * pictures
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    ends = "[...document.querySelectorAll('.ruled td')].map(td => td.getBoundingClientRect().right)"
    assert max(page.evaluate(ends)) <= 380
    return page


@pytest.mark.parametrize(
    ("game", "pictures", "words"),
    [
        ("spellbook", 4, ["Head to head", "duels", "Where wizards land"]),
        ("alfea", 3, ["Cross-play", "clash", "Trix"]),
    ],
)
def test_a_tournaments_page_keeps_names_as_text(browser, tmp_path, game, pictures, words):
    result = evaluation.tournament(game, {HOSTILE: "greedy", "random": "random"}, 800, out=tmp_path)
    page = opened(browser, tmp_path, pictures)
    assert page.locator("#standings tbody th").all_inner_texts() == [HOSTILE, "random"]
    assert f"{result.standings[0]['mean_return']['value']:.3f}" in page.inner_text("#standings")
    assert page.locator("#pairs td[style]").count() == (4 if game == "alfea" else 2)
    assert all(word in page.inner_text("body") for word in words)


@pytest.mark.parametrize(
    ("vary", "pictures", "words"), [({}, 2, "3 troll"), ({"hit_points": [1, 5]}, 3, "seat 1 wins")]
)
def test_a_boards_page_and_a_sweeps_keep_its_name_as_text(browser, tmp_path, vary, pictures, words):
    events = "events = [{tile = 3, event = 'troll'}]"
    (tmp_path / "mine.toml").write_text(
        f"game = 'spellbook'\nname = '{HOSTILE}'\ntiles = 16\n{events}"
    )
    evaluation.balance(tmp_path / "mine.toml", "greedy", 100, vary=vary, out=tmp_path)
    page = opened(browser, tmp_path, pictures)
    assert page.title() == f"{HOSTILE}: balance"
    assert words in page.text_content("body")
