import csv
import itertools
import json
import threading

import numpy as np
import own_agents
import pyarrow.parquet as pq
import pytest
from spellrace import agents, envs, evaluation
from spellrace.evaluation import tournament
from support import BUILT_IN_GAMES, SMALL_BOARD, random_network


def width(result):
    rate = result.standings[0]["win_rate"]
    return rate["high"] - rate["low"]


@pytest.mark.renders
def test_neither_workers_nor_the_order_of_agents_changes_the_answer(tmp_path):
    game = envs.load("spellbook", players=3)
    agents.save_weights(tmp_path / "net.safetensors", random_network(game))
    named = {
        "net": f"{tmp_path / 'net.safetensors'}:sample=true",
        "factory": "own_agents:Dicey",
        "memory": own_agents.Alternating(),
        "bot": "random",
    }
    one = tournament(game, named, 2400, seed=4, out=tmp_path / "one")
    two = tournament(
        game, dict(reversed(named.items())), 2400, seed=4, out=tmp_path / "two", workers=2
    )
    assert one.summary == two.summary != tournament(game, named, 2400, seed=5).summary
    assert pq.read_table(one.folder / "games.parquet") == pq.read_table(
        two.folder / "games.parquet"
    )
    assert (one.folder / "report.html").read_text() == (two.folder / "report.html").read_text()


@pytest.mark.parametrize("name", BUILT_IN_GAMES)
def test_rows_are_their_replays_and_sum_to_the_summary(tmp_path, name):
    result = tournament(envs.load(name, players=3), ["greedy", "random"], 240, out=tmp_path)
    rows = pq.read_table(tmp_path / "games.parquet").to_pylist()
    assert [row["row"] for row in rows] == list(range(result.summary["games"]))
    for row in rows[::23]:
        replay = result.replay(row["row"])
        story, view = "\n".join(replay.tell()), replay.state().view()
        assert replay.state().returns() == pytest.approx(
            [row[f"return_{seat}"] for seat in range(3)]
        )
        if name == "alfea":
            assert (row["clashes"], row["trix_magic"]) == (
                story.count("clashes"),
                view["trix_magic"],
            )
            assert sum(row["titles"]) == pytest.approx(int(row["team_won"]))
        else:
            assert (row["duels"], row["spells"]) == (story.count("a duel!"), story.count(" casts "))
            assert row["rival_fights"] == story.count("Your Old Rival awaits")
            assert (len(row["landings"]), row["winner"]) == (
                story.count("and moves to"),
                view["winner"],
            )
    for standing in result.standings:
        own = [
            row[f"return_{s}"]
            for row in rows
            for s in range(3)
            if row[f"agent_{s}"] == standing["agent"]
        ]
        assert (standing["seats"], standing["mean_return"]["value"]) == (
            len(own),
            pytest.approx(np.mean(own)),
        )
    if name != "alfea":
        on_the_troll = np.mean([row["landings"].count(27) for row in rows])
        assert result.summary["landings"][26]["value"] == pytest.approx(on_the_troll)
    assert json.loads((tmp_path / "summary.json").read_text()) == result.summary


def test_alfea_has_team_figures_and_cross_play():
    summary = tournament("alfea", ["greedy", "polite"], 32_000).summary
    for name, known in (("greedy", 0.146), ("polite", 0.334)):
        assert summary["cross_play"][name][name]["value"] == pytest.approx(known, abs=0.03)
    for row in summary["standings"]:
        halves = (row["team_win_rate"]["value"] + row["title_rate"]["value"]) / 2
        assert row["mean_return"]["value"] == pytest.approx(halves)


def test_equal_agents_cannot_be_told_apart_and_unequal_ones_can():
    standings = tournament("spellbook", ["greedy", "greedy", "random"], 3000).standings
    assert {row["agent"] for row in standings[:2]} == {"greedy", "greedy #2"}
    assert [row["tied_with_next"] for row in standings] == [True, False, False]


