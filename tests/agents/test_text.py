"""Agents that read. A script stands in for the language model."""

import json
import re
import threading

import card_games  # noqa: F401  (it registers its games)
import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from support import decisions

ALFEA = envs.load("alfea")


def offered(prompt):
    """Each legal move with its remark."""
    return dict(re.findall(r"^- \[(.+?)\] ?(.*)$", prompt, re.MULTILINE))


def first_move(prompt):
    return f"[{next(iter(offered(prompt)))}]"


def greedy_fairy(prompt):
    flights = {move: int(remark.split()[1]) for move, remark in offered(prompt).items()}
    return f"The longest flight is best.\nFinal Answer: {max(flights, key=flights.get)}"


def greedy_wizard(prompt):
    left = dict(re.findall(r"^Seat (\+\d): .*?(\d+) from the Hat", prompt, re.MULTILINE))
    leader = f"seat {min(left, key=lambda seat: int(left[seat]))}"
    wishes = ["cast Foresight", f"cast Entangle on {leader}", f"cast Gust on {leader}"]
    wishes += ["cast Tailwind on self", "take the higher", "advance", "strike first", "roll"]
    return rf"\boxed{{{next(wish for wish in wishes if wish in offered(prompt))}}}"


def choices(game, most=600):
    observations, masks = decisions(game)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(masks.sum(axis=1) > 1))[:most]
    return observations[rows], masks[rows]


@pytest.mark.parametrize(
    ("game", "reader"),
    [
        (ALFEA, greedy_fairy),
        (envs.load("alfea", players=6, colours=8, hand_size=5), greedy_fairy),
        (envs.load("spellbook"), greedy_wizard),
        (envs.load("spellbook", players=4, laps=2), greedy_wizard),
        (envs.load("wizard_race"), greedy_wizard),
    ],
)
def test_a_script_plays_as_greedy_does_from_the_prompts_alone(game, reader):
    agent, seen = agents.TextAgent(game, reader), choices(game)
    actions = agent.act(*seen, np.random.default_rng(0))
    assert agents.load("greedy", game).probabilities(*seen)[np.arange(len(actions)), actions].all()
    assert agent.answers == (len(actions), 0, 0)


@pytest.mark.parametrize("name", ["alfea", "spellbook", "spellbook_open", "leduc"])
def test_no_two_observations_have_the_same_prompt(name):
    agent, seen = agents.TextAgent(name, first_move), choices(envs.load(name))
    prompts = {agent.prompt(*row) for row in zip(*seen, strict=True)}
    assert len(prompts) == len(np.unique(np.hstack(seen), axis=0))


@pytest.mark.parametrize(
    ("name", "hidden"),
    [("alfea", r"Fairy \d: .*holds \d hidden"), ("spellbook", r"Seat \+1: .*(no|hidden) card")],
)
def test_a_prompt_tells_only_how_much_another_seat_holds(name, hidden):
    game = envs.load(name)
    for row in zip(*choices(game, 50), strict=True):
        prompt = agents.TextAgent(game, first_move).prompt(*row)
        assert len(re.findall(hidden, prompt)) == game.num_players - 1


def test_a_plain_game_is_told_by_its_docstring_and_the_names_of_its_fields():
    state = envs.load("kuhn").new_state()
    state.apply(2)
    state.apply(0)
    prompt = agents.TextAgent("kuhn", first_move).prompt(state.observation(0), state.action_mask(0))
    assert "Each antes 1" in prompt
    assert "card (your card): king\n" in prompt
    assert list(offered(prompt)) == ["pass", "bet"]


def test_it_asks_once_more_and_then_plays_at_random_and_keeps_all_that(tmp_path):
    replies, prompts = iter(["[pass]", "hm", "hm", None]), []

    def ask(prompt):
        prompts.append(prompt)
        reply = next(replies, "")
        return first_move(prompt) if len(prompts) in (2, 5) else reply

    agent = agents.TextAgent(ALFEA, ask, transcripts=tmp_path / "new" / "said.jsonl")
    observations, masks = choices(ALFEA, 3)
    actions = agent.act(observations, masks, np.random.default_rng(0))
    assert masks[range(3), actions].all()
    assert agent.answers == (3, 2, 1)
    assert prompts[1].startswith(prompts[0])
    assert "'[pass]'" in prompts[1]
    kept = [json.loads(line) for line in (tmp_path / "new/said.jsonl").read_text().splitlines()]
    assert [(len(one["replies"]), one["at_random"]) for one in kept] == [
        (2, False),
        (2, True),
        (1, False),
    ]
    assert [one["action"] for one in kept] == actions.tolist()
    assert (kept[0]["version"], kept[0]["observation"]) == (1, observations[0].tolist())


