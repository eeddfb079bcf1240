"""`train` by looking ahead."""

import json

import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.agents.rewards import Reward
from spellrace.agents.specs import parse_agent
from spellrace.training.runs.building import training_env
from spellrace.training.runs.settings import tuned_settings
from spellrace.training.vec_envs import EnvMaker
from spellrace.training.vec_envs.seat import SeatVecEnv
from spellrace.training.vec_envs.turns import TurnsVecEnv
from support import SMALL_BOARD, TINY, decisions, tiny_run


def tiny(game, out, **settings):
    return tiny_run(game, out, algorithm="lookahead", **settings)


@pytest.mark.parametrize("others", [None, "greedy"])
def test_the_trial_of_the_action_that_is_played_meets_the_other_seats_real_choices(others):
    game = envs.load("alfea")
    partners = others and [parse_agent(others)]
    env = EnvMaker(Reward(game), partners, (1,), "seat", encoder=False).env(16, 0, None)
    env.dice_sets = 1
    env.reset()
    masks = env.action_masks()
    seen, *_ = env.step(actions := masks.argmax(axis=1))
    tried = env.tried
    assert [tried.streams.tolist(), tried.actions.tolist()] == np.stack(masks.nonzero()).tolist()
    played, hand = tried.observations[tried.actions == actions[tried.streams]], game.layout["hand"]
    places = [game.layout.by_seat(one, "position") for one in (played, seen)]
    assert (places[0] == places[1]).all()
    assert (played[:, hand] != seen[:, hand]).any()  # but it draws its own chips


def test_each_afterstate_waits_for_its_own_seats_next_decision_or_for_the_end():
    game = envs.load("spellbook", players=3, **SMALL_BOARD)
    env = EnvMaker(Reward(game), None, (1,), "seat", encoder=False).env(512, 0, None)
    env.dice_sets, games, paid, begun, resolved = 1, 0, 0, 0, 0
    env.reset()
    for _ in range(60):
        seen, rewards, over, _ = env.step(env.action_masks().argmax(axis=1))
        after, hand = env.afterstates, game.layout["hand[0]"]
        waited = (after.weights > 0) & ~over
        assert not after.observations[after.weights > 0, game.layout["acting"]].any()
        assert (after.goes_on == ~over).all()
        assert not env.signs[waited].any()
        # While it waits, a seat may draw or lose a card, but seldom.
        same = (after.observations[waited, hand] == seen[waited, hand]).all(axis=1)
        assert same.sum() >= waited.sum() / 2
        begun, resolved = begun + (~over & (env.signs == 0)).sum(), resolved + after.weights.sum()
        games, paid = games + over.sum(), paid + (after.weights * after.rewards + rewards).sum()
    assert resolved == pytest.approx(begun, rel=0.05)
    assert abs(paid / games) < 0.1  # the seats' returns sum to zero, but some never chose


def test_where_observations_do_not_say_who_acts_a_stream_keeps_to_one_seat(monkeypatch):
    game = envs.load("spellbook", players=3)
    settings = tuned_settings(game, {"algorithm": "lookahead", "encoder": False})
    assert type(training_env(game, settings, remembers=False)) is TurnsVecEnv
    monkeypatch.delitem(game.layout._slices, "acting")
    assert type(training_env(game, settings, remembers=False)) is SeatVecEnv


@pytest.mark.slow
def test_it_learns_a_race_of_four_better_than_tactician_plays_it(tmp_path):
    run = training.train("spellbook", tmp_path, algorithm="lookahead", players=4, steps=2_000_000)
    line_up = ["tactician", "tactician", "tactician"]
    ours, theirs = (
        evaluation.match(run.game, [*line_up, one], 40_000).wins[3] for one in (run, "tactician")
    )
    assert ours.low > theirs.high