def test_many_seatings_get_many_deals_and_are_played_side_by_side():
    counter = own_agents.FailsLate()
    named = {"mine": counter, "tactician": "tactician", "random": "random"}
    result = tournament("spellbook", named, 3000, players=5)
    assert "3,120 games (240 seatings on 624 deals)" in " ".join(str(result).split())
    assert not any(row["tied_with_next"] for row in result.standings)
    assert width(result) < 0.03
    calls, counter.calls = 10**9 - counter.calls, 10**9
    evaluation.match("spellbook", [counter, *["tactician", "random"] * 2], 3000, players=5)
    assert calls < 5 * (10**9 - counter.calls)


@pytest.mark.parametrize(
    ("name", "players", "games"),
    [("spellbook", 2, 6), ("spellbook", 2, 90), ("spellbook", 3, 40), ("alfea", 3, 200)],
)
def test_no_tie_stands_beside_figures_that_are_apart(name, players, games):
    for seed in range(3):
        summary = tournament(name, ["greedy", "random"], games, seed, players=players).summary
        for row, below in itertools.pairwise(summary["standings"]):
            ranking = {summary["ranked_by"], "elo"} & set(row)
            apart = any(row[one]["low"] > below[one]["high"] for one in ranking)
            if players == 2:
                apart |= summary["head_to_head"][row["agent"]][below["agent"]]["low"] > 0.5
            assert not (apart and row["tied_with_next"])


def test_a_verdict_speaks_of_the_figures_that_seem_to_differ_from_it():
    result = tournament("spellbook", ["greedy", "random"], 400)
    first, second = result.standings
    second["win_rate"]["high"] = first["win_rate"]["value"]
    lead = evaluation.Estimate(**first["lead_over_next"]).percent()
    assert f"Paired by deal, greedy leads random in wins by {lead}." in str(result)
    first["tied_with_next"] = True
    assert "apart in wins, though they differ in Elo and" in " ".join(str(result).split())


