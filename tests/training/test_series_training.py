"""Series in the vector envs and in runs, and the method that learns across their games."""

import numpy as np
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from spellrace.training.alfea import Anticipator, anticipation_loss
from spellrace.training.algorithms.lookahead import Lookahead
from support import SMALL_BOARD, TEAMS, decisions, slow, tiny_run

ALFEA, RACE = envs.load("alfea"), envs.load("spellbook", **SMALL_BOARD)
ANTICIPATING = {"model": Anticipator, "loss": anticipation_loss, "encoder": "alfea-habits-v1"}


class Named:
    """She notes whom she meets, and how many calls she remembers."""

    memory_size = 1

    def __init__(self, log):
        self.log = log

    def act_with_memory(self, observations, masks, rng, memory):
        self.log.append((id(self), int(memory.max())))
        return masks.argmax(axis=1), memory + 1


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (ALFEA, {}),
        (ALFEA, {"others": "polite"}),
        (ALFEA, {"others": "polite", "own_seats": [1, 2], "encoder": True}),
        (ALFEA, {"others": "polite", "boards": TEAMS}),
        (RACE, {"others": "greedy"}),
        ("pig", {}),
    ],
)
def test_an_episode_is_a_series_with_a_step_for_each_ending_between(game, options):
    env = training.vec_env(game, 6, series=3, shaping=0.1 * (game is ALFEA), **options)
    env.reset()
    rests, paid, finished = np.zeros(env.num_envs, int), np.zeros(env.num_envs), 0
    rng = np.random.default_rng(0)
    while finished < 2 * env.num_envs:
        masks, resting = env.action_masks(), env.between_games
        _, rewards, over, infos = env.step((masks * rng.uniform(1, 2, masks.shape)).argmax(axis=1))
        offered = [board.num_actions for board in env.get_attr("game")]
        assert (masks.sum(axis=1) == offered)[resting].all()
        assert not (rewards[resting].any() or over[resting].any())
        rests, paid, finished = rests + resting, paid + rewards, finished + over.sum()
        assert (rests[over] == 2).all()
        assert [infos[at]["episode"]["r"] for at in over.nonzero()[0]] == pytest.approx(paid[over])
        rests[over] = paid[over] = 0


@pytest.mark.parametrize("own_seats", [1, 2])
def test_seats_and_co_players_stay_for_a_series_and_start_each_game_afresh(own_seats):
    log, met = [], set()
    others = agents.Population([Named(log) for _ in range(8)])
    env = training.vec_env(ALFEA, 1, others=others, draw="game", series=4, own_seats=own_seats)
    seen = env.reset()
    for _ in range(4):
        seats, over = set(), [False]
        while not over[0]:
            seats.add(tuple(seen[:, ALFEA.layout["seat"]].argmax(axis=1)))
            calls = list(log)
            seen, _, over, _ = env.step(env.action_masks().argmax(axis=1))
        assert len(seats) == len({who for who, _ in calls}) == 1
        assert [count for _, count in calls].count(0) == 4
        met.add((*seats, calls[0][0]))
        del log[: len(calls)]
        while log and log[0][1]:  # what is left of the last game
            del log[0]
    assert len(met) > 1


def test_a_learner_keeps_its_memory_through_a_series_but_each_game_has_its_own_return(
    tmp_path, monkeypatch
):
    rollouts, update = [], Lookahead.update
    monkeypatch.setattr(Lookahead, "update", lambda *a: rollouts.append(a[0].rollout) or update(*a))
    options = {"streams": 12, "rollout": 64, "memory": 4, "own_seats": [1, 2], "others": "polite"}
    tiny_run(ALFEA, tmp_path, 1, algorithm="lookahead", series=3, **options)
    (rollout,) = rollouts
    endings = rollout.masks.sum(2) == ALFEA.num_actions
    assert endings.any()
    assert torch.equal(~rollout.memory[1:].any(2), rollout.forgot[:-1])
    assert torch.equal(rollout.ended[:-1], (rollout.forgot | endings)[:-1] | endings[1:])
    assert (rollout.memory[1:][endings[:-1]] != rollout.memory[:-1][endings[:-1]]).any(1).all()
    # First series are of all lengths, so that an update does not see only first games.
    first_ends = rollout.forgot.float().argmax(0)
    assert first_ends.min() <= 15 < 30 < first_ends.max()