def test_it_learns_a_small_race_far_better_than_greedy_plays_it(tmp_path):
    game = envs.load("spellbook_open", hand_limit=1, **SMALL_BOARD)
    options = {"streams": 512, "rollout": 4, "hidden": [64], "batch_size": 512}
    run = tiny(game, tmp_path, steps=250_000, checkpoint_steps=250_000, **options)
    ours, greedy = (evaluation.exploit(game, one).exploitability for one in (run, "greedy"))
    assert ours < greedy / 3
    seen, masks = (part[:4000] for part in decisions(game))
    seen, masks = seen[masks.sum(axis=1) > 1], masks[masks.sum(axis=1) > 1]
    exact = 2 * np.nanmax(agents.solve(game).action_values(seen, masks), axis=1) - 1
    assert np.abs(agents.load(run, game).values(seen) - exact).mean() < 0.1


def test_it_soon_learns_an_alfea_team_that_beats_every_bot(tmp_path):
    run = tiny("alfea", tmp_path, steps=400_000, streams=1024, checkpoint_steps=400_000)
    ours, best_bot = (evaluation.match("alfea", one, 4000).wins[0] for one in (run, "counter"))
    assert ours.low > best_bot.high


@pytest.mark.parametrize("temperature", [0.001, 1])
def test_at_a_low_temperature_it_plays_its_likeliest_moves(temperature, tmp_path):
    likeliest = []

    def watch(model, batch):
        legal_logits = batch.logits.masked_fill(~batch.masks, -np.inf)
        likeliest.extend((legal_logits.argmax(1) == batch.actions).tolist())
        return 0 * batch.logits.sum()

    tiny("alfea", tmp_path, steps=384, temperature=temperature, loss=watch)  # one minibatch
    assert len(likeliest) == 384
    assert (np.mean(likeliest) > 0.7) == (temperature < 1)


def test_the_benchmark_lists_branched_steps_beside_its_own(tmp_path):
    run = tiny("alfea", tmp_path / "run")
    methods = {"ahead": run, "search": f"search:guide={run.folder},deals=2"}
    result = evaluation.benchmark("alfea_team-v1", methods, games=8, out=tmp_path / "out")
    branched = run.history[-1]["branched_steps"]
    assert {(row["steps"], row["branched_steps"]) for row in result.methods} == {(768, branched)}
    assert f"768 ({branched:,})" in str(result)
    training.export(run, tmp_path / "shared.onnx")
    shared = evaluation.benchmark("alfea_team-v1", tmp_path / "shared.onnx", games=8)
    assert json.loads(json.dumps(shared.to_dict()))["methods"][0]["branched_steps"] == branched


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_by_default_no_seed_locks_in_on_a_poor_use_of_its_cards(seed, tmp_path):
    run = training.train("spellbook_open", tmp_path, algorithm="lookahead", seed=seed)
    score = evaluation.benchmark("spellbook_open-v1", run).methods[0]["score"]["value"]
    assert score >= 0.48


def test_ppo_can_use_the_encoder_too(tmp_path):
    run = training.train("alfea", tmp_path, steps=768, encoder=True, **TINY)
    assert agents.load(run, "alfea").encoder.name == "alfea-frame-v1"
    assert "branched_steps" not in run.history[-1]


@pytest.mark.parametrize(
    ("game", "settings", "cause"),
    [
        ("alfea", {"learner": "stock"}, "learner needs algorithm=ppo"),
        ("alfea", {"algorithm": "ppo", "dice": 2}, "dice needs algorithm=lookahead"),
        ("alfea", {"algorithm": "ppo", "temperature": 0.5}, "needs algorithm=lookahead"),
        ("alfea", {"algorithm": "look"}, "unknown algorithm"),
        ("pig", {"encoder": True}, "encoder"),
    ],
)
def test_settings_that_do_not_fit_are_refused_before_a_folder_is_made(
    game, settings, cause, tmp_path
):
    with pytest.raises(envs.InputError, match=cause):
        training.train(game, tmp_path / "run", **{"algorithm": "lookahead"} | settings)
    assert not (tmp_path / "run").exists()
