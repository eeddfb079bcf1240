"""Whole games in Chromium, against the real server."""

import contextlib
import re
import socket
import subprocess
import time

import pytest
from playwright.sync_api import expect
from serving import RealServer
from spellrace import envs
from spellrace.web.store import opened
from spellrace.web.studies.participants import new_address
from support import ROOT, random_game

HOSTILE = "<img src=x onerror=x()>"
HURRY = "{const wait = setTimeout; setTimeout = (then, ms) => wait(then, ms == 700 ? 0 : ms)}"
READY = ":not([aria-disabled])"
GLANCE = f"""({{
    over: !!document.querySelector(".outcome"),
    asks: !!document.querySelector(".choice{READY}"),
    covered: document.body.textContent.includes("Show my hand"),
    fits: document.documentElement.scrollWidth <= innerWidth
        && [...document.querySelectorAll(".course, .card, .action")].every(one => {{
            const box = one.getBoundingClientRect();
            return box.top >= 0 && box.bottom <= innerHeight && box.height > 0;
        }}),
}})"""
HEIGHTS = {1100: 760, 360: 560, 560: 360}
BRIEF = 'game = "alfea"\nname = "brief"\nrounds = 2'
SHORT = 'game = "spellbook"\nname = "short"\ntiles = 24\nevents = "scaled"'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    (folder / "short.toml").write_text(SHORT)
    (folder / "brief.toml").write_text(BRIEF)
    with RealServer(
        folder / "store", *sorted(folder.glob("*.toml")), ROOT / "examples/pig/pig.py"
    ) as one:
        one.folder = folder / "store"
        yield one


