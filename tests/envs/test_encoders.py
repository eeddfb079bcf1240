"""The features that games register."""

import dataclasses

import numpy as np
import own_models
import pytest
from hypothesis import given
from spellrace import agents, envs, training
from support import alfea_games, decisions, race_games


@given(alfea_games())
def test_alfeas_frame_has_one_size_on_every_board_and_an_output_for_each_action(game):
    seen, masks = decisions(game, count=4, steps=8)
    features, outputs = game.encoder.encode(seen)
    assert features.shape == (len(seen), envs.load("alfea").encoder.size)
    assert np.isfinite(features).all()
    colours = np.arange(game.settings.colours)
    assert (np.sort(outputs) == [*colours, game.encoder.num_actions - 1]).all()
    assert outputs.shape == masks.shape


def test_all_seats_of_a_game_put_the_colours_in_one_order():
    batch = envs.batch_env("alfea", 64)
    step, encoder = batch.reset(), batch.game.encoder
    for _ in range(10):
        outputs = encoder.encode(step.observations.reshape(256, -1))[1].reshape(64, 4, -1)
        assert (outputs == outputs[:, :1]).all()
        step = batch.step(batch.random_actions())
    assert len(np.unique(outputs[:, 0], axis=0)) > 5


def test_the_first_output_is_the_colour_that_carries_the_leader_farthest():
    game = envs.load("alfea", course=[2, 0, 1, 4, 5, 3] * 4)
    seen, _ = decisions(game, count=1, steps=1)
    assert game.encoder.encode(seen)[1][0].tolist() == [4, 3, 5, 0, 2, 1, 8]


@given(race_games())
def test_the_races_features_add_a_mark_for_each_position_and_lead(game):
    seen, _ = decisions(game, count=4, steps=8)
    features, outputs = game.encoder.encode(seen)
    assert outputs is None
    assert (features[:, : game.observation_size] == seen).all()
    assert (features[:, game.observation_size :].sum(axis=1) == 2 * game.num_players - 1).all()


@pytest.mark.parametrize("file", ["mine.safetensors", "mine.onnx"])
def test_a_network_carries_its_encoder_through_its_file(tmp_path, file):
    game, rng = envs.load("alfea"), np.random.default_rng(0)
    layer = agents.Layer(rng.normal(size=(game.encoder.size, 9)), np.zeros(9))
    agents.save_weights(tmp_path / file, agents.Network(game, [layer], encoded=True))
    seen, masks = decisions(game, steps=4)
    features, outputs = game.encoder.encode(seen)
    wanted = np.take_along_axis(features @ layer.weight, outputs, axis=1)
    found = agents.load(tmp_path / file, game).forward(seen, masks).logits
    np.testing.assert_allclose(found, wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "encode", "cause"),
    [
        ("", lambda seen: (seen, None), "needs a `name`"),
        ("x", lambda seen: seen, r"must return \(features, outputs"),
        ("x", lambda seen: (seen[:, 1:], None), "as its `size` says"),
        ("x", lambda seen: (seen.astype(float), None), "not float64"),
        ("x", lambda seen: (seen * np.nan, None), "not finite"),
        ("x", lambda seen: (seen, np.arange(5)), "integer outputs of shape"),
        ("x", lambda seen: (seen, np.ones((len(seen), 5), int)), "an output of its own"),
    ],
)
def test_a_slip_in_an_encoder_is_named_by_the_check_and_by_training(name, encode, cause, tmp_path):
    kind = type("Mine", (envs.Encoder,), {"name": name, "encode": staticmethod(encode)})
    registration = dataclasses.replace(envs.load("wizard_race").registration, encoder=kind)
    with pytest.raises(envs.InputError, match=cause):
        envs.check_game(registration.make({}), games=1)
    with pytest.raises(envs.InputError, match=cause):
        training.train(registration.make({}), tmp_path, steps=1, algorithm="lookahead")


def test_a_model_of_the_wrong_width_is_told_of_the_encoder(tmp_path):
    with pytest.raises(envs.InputError, match=r"With encoder=true, .* gets 172 inputs"):
        training.train("alfea", tmp_path, steps=1, model=own_models.Plain, encoder=True)
