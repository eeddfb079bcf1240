"""Populations with weights: as agents, as `others`, and in what a run or a tournament keeps."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.weights import weights_digest
from spellrace.agents.specs import parse_agent
from spellrace.cli.main import main
from support import random_network

GAME = envs.load("spellbook", tiles=12, events=[], hand_limit=1)
QUICK = {"streams": 8, "rollout": 8, "checkpoint_steps": 64, "evaluation_games": 8}


class Saying:
    def __init__(self, action):
        self.action = action

    def act(self, observations, masks, rng):
        return np.full(len(masks), self.action)


def drawn(population, count=4000):
    memory, rng = np.zeros((count, population.memory_size), np.float32), np.random.default_rng(0)
    return population.act_with_memory(np.zeros((count, 1)), np.ones((count, 3)), rng, memory)[0]


def test_members_are_drawn_by_their_weights_and_with_none_as_they_always_were():
    members = [Saying(0), Saying(1), Saying(2)]
    shares = np.bincount(drawn(agents.Population(members, np.array([1, 0, 4])))) / 4000
    assert shares == pytest.approx([0.2, 0, 0.8], abs=0.02)
    assert shares[1] == 0
    assert (
        drawn(agents.Population(members)) == np.random.default_rng(0).integers(3, size=4000)
    ).all()


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("population:of=[greedy,random],weights=[1,-1]", "from 0 to 1e30, .*not -1"),
        ("population:of=[greedy,random],weights=[1,nan]", "not nan"),
        ("population:of=[greedy,random],weights=[1,inf]", "not inf"),
        ("population:of=[greedy,random],weights=[1,true]", "not True"),
        ("population:of=[greedy,random],weights=[0,0]", "at least one weight"),
        ("population:of=[greedy,random],weights=[1]", "each of the 2 members"),
        ("population:of=[greedy,random],weights=3", "each of the 2 members"),
        ("population:of=[greedy],wieghts=[1]", "did you mean 'weights'"),
        ("population:of=[gredy]", "did you mean 'greedy'"),
        ("population:of=[]", "needs a list of members"),
        ("population", "needs a list of members"),
        ({"greedy": 1, "random": "often"}, "not 'often'"),
    ],
)
def test_bad_weights_and_members_are_refused(agent, words):
    with pytest.raises(envs.InputError, match=words):
        agents.load(agent, GAME)


@pytest.mark.parametrize("name", ["population", "greedy"])
def test_a_run_with_a_built_in_name_is_named_as_a_path(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agents.save_weights(f"{name}/best.safetensors", network := random_network(GAME))
    for path in (f"./{name}", Path(name)):
        assert weights_digest(agents.load(path, GAME)) == weights_digest(network)
    if name != "population":
        assert weights_digest(agents.load(name, GAME)) != weights_digest(network)


def test_a_tournament_refuses_the_games_of_other_weights(tmp_path):
    def play(weights):
        players = {"mixed": {"greedy": weights[0], "random": weights[1]}, "bot": "tactician"}
        return evaluation.tournament(GAME, players, 20, out=tmp_path)

    assert [play([1, 3]).reused, play([1, 3]).reused] == [0, 20]
    with pytest.raises(envs.InputError, match="agent 'mixed' is"):
        play([1, 4])


def test_a_population_travels_with_its_members_files(tmp_path):
    agents.save_weights(file := tmp_path / "rival.safetensors", network := random_network(GAME))
    spec = parse_agent(f"population:of=[greedy,{file}]")
    sent = pickle.dumps(spec.holding(spec.load(GAME)))
    file.unlink()
    assert weights_digest(agents.load(pickle.loads(sent), GAME).members[1]) == weights_digest(
        network
    )


def test_a_run_keeps_its_weighted_others_and_resumes_without_their_files(tmp_path):
    agents.save_weights(file := tmp_path / "Rival.safetensors", random_network(GAME))
    (config := tmp_path / "run.toml").write_text(
        f'others = "population:of=[greedy,{file}],weights=[1,3]"\ndraw = "game"'
    )
    options = {"steps": 128, "anneal": False, **QUICK}
    whole = training.train(GAME, tmp_path / "whole", config=config, **options)
    options |= {"steps": 64, "draw": "game"}
    cut = training.train(GAME, tmp_path / "cut", others={"greedy": 1, file: 3}, **options)
    (note,) = json.loads((cut.folder / "run.json").read_text())["company"]["others"]
    assert (note["weights"], note["of"][0]["label"]) == ([0.25, 0.75], "greedy")
    with pytest.raises(envs.InputError, match="others is"):
        training.train(GAME, cut.folder, others={"greedy": 1, file: 2}, resume=True)
    file.unlink()
    board = ["--set=tiles=12", "--set=events=[]", "--set=hand_limit=1"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["train", "spellbook", f"--out={cut.folder}", "--resume", "--steps=128", *board])
    last = [weights_digest(agents.load(f"{run.folder}@last", GAME)) for run in (whole, cut)]
    assert last[0] == last[1]


@pytest.mark.parametrize("draw", ["seat", "game"])
def test_checkpoints_are_scored_by_the_weights_which_an_object_must_keep(tmp_path, draw):
    game, options = envs.load("spellbook"), QUICK | {"steps": 64, "evaluation_games": 4000}
    bots = [agents.load(name, game) for name in ("tactician", "random")]
    run = training.train(
        game, tmp_path, others=agents.Population(bots, [1, 19]), draw=draw, **options
    )
    tactician, random = (
        np.mean(
            [
                evaluation.match(game, [run, bot][::way], 2000).mean_returns[::way][0]
                for way in (1, -1)
            ]
        )
        for bot in bots
    )
    assert abs(run.best["score"] - random) < (random - tactician) / 4
    with pytest.raises(envs.InputError, match="the weights of the members of 'Population' have"):
        training.train(game, tmp_path, others=agents.Population(bots, [1, 20]), resume=True)


def test_a_table_of_agents_gives_a_population_its_weights():
    greedy, polite = (agents.load(name, "alfea") for name in ("greedy", "polite"))
    population = agents.Population({greedy: 3, polite: 1})
    assert (population.members, population.weights) == ([greedy, polite], [0.75, 0.25])