@pytest.fixture
def visit(browser):
    """Opens an address in a browser of its own, which must fetch nothing from elsewhere."""
    contexts, faults = [], []

    def open_page(url, width=1100, motion="reduce", hurried=True):
        size, origin = {"width": width, "height": HEIGHTS[width]}, "/".join(url.split("/")[:3])
        contexts.append(browser.new_context(viewport=size, reduced_motion=motion))
        contexts[-1].set_default_timeout(120_000)
        page = contexts[-1].new_page()
        if hurried:  # no wait for a second press
            page.add_init_script(HURRY)
        else:
            page.clock.install(time=0)
            page.clock.pause_at(60)
        page.on("pageerror", faults.append)
        page.on("request", lambda one: one.url.startswith(origin) or faults.append(one.url))
        page.on("console", lambda one: "Security" in one.text and faults.append(one.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def begin(page, game, *seats, name="", board=None):
    page.check(f"[value={game}]")
    if board:
        number = page.locator("[name=board] option", has_text=board).first.get_attribute("value")
        page.select_option("[name=board]", number)
    page.select_option("[name=players]", str(len(seats)))
    for number, kind in enumerate(seats):
        page.select_option(f"[name=seat-{number}]", kind)
    page.locator("[placeholder=Name]").first.fill(name)
    page.click("text=Start the game")
    page.wait_for_selector(".table")
    return page


def play_out(*pages, most=400):
    """By keyboard alone. Returns how many keys that took."""
    keys, over = 0, set()
    while len(over) < len(pages) and keys < most:
        for page in pages:
            if (seen := page.evaluate(GLANCE))["over"]:
                assert seen["fits"]
                over.add(page)
            elif seen["asks"]:
                assert seen["fits"]
                page.keyboard.press("1")
                keys += 1
            elif seen["covered"]:
                page.keyboard.press("Enter")
            else:
                time.sleep(0.03)  # so that the server and the browser get the cores
    return keys


def last_game(server):
    with opened(server.folder) as store:
        return store.replay(store.row("SELECT max(number) FROM tables")[0])


def count_tables(server):
    with opened(server.folder) as store:
        return store.count_tables()


def pawns(page):
    places = "[...document.querySelectorAll('[data-pawn^=seat]')].map(one => +one.dataset.place)"
    return page.evaluate(places)


@pytest.mark.parametrize(("game", "width"), [("alfea", 360), ("spellbook", 560)])
def test_one_person_plays_a_game_with_a_hint_a_reload_and_a_review(server, visit, game, width):
    board = "Brief" if game == "alfea" else "Short"
    others = ["agent:greedy"] * (5 if game == "alfea" else 1)
    page = begin(visit(server.url, width), game, "here", *others, name=HOSTILE, board=board)
    first_tip = page.inner_text(".tip")
    play_out(page, most=1)
    assert page.inner_text(".tip") != first_tip
    page.keyboard.press("r")
    assert ("Trix" if game == "alfea" else "tile 24") in page.inner_text("dialog")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.wait_for_selector(".choice")
    before = page.inner_text(".side")
    page.reload()
    assert page.inner_text(".side") == before
    while game == "alfea" and not page.locator("[data-key=h]").count():
        play_out(page, most=1)
        page.wait_for_selector(".choice")
    if game == "alfea":
        page.wait_for_selector(f".choice{READY}")
        assert page.locator(".mark").count() == page.locator(".choice").count()
        page.keyboard.press("h")
        assert "%" in page.inner_text(".figure:has-text('★')")
    play_out(page)
    played = last_game(server)
    assert page.inner_text(".outcome") == played.tell()[-1]
    assert HOSTILE in page.inner_text(".story")
    with page.expect_download() as download:
        page.click("text=Save replay")
    assert envs.Replay.load(download.value.path()).moves == played.moves
    assert pawns(page) == played.state().view()["positions"]
    assert len(page.get_attribute(".chart polyline", "points").split()) > 2
    page.get_by_role("button", name="Review").click()
    expect(page.locator(".chart")).to_be_in_viewport()
    for slip in page.locator(".slip").all():
        slip.click()
        assert page.inner_text(".action [role=status]").startswith("✗")
    page.get_by_label("Moment in the game").press("Home")
    assert (set(pawns(page)), page.text_content(".story")) == ({0}, "")


@pytest.mark.parametrize(("game", "board"), [("alfea", "Brief"), ("spellbook", "Short")])
def test_two_browsers_play_a_game_through_a_kill_of_the_server(server, visit, game, board):
    host = begin(visit(server.url), game, "here", "friend", name="Ann", board=board)
    friend = visit(host.input_value(".invitation input"), 360)
    friend.get_by_role("button", name="Take the seat").click()
    friend.wait_for_selector(".table")
    play_out(host, friend, most=3)
    server.kill()
    host.wait_for_selector("#trouble:has-text('connection is lost')")
    server.start()
    play_out(host, friend)
    ending = last_game(server).tell()[-1]
    assert host.inner_text(".outcome") == friend.inner_text(".outcome") == ending
    expect(host.locator(".invitation")).to_have_count(0)


@pytest.mark.parametrize("width", [360, 560])
def test_five_people_at_one_phone_see_their_hands_and_each_gets_the_tips(server, visit, width):
    page = begin(visit(server.url, width), "spellbook", *["here"] * 5, board="Short")
    tips = set()
    for _ in range(3):
        tips.add(page.inner_text(".tip"))
        play_out(page, most=1)
    assert len(tips) < 3
    play_out(page, most=12)


def test_a_lobby_keeps_its_people_and_a_seat_that_was_taken_by_mistake_is_given_back(server, visit):
    page = visit(server.url, 360)
    page.check("[value=alfea]")
    page.select_option("[name=seat-3]", "friend")
    page.get_by_label("Name for Dusk").fill("Bo")
    for players in (2, 4):
        page.select_option("[name=players]", str(players))
        expect(page.locator(".seat-row")).to_have_count(players)
    before = count_tables(server)
    page.dblclick("text=Start the game")
    link = page.input_value(".invitation input")
    page.locator(".choice").first.click()
    page.reload()
    assert "You chose" in page.inner_text(".action")
    (mistaken := page.context.new_page()).goto(link)
    mistaken.click("text=Take the seat anyway")
    mistaken.wait_for_selector(".choice")
    page.bring_to_front()
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=New link for Dusk (Bo)")
    friend = visit(page.input_value(".invitation input"), 360)
    friend.get_by_role("button", name="Take the seat").click()
    assert "Your move, Bo" in friend.inner_text(".action h2")
    mistaken.wait_for_selector("text=has got a new link")
    page.click("text=Leave")
    assert page.inner_text("details a") == "Brief as Dawn (player)"
    assert count_tables(server) == before + 1


def test_friends_play_again_with_a_bot_that_remembers(visit, tmp_path):
    with RealServer(tmp_path / "store", "--agent", "<b>=diarist:Diarist") as server:
        host = begin(visit(server.url), "alfea", "here", "friend", "agent:<b>", board="Mini")
        friend = visit(host.input_value(".invitation input"), 360)
        friend.get_by_role("button", name="Take the seat").click()
        assert "(<b>) will remember this game" in friend.inner_text(".series")
        play_out(host, friend)
        friend.get_by_text("Play again", exact=True).click()
        host.click("text=Join the next game")
        for page in (host, friend):
            page.wait_for_selector(".series:has-text('game 2'):has-text('remembers your earlier')")
        play_out(host, friend)
        assert host.inner_text(".outcome") == friend.inner_text(".outcome")
        with opened(tmp_path / "store") as store:
            assert store.count_tables() == 2


@pytest.mark.parametrize("key", [None, "Enter"])
def test_two_people_at_one_screen_each_look_alone_though_they_press_twice(server, visit, key):
    page = begin(visit(server.url, 360, hurried=False), "alfea", "here", "here")
    hidden = page.locator(".cards [aria-label='hidden chip']")

    def press_too_soon_and_then_in_time(control):
        control.focus()
        before = page.inner_text(".side")
        for wait in (0, 515):
            page.clock.run_for(wait)
            control.press(key) if key else control.click(force=True)
            page.keyboard.press("1")
            assert page.inner_text(".side") == before
        page.clock.run_for(200)
        control.press(key) if key else control.click()

    for name in ("Dawn", "Brook"):
        page.wait_for_selector(f"h2:has-text('{name}')")
        assert (hidden.count(), page.locator(".choice, .mark").count()) == (6, 0)
        press_too_soon_and_then_in_time(page.get_by_text("Show my hand"))
        assert hidden.count() == 3
        press_too_soon_and_then_in_time(page.locator(".choice").first)
    page.wait_for_selector(".story :has-text('Brook (player) shows')")


def test_chips_turn_over_together_before_pawns_move_and_a_second_tab_follows(server, visit):
    page = begin(visit(server.url, motion="no-preference"), "alfea", "here", "agent:greedy")
    second = visit(page.url)
    second.wait_for_selector(".choice")
    note = """() => new MutationObserver(() => {
        const flips = document.querySelectorAll('.flip').length;
        const pawns = [...document.querySelectorAll('[data-pawn^=seat]')];
        if (flips) window.revealed ??= [flips, ...pawns.map(one => one.dataset.place)];
    }).observe(document.body, {childList: true, subtree: true})"""
    page.evaluate(note)
    page.locator(".choice").first.click()
    for tab in (page, second):
        tab.wait_for_selector("h1:has-text('turn 2')")
        tab.wait_for_selector(".choice")
    assert page.evaluate("revealed") == [2, "0", "0"]
    assert pawns(page) == pawns(second) == last_game(server).state().view()["positions"]


def test_an_outside_game_gets_a_plain_page_and_a_stored_replay_opens(server, visit, tmp_path):
    page = begin(visit(server.url), "pig", "here", "agent:random")
    play_out(page, most=3)
    assert "chooses" in page.inner_text(".story")
    assert "Seat 1 (random): " in page.inner_text("pre")
    (stored := random_game("wizard_race").replay()).save(tmp_path / "game.json")
    page.click("text=Leave")
    page.set_input_files("[type=file]", tmp_path / "game.json")
    page.get_by_label("Moment in the game").wait_for()
    assert (pawns(page), page.text_content(".review")) == ([0, 0], "")
    page.get_by_label("Moment in the game").press("End")
    assert page.inner_text(".outcome") == stored.tell()[-1]


def go_through_study(page):
    while page.wait_for_selector(".table, .sheet h1") and not page.locator("output").count():
        step = int(page.get_attribute("progress", "value"))
        if page.locator(".table").count():
            play_out(page)
        for scale in page.locator(".scale").all():
            scale.get_by_label("6").check()
        page.click("text=Go on")
        page.wait_for_selector(f"progress[value='{step + 1}']")
    assert page.inner_text("output") == "FAIRY-2931"
    return step


def test_the_example_study_from_consent_to_its_code(visit, tmp_path):
    text = (ROOT / "examples/study.toml").read_text().replace("games = 2", "games = 1")
    for name, options in (("contact", ["You may contact me"]), ("hand", ["Left", "Right"])):
        text += f"[[questions]]\nname = '{name}'\ntext = '?'\nkind = 'choice'\n"
        text += f"options = {options}\nwhen = 'before'\nrequired = false\n"
    (tmp_path / "study.toml").write_text(text, newline="\r")
    with RealServer(tmp_path / "store", "--study", tmp_path / "study.toml") as server:
        hasty = visit(f"{server.url}?id=p+0", hurried=False)
        for control in ("I agree", "Every week", "Go on"):
            hasty.get_by_text(control).wait_for()
            if control != "Go on":  # which has been on the page as long as the ticks
                hasty.clock.run_for(515)
                hasty.get_by_text(control).click(force=True)
                assert not hasty.locator(":checked").count()
                hasty.clock.run_for(200)
            hasty.get_by_text(control).click()
        hasty.get_by_text("You and three").wait_for()
        hasty.get_by_text("Go on").click(force=True)

        with opened(tmp_path / "store") as store:
            elsewhere = visit(new_address(store, "p+0"))
        elsewhere.get_by_text("You and three").wait_for()
        elsewhere.goto(f"{server.url}?id=p+0")
        elsewhere.get_by_text("You and three").wait_for()

        page = visit(link := f"{server.url}?id=p1", 360)
        expect(page.locator(".sheet p")).to_have_count(2)
        page.click("text=I agree")
        page.check("text=Every week")
        page.check("text=Left")
        page.get_by_text("Clear").last.click()
        page.goto(link)
        assert page.is_checked("text=Every week")
        step = go_through_study(page)
        with opened(tmp_path / "store") as store:
            steps = store.rows("SELECT step, scripted FROM participants")
            assert [*map(tuple, steps)] == [(1, 1), (step + 1, 1)]
            asked = store.rows("SELECT question FROM answers WHERE participant = 2")
            assert sorted(name for (name,) in asked) == sorted(
                ["experience", *["predictable", "again"] * 2]
            )
            assert store.row("SELECT min(thought >= 0) FROM decisions")[0] == 1
            store.delete_participant(2)
        page.goto(link)
        page.click("text=Back to the start")
        expect(page.get_by_text("I agree")).to_be_visible()


@pytest.mark.slow
def test_a_participant_goes_through_the_nginx_recipe(visit, tmp_path):
    """Without its certificate, on loopback."""
    (recipe,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/studies.md").read_text(), re.DOTALL)
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        port, behind = one.getsockname()[1], two.getsockname()[1]
    url, file = f"http://127.0.0.1:{port}/play/", tmp_path / "study.toml"
    file.write_text((ROOT / "examples/study.toml").read_text().replace("games = 2", "games = 1"))
    with RealServer(
        tmp_path / "store", "--study", file, "--public-url", url, port=behind
    ) as server:
        location = recipe.replace(":8000", f":{behind}")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log access.log;"
            + "".join(f"{kind}_temp_path temporary;" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
        )
        command = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]
        with subprocess.Popen(command) as nginx, contextlib.ExitStack() as stack:
            stack.callback(nginx.terminate)
            while not (tmp_path / "nginx.pid").exists():
                assert nginx.poll() is None
                time.sleep(0.05)
            page = visit(f"{url}?id=secret-id", 360)
            page.click("text=I agree")
            page.check("text=Every week")
            assert go_through_study(page) > 5
            server.kill()
            page.goto(f"{url}?id=secret-id")
            assert "not running just now" in page.inner_text("body")
    assert not any("secret-id" in log.read_text() for log in tmp_path.glob("*.log"))