@pytest.mark.parametrize("settings", [{}, *TEAMS])
def test_the_habits_of_a_position_are_those_of_its_observation(settings):
    game = envs.load("alfea", **settings)
    encoder, (seen, _) = game.encoders["alfea-habits-v1"], decisions(game, 8)
    fields, layout = encoder.fields(encoder.encode(seen)[0]), game.layout
    flights = layout.by_seat(seen, "flights") * game.settings.colours / 3
    centred = (flights - flights.mean(axis=2, keepdims=True)).transpose(0, 2, 1)
    assert fields.traits[..., : game.num_players] == pytest.approx(centred, abs=1e-5)
    assert np.array_equal(fields.shown, layout.by_seat(seen, "shown")[:, 1:])
    assert np.array_equal(fields.ranks.argmax(2), encoder.outputs_for(seen)[:, :-1])
    places = fields.places @ layout.by_seat(seen, "place")[:, 1:]
    assert (np.diff(places[..., 0]) > 0).all()


def test_the_anticipator_counts_each_chip_that_it_is_shown_once():
    class Watched:
        def __init__(self, agent):
            self.agent, self.memory_size, self.chips = agent, agent.memory_size, 0

        def act_with_memory(self, observations, masks, rng, memory):
            self.chips += ALFEA.layout.by_seat(observations, "shown")[:, 1:].sum()
            actions, self.memory = self.agent.act_with_memory(observations, masks, rng, memory)
            return actions, self.memory

    class Playing(Anticipator):
        def forward(self, features, memory):
            logits, *_, memory = super().forward(features, memory)
            return logits, memory

    model = Playing(ALFEA)
    agent = Watched(training.torch_agent(model, ALFEA, encoder="alfea-habits-v1"))
    evaluation.match(ALFEA, [agent, *["stranger:name=hoarder"] * 3], games=4, series=4)
    evidence = model.partners.unpacked(torch.tensor(agent.memory)).evidence[0]
    assert evidence[3, -1] == evidence[:3, -1].sum() == agent.chips > 100


@pytest.mark.parametrize("algorithm", [slow("lookahead"), slow("ppo")])
def test_the_anticipator_trains_and_is_stored(algorithm, tmp_path):
    options = {"others": "eccentrics:kinds=8", "draw": "game", "own_seats": [1, 2], "series": 2}
    run = tiny_run(ALFEA, tmp_path, 384, algorithm=algorithm, **options, **ANTICIPATING)
    untrained, trained = (agents.load(f"{run.folder}@{tag}", ALFEA) for tag in (0, "last"))
    before, after = (one.forward(*decisions(ALFEA, 2)) for one in (untrained, trained))
    assert not np.allclose(before.logits, after.logits)
    assert after.memory.shape[1] == Anticipator(ALFEA).memory_size


def test_teammate_v3_gets_to_know_a_partner():
    line_up = ["teammate-v3", *["stranger:name=territorial"] * 3]
    first, _, third = evaluation.match(ALFEA, line_up, 3 * 4096, series=3).by_game
    assert third.wins[0].value > first.wins[0].high


@pytest.mark.parametrize(("others", "skips"), [("polite", True), ([], False)])
def test_a_written_series_passes_over_forced_moves_as_its_env_did(others, skips, tmp_path):
    writer = training.RunWriter(tmp_path, ALFEA, others=others, series=2)
    assert writer._network_of._skips_forced == skips


def test_the_anticipators_quick_values_are_those_of_its_forward():
    model, (seen, _) = Anticipator(ALFEA), decisions(ALFEA, 2)
    features = torch.tensor(ALFEA.encoders["alfea-habits-v1"].encode(seen)[0])
    _, values, *_, memory = model(features, torch.zeros(len(seen), model.memory_size))
    assert torch.allclose(model.values_only(features, memory), values)


def test_a_game_that_the_turn_limit_cuts_off_does_not_truncate_its_series():
    for limit, truncated in ((None, False), (2, True)):
        env = training.vec_env("spellbook", 1, series=3, max_turns=12, max_episode_steps=limit)
        env.reset()
        while not (step := env.step(env.action_masks().argmax(axis=1)))[2][0]:
            pass
        assert step[3][0]["TimeLimit.truncated"] == truncated


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("alfea", {"learner": "stock", "series": 2}, "need learner=fast"),
        ("alfea", {**ANTICIPATING, "encoder": True}, "needs encoder=alfea-habits-v1"),
        ("alfea", {"loss": anticipation_loss}, "needs model=spellrace.training.alfea:Anticipator"),
        ("spellbook", {"model": Anticipator}, "plays alfea, not spellbook"),
    ],
)
def test_what_does_not_fit_is_refused(game, settings, message, tmp_path):
    with pytest.raises(envs.InputError, match=message):
        tiny_run(game, tmp_path, **settings)
