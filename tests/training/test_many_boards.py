"""`boards=` in `train`, `vec_env` and users' own trainers."""

import numpy as np
import own_models
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from support import RACES, TEAMS, TINY, decisions, tiny_run, weights_of

POLITE = agents.load("polite", "alfea")


def tiny(game, out, boards, steps=768, **settings):
    return tiny_run(game, out, steps, boards=boards, **settings)


def played(env, steps):
    for _ in range(steps):
        yield env.step(env.action_masks().argmax(axis=1))


def test_one_run_learns_for_two_to_six_players_and_plays_boards_that_it_never_saw(tmp_path):
    options = {"streams": 480, "rollout": 4, "hidden": [64], "checkpoint_steps": 150_000}
    options |= {"batch_size": 480}  # so short a run needs many updates
    run = tiny("alfea", tmp_path, "varied", 150_000, algorithm="lookahead", **options)
    for players in (2, 4, 6):
        ours, chance = (
            evaluation.match("alfea", agent, 1000, players=players).wins[0]
            for agent in (run, "random")
        )
        assert ours.low > 2 * chance.high


def test_a_run_needs_no_boards_file_again_and_takes_no_other_boards(tmp_path):
    (file := tmp_path / "pair.toml").write_text('game = "alfea"\nplayers = 2\n')
    tiny("alfea", tmp_path / "run", [file, {"players": 3}], steps=1)
    file.unlink()
    run = training.train("alfea", tmp_path / "run", resume=True, steps=1000)
    assert [board["players"] for board in run.settings.boards] == [2, 3]
    with pytest.raises(envs.InputError, match="boards"):
        training.train("alfea", tmp_path / "run", resume=True, boards="varied")


def test_a_generators_boards_give_way_to_new_ones_by_cutting_games_off():
    env = training.vec_env("alfea", 60, boards="varied", seed=3)
    first, seen, cut_off = env.reset(), set(), 0
    for observations, _, over, infos in played(env, 150):
        assert observations.shape == first.shape == (env.num_envs, 172)
        seen |= {str(board.identity()) for board in env.get_attr("game", [0, env.num_envs - 1])}
        assert [("terminal_observation" in info) for info in infos] == over.tolist()
        cut_off += sum(info.get("TimeLimit.truncated", False) for info in infos)
    assert len(seen) > 4
    assert cut_off > 0
    env.seed(3)
    assert (env.reset() == first).all()


def test_a_short_list_is_played_side_by_side_and_nothing_is_cut_off():
    env = training.vec_env("spellbook", 10, boards=RACES, others="greedy", encoder=False)
    assert env.reset().shape == (10, 60)
    env.set_attr("others", "tactician")
    infos = [info for *_, some in played(env, 200) for info in some if info]
    assert len(infos) > 50
    assert not any(info["TimeLimit.truncated"] for info in infos)
    assert [board.settings.tiles for board in env.get_attr("game")] == [20] * 5 + [70] * 5
    assert {others[0].agent.game.settings.tiles for others in env.get_attr("others")} == {20, 70}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": False}, "with encoder=alfea-frame-v1"),
        ({"central_critic": True}, "A central critic reads every seat"),
        ({"others": "champion"}, "champion cannot play all the boards"),
        ({"others": POLITE}, "was made for one board"),
        ({"others": agents.Population([agents.Population([POLITE])])}, "was made for one board"),
        ({"others": "polite", "own_seats": 3}, "own_seats has 3, but there are 2 seats"),
    ],
)
def test_what_cannot_fit_every_board_is_refused_before_anything_is_written(
    settings, message, tmp_path
):
    with pytest.raises(envs.InputError, match=message):
        tiny("alfea", tmp_path / "run", TEAMS, **settings)
    assert not (tmp_path / "run").exists()


def test_a_zip_that_was_trained_on_many_boards_plays_as_its_model_does(tmp_path):
    model = training.FastPPO("MlpPolicy", training.vec_env("alfea", 5, boards=TEAMS), n_steps=8)
    model.save(tmp_path / "mine.zip")
    training.import_sb3(tmp_path / "mine.zip", "alfea", tmp_path / "mine.safetensors", boards=TEAMS)
    board = envs.load("alfea", players=6)
    seen, masks = decisions(board)
    features, outputs = board.encoder.encode(seen)
    theirs = model.policy.action_net(model.policy.mlp_extractor(torch.tensor(features))[0])
    ours = agents.load(tmp_path / "mine.safetensors", board).logits(seen, masks)
    assert np.allclose(ours, np.take_along_axis(theirs.detach().numpy(), outputs, 1), atol=1e-5)


