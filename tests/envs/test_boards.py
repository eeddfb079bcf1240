"""Generators of boards, and the boards that tasks hold out."""

import numpy as np
import pytest
from spellrace import envs, evaluation
from spellrace.envs import boards
from spellrace.envs.engine import registry
from support import decisions

TASKS = [(game, task) for game, task in registry.all_tasks().values() if task.is_on_boards]


def test_alfeas_boards_have_every_number_of_players_and_are_seldom_hopeless_or_certain():
    drawn = envs.draw_boards("alfea", "varied", 30)
    assert {board.num_players for board in drawn} == {2, 3, 4, 5, 6}
    assert len({board.settings.course for board in drawn}) > 20
    wins = np.array([evaluation.match(board, "generalist", 400).wins[0].value for board in drawn])
    # The generator judges a board by random play alone, so it cannot promise more than "seldom":
    # a good team wins one game in six on the hardest of these, and all on the easiest.
    assert wins.min() > 0.1
    assert (wins < 0.97).mean() > 0.9
    assert 0.55 < wins.mean() < 0.85


@pytest.mark.parametrize("game", ["wizard_race", "spellbook"])
def test_on_the_races_boards_every_game_ends_and_either_seat_may_win(game):
    drawn = envs.draw_boards(game, "varied", 30)
    assert len({board.settings.tiles for board in drawn}) > 15
    for board in drawn:
        played = envs.random_playouts(board, 2000, seed=1)
        assert not played.truncated.any()
        assert 0.25 < (played.returns[:, 0] > 0).mean() < 0.75


def test_a_seed_fixes_the_boards_and_given_settings_stay():
    first, again, other = (
        envs.draw_boards("alfea", "varied", 6, seed, colours=4, rounds=2) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert {(one.settings.colours, one.settings.rounds) for one in first + other} == {(4, 2)}
    assert all(one.open_hands for one in envs.draw_boards("spellbook_open", "varied", 5))


@pytest.mark.parametrize(("name", "task"), TASKS)
def test_held_out_boards_differ_and_a_generator_that_offers_one_is_asked_again(
    name, task, monkeypatch
):
    game = envs.load(name)
    held_out = boards.held_out_boards(game, task).values()
    assert [one.split for one in held_out] == ["test"] * 10 + ["validation"] * 5
    assert len({str(one.board.identity()) for one in held_out}) == 15
    offers = iter([*(one.board.settings.plain() for one in held_out), {}])
    monkeypatch.setitem(game.registration.generators, "varied", lambda game, rng: next(offers))
    assert envs.draw_boards(game, "varied") == [game]


@pytest.mark.parametrize("game", ["alfea", "wizard_race", "spellbook"])
def test_a_portable_encoder_has_one_size_and_tame_features_on_every_board(game):
    sizes = set()
    for board in [envs.load(game), *envs.draw_boards(game, "varied", 8)]:
        for name, encoder in board.encoders.items():
            if encoder.portable:
                encoder.check(seen := decisions(board)[0])
                assert np.abs(encoder.encode(seen)[0]).max() < 8
                assert encoder.encode(seen[:0])[0].shape == (0, encoder.size)
                sizes.add((name, encoder.size, encoder.num_actions))
    assert len(sizes) == (1 if game == "alfea" else 2)


@pytest.mark.parametrize(
    ("game", "given", "message"),
    [
        ("alfea", "varid", "did you mean 'varied'"),
        ("alfea", [], "the number of boards"),
        ("alfea", 3, "a list or a generator's name"),
        ("alfea", [{}, {"players": 9}], "board 2 of `boards`: players cannot be 9"),
        ("alfea", ["spellbook"], "one of spellbook, not of alfea"),
        ("alfea", [{}] * 401, "400"),
        ("alfea_mini", "varied", "found no board|fixes every setting"),
        ("pig", "varied", "registers no `generators`"),
    ],
)
def test_boards_that_cannot_be_had_are_refused_with_the_cause(game, given, message):
    import pig  # noqa: F401

    with pytest.raises(envs.InputError, match=message):
        _ = boards.Boards(envs.load(game), given).sample


def test_a_list_is_stored_so_that_it_gives_the_same_boards_again():
    game = envs.load("alfea")
    given = [
        envs.load("alfea", colours=7, course=game.settings.course),
        {"colours": 5},
        "alfea_mini",
    ]
    listed = boards.Boards(game, given)
    assert boards.Boards(game, listed.plain()).listed == listed.listed


def test_a_stored_board_does_not_take_on_a_setting_that_the_game_was_given():
    game = envs.load("spellbook", events="scaled")
    listed = boards.Boards(game, [envs.load("spellbook", tiles=90)])
    assert boards.Boards(game, listed.plain()).listed == listed.listed
