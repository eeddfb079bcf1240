import json
import re

import pytest
from PIL import Image
from sb3_contrib import MaskablePPO
from spellrace import training
from spellrace.cli.main import _with_ray_address
from support import ROOT, python
from terminals import Sitting


def test_match_prints_one_json_object_whatever_agents_print(spellrace):
    result = spellrace(
        "match",
        "alfea",
        "own_agents:Talkative",
        "greedy",
        "--set",
        "players=2",
        "--games=50",
        "--json",
    )
    assert len(set(result["win_rates"])) == 1
    assert len(result["mean_returns"]) == 2


def test_a_name_stays_text_in_the_terminal(spellrace):
    printed = spellrace(
        "tournament", "wizard_race", "[bold]:smile:\x1b[2J=greedy", "random", "--games=20"
    )
    assert r"[bold]:smile:\x1b[2J" in printed
    assert "\x1b" not in printed


def test_solve_and_exploit(spellrace):
    assert spellrace("solve", "wizard_race", "--json")["first_player_wins"] == pytest.approx(
        0.5278179
    )
    assert "max_turns = 1,000) is ignored" in spellrace("solve", "wizard_race")
    assert spellrace("exploit", "wizard_race", "greedy", "--json")[
        "best_response_wins"
    ] == pytest.approx(0.502278)
    assert "staying wins 1.2 points more" in spellrace("exploit", "wizard_race", "greedy")
    assert "0.400000" in spellrace("exploit", "alfea_mini", "greedy")
    assert "lower bound" in spellrace(
        "exploit", "spellbook", "greedy", "--learn", "--steps=1", "--games=50"
    )


def test_a_listed_board_can_be_edited_and_played(spellrace, tmp_path):
    assert {"alfea_mini", "spellbook_open"} < spellrace("list", "--json")["games"].keys()
    assert "tactician" in spellrace("list")
    (tmp_path / "mine.toml").write_text(
        spellrace("list", "spellbook").replace("laps = 1", "laps = 2")
    )
    assert (
        spellrace("match", "mine.toml", "random", "--games=5", "--json")["settings"]["max_turns"]
        == 2000
    )


@pytest.mark.parametrize("game", ["alfea", "spellbook --set tiles=30 --set events=scaled", "pig"])
def test_any_board_is_drawn(spellrace, game):
    spellrace("list", *game.split(), "--picture=board.png")
    with Image.open("board.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 20


def test_a_table_keeps_its_intervals_whole_at_80_columns():
    arguments = "tournament spellbook greedy random tactician --games=300"
    glass = Sitting().emulated(*arguments.split()).glass
    rows = glass.scrollback + glass.moment().rows
    assert not glass.wrapped
    assert sum(" to " in row for row in rows) > 3
    assert all(row.count("(") == row.count(")") for row in rows if re.search(r"\(-?\d", row))


def test_a_tournament_game_can_be_told_saved_and_drawn(spellrace, tmp_path):
    spellrace("tournament", "alfea_mini", "greedy", "random", "--games=40", "--out=t")
    spellrace("replay", "t", "--row=13", "--save=game.json", "--gif=game.gif")
    assert spellrace("replay", "game.json") == spellrace("replay", "t/games.parquet", "--row=13")
    assert "draws a chip" in spellrace("replay", "game.json", "--seat=0")
    assert (tmp_path / "game.gif").read_bytes().startswith(b"GIF89a")
    assert "from 0 to 39" in spellrace("replay", "t", "--row=40", fails=True)


def test_the_demo_trains_rates_and_writes_the_report(spellrace, tmp_path):
    (tmp_path / "runs/demo").mkdir(parents=True)
    printed = spellrace("demo", "--steps=1", "--games=200")
    assert printed.count("%") == 1 + 4  # the intervals' level, and one figure for each team
    assert re.search(r"trained team wins \d+ points less than the best of these bots, pol", printed)
    assert "trained" in (tmp_path / "runs/demo-2/tournament/report.html").read_text()


def test_import_finds_the_only_game_that_fits(spellrace):
    MaskablePPO("MlpPolicy", training.vec_env("alfea", 1)).save("mine.zip")
    assert spellrace("import", "mine.zip", "--json")["game"] == "alfea"
    assert spellrace("match", "alfea", "mine.safetensors", "--games=5", "--json")["games"] == 5
    assert "spellrace import" in spellrace("match", "alfea", "mine.zip", fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("match alfea greedy greedy", "4 seats, but 2 agents"),
        ("match alfea greedy --set players", "NAME=VALUE"),
        ("match missing.toml greedy", "missing.toml: cannot be read"),
        ("train alfea --out run --seeds 1,x", "--seeds takes whole numbers"),
        ("train alfea --out run -o progress=1", "unknown setting 'progress'"),
        ("train alfea --out run --ray", "give --seeds too"),
        ("play wizard_race human human human", "--set players=3"),
        ("play alfea gredy", "did you mean 'greedy'"),
        ("play alfea Ann --pawn dwan", "did you mean 'dawn'"),
        ("play alfea Ann Bo --pawn dawn --pawn Dawn", "wished for twice"),
        ("solve spellbook", "hidden hands"),
        ("list --picture board.png", "name the game"),
        ("balance alfea --vary fountain", "NAME=VALUES"),
    ],
)
def test_an_error_is_one_plain_line(spellrace, arguments, message):
    (line,) = spellrace(*arguments.split(), fails=True).splitlines()
    assert line.startswith("Error: ")
    assert message in line


@pytest.mark.parametrize(
    ("after", "bare"),
    [([], True), (["--json"], True), (["greedy"], True), (["auto"], False), (["head:6379"], False)],
)
def test_rays_address_is_optional(after, bare):
    assert _with_ray_address(["--ray", *after]) == ["--ray=any" if bare else "--ray", *after]


def test_what_workers_print_stays_out_of_the_json():
    arguments = "tournament wizard_race own_agents:Talkative random --games=8 --workers=2 --json"
    code = "from spellrace.cli.main import main; main()"
    printed = python(code, *arguments.split(), PYTHONPATH=str(ROOT / "tests"))
    assert json.loads(printed)["games"] == 8
