"""A language model's answers: what is asked for, counted, transcribed and reused."""

import copy
import csv
import errno
import functools
import io
import json
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from spellrace.agents.text import transcripts
from spellrace.agents.text.agent import model_digest

ALFEA, TASK = envs.load("alfea"), "alfea_team-v1"
ALL_AT_RANDOM = "(100.0%) were played at random"


class Service:
    """Names the first legal move, until its limit of calls."""

    def __init__(self, limit=10**9):
        self.calls, self.limit = 0, limit

    def __call__(self, prompt):
        self.calls += 1
        if self.calls >= self.limit:
            raise ConnectionError("rate limit")
        return prompt.split("# Legal moves\n- ")[1].partition("]")[0] + "]"


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def act(self, observations, masks, rng):
        return self.inner.act(observations, masks, rng)


def alone(agent):
    return agent


def in_population(agent):
    return agents.Population([agent, agents.load("greedy", ALFEA)])


def mute(game=ALFEA, **options):
    return agents.TextAgent(game, lambda prompt: None, **options)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("held", [alone, in_population, Wrapper])
def test_nothing_is_asked_after_an_error_and_unplayed_choices_are_not_kept(held, tmp_path):
    agent = agents.TextAgent(ALFEA, service := Service(7), transcripts=tmp_path / "said.jsonl")
    with pytest.raises(agents.AgentError, match="rate limit"):
        evaluation.match(ALFEA, held(agent), games=400)
    assert (service.calls, agent.answers, lines_of(tmp_path / "said.jsonl")) == (7, (0, 0, 0), [])


def test_a_step_counts_only_if_every_seat_has_chosen(tmp_path):
    step = 3 * ALFEA.num_players
    agent = agents.TextAgent(ALFEA, Service(step + 8), transcripts=tmp_path / "said.jsonl")
    with pytest.raises(agents.AgentError):
        evaluation.match(ALFEA, agent, games=3)
    assert agent.answers.choices == len(lines_of(tmp_path / "said.jsonl")) == step


def test_threads_begin_no_call_after_an_error(monkeypatch):
    monkeypatch.setattr(
        "spellrace.agents.text.calling.ThreadPoolExecutor", lambda threads: ThreadPoolExecutor(1)
    )
    agent = agents.TextAgent(ALFEA, service := Service(2), threads=50)
    with pytest.raises(agents.AgentError):
        evaluation.match(ALFEA, agent, games=100)
    assert service.calls == 2


@pytest.mark.parametrize("held", [alone, in_population, Wrapper])
def test_a_benchmark_pays_only_for_its_games_and_all_its_files_have_the_counts(held, tmp_path):
    agent = agents.TextAgent(ALFEA, service := Service(), name="model")
    first, again = (evaluation.benchmark(TASK, held(agent), games=4, out=tmp_path) for _ in "12")
    counts = {"choices": service.calls, "retried": 0, "at_random": 0}
    assert first.methods[0]["answers"] == again.methods[0]["answers"] == counts
    assert (again.reused, agent.answers.choices) == (1, service.calls)
    for name in ("summary.json", "table.md", "table.tex", "report.html"):
        assert f"of {service.calls} choices" in (tmp_path / name).read_text()
    (row,) = csv.DictReader(io.StringIO(again.table("csv")))
    assert {name: int(row[name]) for name in counts} == counts


