"""Races of three to five: their encoder, `generalist-v2` and `spellbook_table-v1`."""

import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.evaluation.advice.adviser import Adviser
from support import decisions, random_network, tiny_run

TASK = "spellbook_table-v1"


@pytest.mark.parametrize("players", [2, 3, 5])
def test_rivals_and_the_spells_on_them_are_sorted_by_how_far_they_have_to_go(players):
    game = envs.load("spellbook", players=players, events=[])
    encoder, (seen, _) = game.encoders["race-table-v1"], decisions(game, 8, 60)
    seen = seen[~game.layout.by_seat(seen, "misses_turn").any(axis=(1, 2))]
    features, outputs = encoder.encode(seen)
    positions = game.layout.by_seat(seen, "position")[..., 0]
    in_slots = features[:, encoder.head_size :: encoder.wizard_size]
    assert (in_slots[:, 0] == positions[:, 0]).all()
    assert (np.diff(in_slots[:, 1:]) <= 0).all()
    targets = (outputs[:, 9::3] - 9) // 3
    assert np.array_equal(np.take_along_axis(in_slots, targets, axis=1), positions)
    assert (encoder.size, encoder.num_actions) == (features.shape[1], 24)


def test_rivals_who_are_all_but_level_get_a_slot_each():
    game = envs.load("spellbook", players=3)
    encoder, (seen, _) = type(game.encoders["race-table-v1"])(game), decisions(game, 8)
    encoder._turns.resting[:] = 5 + 1e-9 * np.arange(len(encoder._turns.resting))
    encoder.check(seen)


def test_the_score_is_a_multiple_of_an_even_share(tmp_path):
    entered = ["tactician", "random", "generalist-v2"]
    tactician, random, ours = evaluation.benchmark(TASK, entered, games=1200).methods
    assert list(tactician["columns"]) == ["3_players", "4_players", "5_players"]
    for figure in tactician["by_company"]["tactician"].values():
        assert figure["low"] < 1 < figure["high"]
    assert random["score"]["high"] < 1 < tactician["score"]["low"] < ours["score"]["low"]


def test_one_network_is_trained_for_all_tables_and_any_other_is_refused(tmp_path):
    run = tiny_run("spellbook", tmp_path / "run", 1, algorithm="lookahead", boards="tables")
    assert (run.settings.encoder, run.settings.central_critic) == ("race-table-v1", False)
    for reused in (0, 8):
        assert evaluation.benchmark(TASK, run, games=2, out=tmp_path / "out").reused == reused
    (row,) = evaluation.benchmark(TASK, tmp_path / "out", games=2).methods
    assert row["source"]
    with pytest.raises(envs.InputError, match="cannot play all the boards"):
        evaluation.benchmark(TASK, random_network(envs.load("spellbook")))
    with pytest.raises(envs.InputError, match="its own numbers of players"):
        evaluation.benchmark(TASK, "greedy", players=3)


def test_the_second_generalist_advises_where_no_champion_plays():
    assert Adviser(envs.load("spellbook")).name == "champion-v2"
    assert Adviser(envs.load("spellbook", players=4)).name == "generalist-v2"
    with pytest.raises(envs.InputError, match="alfea has no generalist-v2"):
        agents.load("generalist-v2", "alfea")


@pytest.mark.parametrize(
    ("players", "rival", "least"), [(2, "generalist", 0.5), (4, "tactician", 0.27)]
)
def test_the_second_generalist_wins_more_than_its_share(players, rival, least):
    game, wins = envs.load("spellbook", players=players), 0
    for seat in range(players):
        line_up = [rival] * seat + ["generalist-v2"] + [rival] * (players - 1 - seat)
        wins += evaluation.match(game, line_up, 6000 // players, seat).wins[seat].value
    assert wins / players > least


def test_a_module_for_one_table_size_is_told_the_cure(tmp_path):
    import torch

    game = envs.load("spellbook", players=4)
    module = torch.nn.Linear(game.observation_size, game.num_actions)
    training.export(module, file := tmp_path / "four.safetensors", game)
    with pytest.raises(envs.InputError, match="must be trained with `boards`"):
        evaluation.benchmark(TASK, file)
    with pytest.raises(envs.InputError, match="encoder=race-table-v1"):
        evaluation.benchmark(TASK, "generalist")