def test_many_games_are_asked_at_once_in_batches_or_on_threads():
    sizes, meeting, seen = [], threading.Barrier(4, timeout=20), choices(ALFEA, 20)

    def batched(prompts):
        sizes.append(len(prompts))
        return [*map(greedy_fairy, prompts)]

    def waiting(prompt):
        meeting.wait()
        return greedy_fairy(prompt)

    one, *others = (
        agents.TextAgent(ALFEA, ask, **options).act(*seen, None).tolist()
        for ask, options in [
            (greedy_fairy, {}),
            (batched, {"batch_size": 8}),
            (waiting, {"threads": 4}),
        ]
    )
    assert others == [one, one]
    assert sizes == [8, 8, 4]


def test_match_and_grade_say_how_often_it_named_no_move():
    mute = agents.TextAgent("wizard_race", lambda prompt: "no idea")
    graded = evaluation.grade("wizard_race", mute, games=40)
    assert graded.answers == (round(graded.choices_a_game * 40),) * 3
    assert graded.loss.value > 0.005
    played = evaluation.match("wizard_race", mute, games=10)
    assert played.answers["TextAgent"].choices == mute.answers.choices - graded.answers.choices
    assert "(100.0%) were played at random" in str(played)
    assert (
        json.dumps([played.to_dict()["answers"], graded.to_dict()["answers"]]).count("at_random")
        == 2
    )


def test_a_benchmark_asks_only_in_its_games_and_reuses_only_what_has_a_name(tmp_path):
    def scored(name):
        agent = agents.TextAgent(ALFEA, lambda prompt: "[red]", name=name)
        result = evaluation.benchmark("alfea_boards-v1", agent, games=1, out=tmp_path)
        (row,) = result.methods
        assert "played at random" in result.table()
        return row["answers"]["choices"], agent.answers.choices

    counted, asked = scored("red")
    assert counted == asked
    assert [scored("red"), scored(None), scored(None)] == [(counted, 0), *[(counted, asked)] * 2]


def test_two_models_are_two_rows_unless_they_are_listed_under_one_label():
    models = [agents.TextAgent(ALFEA, ask) for ask in (first_move, lambda prompt: "[red]")]

    def seeds(entries):
        rows = evaluation.benchmark("alfea_team-v1", entries, games=1).methods
        return {row["method"]: len(row["seeds"]) for row in rows}

    assert seeds(models) == {"TextAgent": 1, "TextAgent #2": 1}
    assert seeds({"both": models}) == {"both": 2}


@pytest.mark.parametrize(
    ("ask", "options", "words"),
    [
        ("model", {}, "ask must be a function"),
        (first_move, {"threads": 0}, "threads must be"),
        (lambda prompt: {"text": "red"}, {}, "reply as text"),
        (lambda prompts: "red", {"batch_size": 3}, "a reply for each of its 3 prompts"),
    ],
)
def test_a_wrong_ask_is_refused(ask, options, words):
    with pytest.raises(envs.InputError, match=words):
        agents.TextAgent(ALFEA, ask, **options).act(*choices(ALFEA, 3), None)


def test_someone_elses_file_takes_no_transcripts(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("my notes")
    with pytest.raises(envs.InputError, match="other than transcripts"):
        agents.TextAgent(ALFEA, str, transcripts=notes)
    assert notes.read_text() == "my notes"


def test_twins_are_counted_once_and_millions_of_prompts_are_refused():
    agent = agents.TextAgent(ALFEA, first_move)
    found = evaluation.match(ALFEA, [agent] * 2, games=2, players=2)
    assert sum(one.choices for one in found.answers.values()) == agent.answers.choices > 0
    with pytest.raises(envs.InputError, match="a prompt for every position"):
        evaluation.exploit("spellbook_open", agents.TextAgent("spellbook_open", first_move))
    for name, bounds in (("spellbook_open", False), ("spellbook", True)):
        mixed = {"greedy": 1, agents.TextAgent(name, first_move): 1}
        with pytest.raises(envs.InputError, match="a prompt for every position"):
            evaluation.exploit(name, mixed, bounds=bounds)


def test_exact_answers_count_what_they_asked():
    agent = agents.TextAgent("alfea_mini", first_move)
    found = evaluation.exploit("alfea_mini", {"model": agent})
    assert found.answers == {"model": agent.answers}
    assert found.to_dict()["answers"]["model"]["choices"] > 0
    assert evaluation.exact_match("alfea_mini", {"model": agent})["answers"]["model"].choices > 0