@pytest.mark.parametrize("held", [alone, in_population])
def test_two_models_of_one_name_are_refused_in_a_folder(held, tmp_path):
    both = {label: held(agents.TextAgent(ALFEA, Service(1), name="model")) for label in "ab"}
    with pytest.raises(envs.InputError, match="two TextAgents have the name 'model'"):
        evaluation.benchmark(TASK, both, games=2, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_another_ask_under_an_old_name_is_measured_again(tmp_path):
    evaluation.benchmark(TASK, mute(name="model"), games=2, out=tmp_path)
    other = agents.TextAgent(ALFEA, Service(), name="model")
    found = evaluation.benchmark(TASK, other, games=2, out=tmp_path)
    assert (found.reused, found.methods[0]["answers"]["at_random"]) == (0, 0)


def test_a_list_of_messages_tells_two_models_apart_but_a_log_does_not():
    def made(*messages):
        held = list(messages)
        return agents.TextAgent("alfea", lambda prompt: held.append(prompt), name="m"), held

    (brief, log), (wordy, _) = made("Be brief."), made("Think aloud.")
    before = model_digest(brief)
    log.append("a prompt")
    assert (
        model_digest(brief) == before == model_digest(made("Be brief.")[0]) != model_digest(wordy)
    )


def test_an_ask_is_known_by_the_model_and_temperature_that_it_holds():
    def call(prompt, model):
        return model

    def closing_over(model):
        return lambda prompt: model

    def holding(model):
        service = Service()
        service.model = model
        return service

    keys = map(str, range(99))  # a new one changes no reply

    def with_client(model):
        client = type("Client", (), {})()
        client.model, client.api_key = model, next(keys)
        return closing_over(client)

    makers = [
        with_client,
        closing_over,
        holding,
        lambda model: functools.partial(call, model=model),
    ]
    makers += [lambda model: closing_over({"options": (types.SimpleNamespace(id=model),)})]
    for make in makers:
        asks = map(make, ["small", "small", "large", 0.2, 0.7, 100, 200])
        first, same, *others = (model_digest(agents.TextAgent(ALFEA, a, name="m")) for a in asks)
        assert first == same
        assert len({first, *others}) == 6


def test_a_tournament_asks_again_only_a_model_that_it_cannot_recognise(tmp_path):
    named = agents.TextAgent(ALFEA, Service(), name="model")
    both = {"named": named, "unnamed": agents.TextAgent(ALFEA, Service())}

    def is_asked():
        before = [one.ask.calls for one in both.values()]
        evaluation.tournament(ALFEA, both, games=2, out=tmp_path)
        return [one.ask.calls > calls for one, calls in zip(both.values(), before, strict=True)]

    assert [is_asked(), is_asked()] == [[True, True], [False, True]]
    named.ask.config = {"model": "large"}
    assert is_asked() == [True, True]
    described = json.loads((tmp_path / "tournament.json").read_text())
    del described["attributes"]  # as in an older folder
    (tmp_path / "tournament.json").write_text(json.dumps(described))
    assert is_asked() == [True, True]


def test_a_match_and_a_grade_count_within_other_agents():
    agent = mute()
    found = evaluation.match(ALFEA, {"mixed": in_population(agent)}, games=4)
    assert found.answers == {"mixed": agent.answers}
    assert agent.answers.at_random > 0
    agent = mute("wizard_race")
    assert evaluation.grade("wizard_race", Wrapper(agent), games=4).answers == agent.answers


def test_a_recording_and_its_files_have_the_counts(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    agent, out = mute(name="mute"), tmp_path / "games.npz"
    found = evaluation.record(ALFEA, agent, games=2, out=out, minari="mute-v0")
    described = minari.load_dataset("mute-v0").storage.metadata["description"]
    for kept in (found.to_dict(), json.loads(np.load(out)["header"].item()), json.loads(described)):
        assert kept["answers"] == {"mute": agent.answers._asdict()}
    assert ALL_AT_RANDOM in str(found)


def test_a_balance_has_the_counts_of_its_workers(tmp_path, monkeypatch):
    agent, options = mute("wizard_race", name="mute"), {"games": 2, "strong": "greedy"}
    options |= {"vary": {"max_turns": [200, 300]}, "exact": False}
    here = evaluation.balance("wizard_race", agent, **options)
    assert sum(one["answers"]["mute"]["choices"] for one in here.boards) == agent.answers.choices
    monkeypatch.setattr(  # a worker has a copy of the agent, and nothing of this context
        "spellrace.evaluation.workforce.run_jobs",
        lambda work, jobs, *_: ((job, Context().run(work, copy.deepcopy(job))) for job in jobs),
    )
    there = evaluation.balance("wizard_race", agent, out=tmp_path, **options)
    assert there.boards == here.boards
    assert str(agent.answers) in (tmp_path / "report.html").read_text()
    assert "at_random of mute" in (tmp_path / "balance.csv").read_text()
    assert ALL_AT_RANDOM in str(there)


def test_a_write_that_fails_is_an_error_and_leaves_whole_lines(tmp_path):
    resource, path = pytest.importorskip("resource"), tmp_path / "said.jsonl"
    agent, limits = mute(transcripts=path), resource.getrlimit(resource.RLIMIT_FSIZE)
    evaluation.match(ALFEA, agent, games=1)
    before = path.read_bytes()
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"said\.jsonl") as error:
            evaluation.match(ALFEA, agent, games=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (error.value.errno, path.read_bytes()) == (errno.EFBIG, before)
    evaluation.match(ALFEA, agent, games=1)
    assert len(lines_of(path)) == agent.answers.choices


@pytest.mark.parametrize(("lost", "kept"), [(1, [0, 1, 2]), (9, [0, 2]), (125, [2])])
def test_a_line_that_was_cut_short_spoils_no_other(lost, kept, tmp_path):
    transcripts.append(path := tmp_path / "said.jsonl", [{"action": 0}, {"action": 1}])
    path.write_bytes(path.read_bytes()[:-lost])
    transcripts.append(transcripts.begin(path), [{"action": 2}])
    assert [line["action"] for line in lines_of(path)] == kept


def test_several_writers_leave_whole_lines(tmp_path):
    path, meeting = tmp_path / "said.jsonl", threading.Barrier(4, timeout=20)

    def write(action):
        meeting.wait()
        transcripts.append(path, [{"action": action, "prompt": "x" * 5000}] * 50)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert sorted(line["action"] for line in lines_of(path)) == sorted([0, 1, 2, 3] * 50)