def test_a_module_of_ones_own_on_features_is_stored_and_plays_other_boards(tmp_path):
    module, board = own_models.Encoded(envs.load("alfea")), envs.load("alfea", players=3)
    writer = training.RunWriter(tmp_path, "alfea", boards=TEAMS, evaluation_games=8)
    writer.checkpoint(module, 100)
    live = agents.load(training.torch_agent(module, "alfea", encoder=True), board)
    stored = agents.load(writer, board)
    assert (live.probabilities(*decisions(board)) == stored.probabilities(*decisions(board))).all()


def test_a_network_in_a_population_plays_on_from_the_runs_copy(tmp_path):
    file = tmp_path / "partner.safetensors"
    agents.save_weights(file, agents.load("champion-v2", "alfea"))
    others = {file: 9, "greedy": 1}
    whole = tiny("alfea", tmp_path / "whole", TEAMS, others=others)
    tiny("alfea", tmp_path / "parts", TEAMS, others=others, callback=lambda *_: False)
    file.unlink()
    resumed = training.train("alfea", tmp_path / "parts", resume=True)
    assert len(resumed.history) == 2
    assert weights_of(resumed) == weights_of(whole)


def test_a_users_trainer_takes_the_partners_that_train_takes(tmp_path):
    options = {"boards": TEAMS, "others": {"champion-v2": 1, "greedy": 1}}
    env = training.vec_env("alfea", 4, **options)
    env.reset()
    assert {others[0].agent.members[0].game.num_players for others in env.get_attr("others")} == {
        2,
        5,
    }
    writer = training.RunWriter(tmp_path, "alfea", evaluation_games=8, **options)
    assert len(writer.checkpoint(own_models.Encoded(envs.load("alfea")), 100)["with"]) == 5


def test_a_generators_run_resumes_only_with_the_same_settings_fixed(tmp_path):
    tiny("alfea", tmp_path, "varied", steps=1, players=4)
    with pytest.raises(envs.InputError, match=r"began with \['players'\] given"):
        training.train("alfea", tmp_path, resume=True)
    assert training.train("alfea", tmp_path, resume=True, players=4).history


@pytest.mark.parametrize(
    ("action", "message"),
    [(7, "is illegal"), (99, "must lie"), (-1, "must lie"), (0.5, "integers")],
)
def test_an_output_that_stands_for_no_action_is_refused(action, message):
    env = training.vec_env("alfea", 1, encoder=True, illegal_action="raise")
    env.reset()
    with pytest.raises(envs.InputError, match=message):
        env.step(np.full(4, action))


def test_a_liking_for_a_colour_that_one_board_lacks_is_refused(tmp_path):
    with pytest.raises(envs.InputError, match=r"colours.*likes: 'violet'"):
        tiny("alfea", tmp_path, [{"colours": 4}, {}], likes={"violet": 0.1})


@pytest.mark.parametrize("boards", [(), TEAMS])
def test_a_runs_own_settings_train_it_again(boards, tmp_path):
    first = tiny("alfea", tmp_path / "first", boards, steps=1)
    again = training.train("alfea", tmp_path / "again", **first.settings.plain())
    assert again.settings == first.settings


def test_every_seed_gets_all_the_boards_of_an_iterator(tmp_path):
    options = TINY | {"steps": 1, "workers": 1, "boards": iter(TEAMS)}
    runs = training.train_seeds("alfea", tmp_path, [0, 1], **options)
    assert [len(run.settings.boards) for run in runs] == [2, 2]


@pytest.mark.parametrize(
    ("players", "cure"), [((3, 3), "stored for the game itself"), ((2, 3), r"number\. Keep to")]
)
def test_a_misfit_gets_a_cure_that_works(players, cure):
    with pytest.raises(envs.InputError, match=cure):
        training.vec_env("pig", boards=[{"players": count} for count in players])
