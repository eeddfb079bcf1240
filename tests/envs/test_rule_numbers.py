"""The numbers that a designer may change, and the default events at other lengths."""

import numpy as np
import pytest
from hypothesis import given
from spellrace import agents, envs, evaluation
from support import alfea_games, arranged, played, random_game, random_walk

ROLL, STRIKE_FIRST, ADVANCE = 0, 1, 3
RED, ORANGE, YELLOW = range(3)


def positions(state):
    return state.view()["positions"]


def test_a_fight_follows_its_hit_points_and_strengths_and_a_duel_its_steps():
    game = envs.load("wizard_race", hit_points=5, strengths=[4, 0, 0, 0, 0, 1], duel_steps=9)
    state = played(arranged(game, positions=[29, 30]), ROLL, 0, STRIKE_FIRST, 0, 5)
    assert state.view()["fight"]["hit_points"] == [5, 2]
    assert "Spell Fail 4 meets Counter 1" in state.render()
    assert positions(played(state, 1, 0, 0, 1)) == [21, 39]


@pytest.mark.parametrize(
    ("start", "moves", "end"),
    [(26, [1, ADVANCE], 34), (26, [0], 20), (18, [5, 0], 8), (18, [0, 0, 5, 0], 30)],
)
def test_the_troll_and_the_rival_follow_their_steps(start, moves, end):
    game = envs.load("wizard_race", troll_steps=7, rival_steps=11)
    assert positions(played(arranged(game, positions=[start, 0]), ROLL, 0, *moves))[0] == end


def test_cards_are_drawn_by_their_weights_in_a_state_in_a_batch_and_in_a_redrawn_hand():
    game = envs.load("spellbook", deck=[3, 0, 0, 1, 0])
    state = played(game.new_state(), ROLL, 0)
    assert state.chance_outcomes() == [(0, 0.75), (3, 0.25)]
    with pytest.raises(envs.InputError, match="not a legal outcome"):
        state.apply(1)
    state.apply(0)
    batch = envs.batch_env(game, 8000, observe_all=True)
    batch.reset()
    in_batch = batch.step(batch.random_actions()).observations[:, 0, game.layout["hand[0]"]]
    redrawn = [state.resample_from_infostate(1, seed).view()["hands"][0] for seed in range(400)]
    for hands in (in_batch, np.array(redrawn)):
        assert hands.sum(axis=0) / hands.sum() == pytest.approx([0.75, 0, 0, 0.25, 0], abs=0.06)


def test_three_prizes_go_in_order_of_arrival_and_the_last_ends_the_round():
    game = envs.load("alfea", players=3, prizes=[1, 4, 2], hand_size=1)
    record = played(game.new_state(), RED, ORANGE, YELLOW).record
    record["positions"][0, :3] = 22, 23, 21
    state = played(envs.State(game, record), [RED, ORANGE, YELLOW])
    assert (state.view()["magic"], state.view()["round"]) == ([4, 1, 2], 2)


@given(alfea_games())
def test_a_round_lasts_while_a_prize_is_left(game):
    prizes = game.settings.prizes
    for state in random_walk(game, limit=200):
        if state.kind == "simultaneous":
            arrived = positions(state).count(game.alfea)
            assert state.view()["prizes_left"] == sum(prizes[arrived:]) > 0


def test_bots_follow_the_numbers():
    def choice_at_troll(steps):
        events = [{"tile": 5, "event": "troll"}]
        events += [{"tile": tile, "event": "ill_wind", "to": 1} for tile in range(26, 31)]
        game = envs.load("wizard_race", events=events, troll_steps=steps, tiles=40)
        state = played(game.new_state(), ROLL, 4, 1)
        seen = state.observation(0)[None], state.action_mask(0)[None]
        return agents.load("tactician", game).scores(*seen)[0, ADVANCE]

    assert choice_at_troll(3) != choice_at_troll(20)
    for prizes in ([3], [2, 1, 1]):
        wins = {
            bot: evaluation.match("alfea", bot, 3000, prizes=prizes, fountain=18).win_rates[0]
            for bot in ("greedy", "polite", "counter")
        }
        assert wins["greedy"] + 0.03 < min(wins["polite"], wins["counter"]), prizes


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("alfea", {"prizes": [4, 4, 4], "rounds": 9}),
        ("spellbook", {"hit_points": 9, "troll_steps": 20, "deck": [0, 9, 0, 0, 1]}),
    ],
)
def test_other_numbers_are_stored_told_drawn_searched_and_handed_to_openspiel(
    name, changes, tmp_path
):
    from spellrace.envs.adapters.openspiel import load_game

    game = envs.load(name, **changes)
    random_game(game).replay().save(tmp_path / "game.json")
    replay = envs.Replay.load(tmp_path / "game.json")
    assert replay.game == game
    assert " win" in replay.tell()[-1]
    assert replay.state().render("rgb_array").shape == (640, 1024, 3)
    assert evaluation.match(game, "search:simulations=8", 4).games == 4
    assert load_game(game).rules == game
    with pytest.raises(envs.InputError, match="strict=false"):
        agents.load("champion", game)
    assert evaluation.match(game, "champion:strict=false", 4).games == 4


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("alfea", {"prizes": []}, "1 to 3 numbers"),
        ("alfea", {"prizes": [2, 5]}, "entry 2: .* from 1 to 4"),
        ("alfea", {"prizes": [True]}, "from 1 to 4"),
        ("alfea", {"prizes": [1, 1, 1], "players": 2}, "fewer prizes or more players"),
        ("wizard_race", {"hit_points": 10}, "1 to 9"),
        ("wizard_race", {"strengths": [2] * 6}, "no fight would end"),
        ("wizard_race", {"strengths": [1, 2]}, "six numbers"),
        ("wizard_race", {"troll_steps": 0}, "1 to 20"),
        ("wizard_race", {"deck": [1] * 5}, "unknown setting 'deck'"),
        ("wizard_race", {"tiles": 40}, "67 tiles or more.*events=scaled"),
        ("wizard_race", {"tiles": 5, "events": "scaled"}, "tiles cannot be 5"),
        ("spellbook", {"deck": [0] * 5}, "a weight above 0"),
        ("spellbook", {"deck": [1, 1, 1, 1, 10]}, "from 0 to 9"),
    ],
)
def test_a_wrong_number_is_explained(name, changes, message):
    with pytest.raises(envs.InputError, match=message):
        envs.load(name, **changes)


@pytest.mark.parametrize("name", ["wizard_race", "spellbook"])
def test_scaled_events_fit_every_length(name):
    usual = envs.load(name).settings
    assert envs.load(name, events="scaled").settings.events == usual.events
    for tiles in range(10, 251):
        events = type(usual).checked({"tiles": tiles, "events": "scaled"}).events
        assert events[-1].tile > 0.85 * tiles - 1
        assert len(events) == len(usual.events) or tiles < 45
        assert len({event.event for event in events}) >= 6
    doubled = envs.load(envs.load(name, events="scaled"), tiles=140).settings.events
    assert (doubled[-1].tile, doubled[-1].to) == (132, 104)


def test_a_long_race_with_the_default_events_is_warned_of():
    with pytest.warns(UserWarning, match="first 66 of these 250 tiles.*events=scaled"):
        envs.load("wizard_race", tiles=250)