def test_pooled_seatings_resume_and_share_deals_only_with_their_own_table(tmp_path):
    def run(agent, out):
        return tournament("alfea", {"shaky": agent, "bot": "random"}, 80, out=out, players=3)

    whole = run(counter := own_agents.FailsLate(), None)
    with pytest.raises(agents.AgentError, match=r"seated as \[.*'shaky'"):
        run(own_agents.FailsLate(calls=(10**9 - counter.calls) * 2 // 3), tmp_path)
    again = run(own_agents.FailsLate(), tmp_path)
    assert again.summary == whole.summary and 0 < again.reused < 80
    assert json.loads((tmp_path / "tournament.json").read_text())["version"] == 2
    tables = {}
    for row in pq.read_table(tmp_path / "games.parquet").to_pylist():
        shaky = sum(row[f"agent_{seat}"] == "shaky" for seat in range(3))
        tables.setdefault(row["deal"], []).append(shaky)
    assert list(tables.values()) == [
        table for table in ([0], [1] * 3, [2] * 3, [3]) for _ in range(10)
    ]


def test_every_result_has_the_counts_of_a_text_agents_answers(tmp_path):
    game, limit = envs.load("alfea_mini"), own_agents.FailsLate()

    def ask(prompt):
        limit.calls -= 1
        assert limit.calls >= 0

    def run(out, prompts=10**9, **options):
        limit.calls = prompts
        named = {"mute": agents.TextAgent(game, ask, name="mute"), "bot": "greedy"}
        return tournament(game, named, 16, out=out, **options)

    whole = run(None)
    choices = (10**9 - limit.calls) // 2
    counts = {"choices": choices, "retried": choices, "at_random": choices}
    assert choices > 0 and whole.summary["answers"] == {"mute": counts}
    assert run(None, workers=2).summary == whole.summary
    with pytest.raises(agents.AgentError):
        run(tmp_path, prompts=choices * 3 // 2)
    resumed, again = run(tmp_path), run(tmp_path)
    assert 4 < resumed.reused < again.reused == 16
    assert resumed.summary == again.summary == whole.summary

    sentence = f"mute: {agents.Answers(**counts)}."
    assert sentence in " ".join(str(again).split())
    assert sentence in (again.folder / "report.html").read_text()
    with (again.folder / "summary.csv").open(newline="") as file:
        stored = {row["agent"]: row["at_random"] for row in csv.DictReader(file)}
    assert stored == {"mute": str(choices), "bot": ""}


def test_a_printed_table_has_every_row_and_counts_in_good_english():
    many = tournament("wizard_race", {f"bot{at}": "random" for at in range(17)}, 1)
    assert all(f" bot{at} " in str(many) for at in range(17))
    assert "the same one deal)" in str(tournament("wizard_race", ["greedy", "random"], 2))


def test_cut_off_games_are_shared():
    summary = tournament(envs.load("wizard_race", max_turns=3), ["greedy", "random"], 100).summary
    assert summary["cut_off"]["value"] == 1
    assert [(row["win_rate"]["value"], row["elo"]["value"]) for row in summary["standings"]] == [
        (0.5, 1500)
    ] * 2


@pytest.mark.parametrize(
    ("game", "names", "saving"),
    [
        ("wizard_race", ["greedy", "random"], 20),
        (envs.load("spellbook_open", **SMALL_BOARD), ["optimal", "greedy"], 5),
    ],
)
def test_removing_luck_needs_far_fewer_games(game, names, saving):
    plain, skill = (tournament(game, names, 4000, remove_luck=flag) for flag in (False, True))
    assert (width(plain) / width(skill)) ** 2 > saving


def test_luck_cannot_be_removed_without_a_solution():
    with pytest.raises(agents.NoExactAnswerError, match="only two-player"):
        tournament(envs.load("spellbook", players=3), ["greedy", "random"], remove_luck=True)


def test_memory_is_zero_at_the_start_and_sees_forced_moves():
    agent = own_agents.Alternating()
    evaluation.match(envs.load("wizard_race", events=[], max_turns=1), [agent, "random"], 5)
    evaluation.match("alfea", [agent, "random", "random", "random"], 3)
    assert [counts.tolist() for counts in agent.counts[:4]] == [[0] * 5, [0] * 3, [1] * 3, [2] * 3]


def test_a_failed_tournament_keeps_its_results_and_resumes_to_the_same_answer(tmp_path):
    def run(agent, out):
        return tournament("wizard_race", {"shaky": agent, "bot": "random"}, 28_000, out=out)

    counter = own_agents.FailsLate()
    whole = run(counter, None)
    calls = 10**9 - counter.calls
    with pytest.raises(
        agents.AgentError, match=r"'shaky' raised .*out of ideas.* game \d+ of seed 0"
    ):
        run(own_agents.FailsLate(calls=calls * 2 // 3), tmp_path)
    assert envs.Replay.load(tmp_path / "failed_game.json").state().kind == "turn"
    parts = sorted((tmp_path / "unfinished").glob("*.parquet"))
    assert len(parts) >= 4
    parts[0].write_bytes(parts[0].read_bytes()[:500])
    assert run(own_agents.FailsLate(calls=calls * 2 // 3), tmp_path).summary == whole.summary
    with pytest.raises(agents.AgentError, match="once they are checked, but agent 'shaky' raised"):
        run(own_agents.FailsLate(calls=0), tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text()) == whole.summary
    assert not (tmp_path / "unfinished").exists()


def test_another_tournament_is_never_overwritten(tmp_path):
    tournament("wizard_race", ["Big Name=greedy", "random"], 10, out=tmp_path)
    before = (tmp_path / "games.parquet").read_bytes()
    tournament("wizard_race", ["Big Name=greedy", "random"], 10, out=tmp_path)
    with pytest.raises(envs.InputError, match="seed is 0 there and 1 here"):
        tournament("wizard_race", ["Big Name=greedy", "random"], 10, seed=1, out=tmp_path)
    with pytest.raises(envs.InputError, match="'greedy' there and 'tactician' here"):
        tournament("wizard_race", ["Big Name=tactician", "random"], 10, out=tmp_path)
    assert (tmp_path / "games.parquet").read_bytes() == before


class Answers:
    def __init__(self, answer):
        self.act = lambda observations, masks, rng: answer(masks)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda masks: np.full(len(masks), 4), r"illegal action 4 \(legal: \[0\]\)"),
        (lambda masks: np.full(len(masks), -5), "illegal action -5"),
        (lambda masks: np.zeros(len(masks)), "float64 of shape"),
        (lambda masks: np.zeros((len(masks), 1), int), r"shape \(\d+, 1\)"),
        (lambda masks: None, "NoneType"),
    ],
)
def test_a_bad_answer_stops_the_run_with_the_agents_name(answer, message):
    with pytest.raises(agents.AgentError, match=f"agent 'bad' returned .*{message}"):
        tournament("wizard_race", {"bad": Answers(answer), "bot": "random"}, 20)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_game_that_is_named_is_the_one_that_shows_the_fault(workers):
    def at_a_duel(masks):
        assert not masks[:, 1].any()
        return masks.argmax(axis=1)

    class Local:
        def act(self, observations, masks, rng):
            return at_a_duel(masks)

    with pytest.raises(agents.AgentError) as error:
        tournament("wizard_race", [Local(), "random"], 400, workers=workers)
    assert error.value.replay.state().view()["phase"] == "duel_choice"


@pytest.mark.parametrize(
    ("named", "options", "message"),
    [
        (["greedy"], {}, "2 to 64 agents"),
        (["a=greedy", "a=random"], {}, "different agents"),
        (["greedy", "random"], {"games": 0}, "games must be"),
        (["greedy", "random"], {"workers": 0}, "workers must be"),
        (
            ["greedy", Answers(threading.Lock())],
            {"workers": 2},
            "cannot be sent",
        ),
        (["greedy", agents.load("greedy", "spellbook")], {}, "was made for"),
    ],
)
def test_mistakes_are_refused(named, options, message):
    with pytest.raises(envs.InputError, match=message):
        tournament("wizard_race", named, **options)


def test_a_name_stays_text_in_the_csv(tmp_path):
    tournament("wizard_race", {'=HYPERLINK("x")': "greedy", "a,\nb": "random"}, 10, out=tmp_path)
    with (tmp_path / "summary.csv").open(newline="") as file:
        assert {row["agent"] for row in csv.DictReader(file)} == {'\'=HYPERLINK("x")', "a,\nb"}


@pytest.mark.parametrize(
    ("game", "named", "words"),
    [
        ("alfea", ["random"], "(one seating on 8 deals)"),
        ("wizard_race", ["greedy", "random"], "(2 seatings on the same 4 deals)"),
    ],
)
def test_the_standings_count_their_seatings(game, named, words):
    assert words in " ".join(str(tournament(game, named, 8)).split())


def test_a_game_names_its_own_prize_and_places(tmp_path, monkeypatch):
    team, race = envs.load("alfea_mini"), envs.load("wizard_race")
    visits = race.counts.landings._replace(name="visits", place="square")
    monkeypatch.setitem(vars(team), "counts", team.counts._replace(prize="crown"))
    monkeypatch.setitem(vars(race), "counts", race.counts._replace(landings=visits))

    crowned = evaluation.tournament(team, ["greedy"], 50, out=tmp_path / "team")
    assert "crown_rate" in crowned.standings[0] and "crowns" in str(crowned)
    assert "crowns" in evaluation.balance(team, "greedy", 50).boards[0]
    raced = evaluation.tournament(race, ["greedy", "random"], 50, out=tmp_path / "race")
    assert len(raced.summary["visits"]) == visits.places
    assert "visits on each square" in (tmp_path / "race" / "report.html").read_text()
