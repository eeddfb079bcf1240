"""One test a rule. On the usual course, tile t has colour (t - 1) mod 6, and Alfea is 24."""

import numpy as np
import pytest
from spellrace import envs
from spellrace.envs.alfea.records import CHOOSE
from support import arranged, played

RED, ORANGE, YELLOW, GREEN, BLUE, VIOLET, PASS = range(7)
ALFEA = 24


def turn(positions, *chips, settings=None, **fields):
    """The state in which each fairy holds just the chip that she is given, before they play."""
    game = envs.load("alfea", players=len(positions), hand_size=1, **settings or {})
    hands = np.eye(7, dtype=int)[list(chips), :6]
    fields = {"phase": CHOOSE, "drawing": 0, "hands": hands, "held": hands.sum(axis=1), **fields}
    return arranged(game, positions=positions, **fields)


def after_turn(positions, *chips, **fields):
    return played(turn(positions, *chips, **fields), list(chips))


def positions_after(positions, *chips, **fields):
    return after_turn(positions, *chips, **fields).view()["positions"]


def test_a_round_begins_on_start_with_the_trix_on_the_fountain():
    view = envs.load("alfea").new_state().view()
    assert (view["positions"], view["trix"], view["prizes_left"]) == ([0] * 4, 19, 3)
    assert view["pile"] == [8] * 6


def test_each_seat_draws_her_whole_hand_in_turn_weighted_by_the_pile():
    state = played(envs.load("alfea").new_state(), RED, RED, BLUE, GREEN)
    assert state.view()["hands"][:2] == [[2, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0]]
    assert dict(state.chance_outcomes())[RED] == 6 / 44


def test_a_chance_node_lists_only_what_can_happen_and_stays_when_only_one_can():
    game = envs.load("alfea", players=2, colours=2, chips_per_colour=1, hand_size=1)
    assert played(game.new_state(), RED).chance_outcomes() == [(ORANGE, 1.0)]


def test_a_fairy_flies_to_the_next_tile_of_her_colour():
    assert positions_after([0, 7], YELLOW, RED) == [3, 13]


def test_the_same_colour_grounds_both_for_this_turn_only():
    state = after_turn([0, 1, 2], BLUE, BLUE, GREEN)
    assert state.view()["positions"] == [0, 1, 4]
    assert played(state, RED, ORANGE, YELLOW, [RED, ORANGE, YELLOW]).view()["positions"] == [
        7,
        2,
        9,
    ]


def test_a_tile_is_taken_even_if_its_fairy_flies_off_in_the_same_turn():
    assert positions_after([0, 3], YELLOW, GREEN) == [9, 4]


def test_the_trix_take_up_their_tile():
    assert positions_after([5, 0], YELLOW, RED, trix=9) == [15, 1]


def test_with_no_free_tile_of_her_colour_she_flies_to_alfea():
    assert positions_after([18, 0], VIOLET, RED) == [ALFEA, 1]


def test_the_fountain_is_always_free_so_two_fairies_and_the_trix_may_share_it():
    assert positions_after([14, 19, 19], RED, BLUE, BLUE) == [19, 19, 19]


def test_pass_is_the_only_action_on_alfea_or_with_no_chip_and_illegal_otherwise():
    state = turn([ALFEA, 3, 4], RED, PASS, BLUE)
    assert [state.legal_actions(seat) for seat in range(3)] == [[PASS], [PASS], [BLUE]]


def test_the_turn_happens_even_when_all_must_pass_and_passes_do_not_clash():
    state = after_turn([1, 2], PASS, PASS)
    assert (state.kind, state.view()["trix"]) == ("simultaneous", 20)


def test_the_first_on_alfea_takes_two_magic_chips_and_draws_no_more():
    state = after_turn([22, 0], RED, BLUE)
    assert (state.view()["magic"], state.view()["drawer"]) == ([2, 0], 1)
    assert played(state, RED).kind == "simultaneous"


def test_the_second_takes_one_and_ends_the_round_before_the_trix_move():
    view = after_turn([ALFEA, 22, 0], PASS, RED, BLUE, prizes_left=1, trix=23).view()
    assert (view["magic"], view["trix_magic"], view["round"]) == ([0, 1, 0], 0, 2)


def test_whoever_set_out_nearer_is_earlier_and_a_third_gets_nothing():
    assert after_turn([20, 23, 22], RED, ORANGE, GREEN).view()["magic"] == [0, 2, 1]


def test_a_tied_arrival_from_the_fountain_is_drawn_by_lot():
    state = after_turn([19, 3, 19], RED, BLUE, VIOLET)
    assert state.chance_outcomes() == [(0, 0.5), (2, 0.5)]
    assert played(state, 2).view()["magic"] == [1, 0, 2]  # the one left needs no node


def test_three_tied_need_two_lots():
    settings = {"course": [0], "fountain": 1}
    state = played(after_turn([0, 0, 0], BLUE, GREEN, YELLOW, settings=settings), 1)
    assert state.chance_outcomes() == [(0, 0.5), (2, 0.5)]
    assert played(state, 0).view()["magic"] == [1, 2, 0]


def test_the_trix_move_exactly_one_position_whoever_stands_there():
    view = after_turn([15, 0], ORANGE, RED).view()
    assert view["positions"][0] == view["trix"] == 20


def test_the_trix_take_what_is_left_on_alfea_and_the_next_round_has_a_full_pile():
    view = after_turn([22, 0], RED, BLUE, trix=23).view()
    assert (view["magic"], view["trix_magic"], view["round"]) == ([2, 0], 1, 2)
    assert (view["positions"], view["pile"], view["hands"][1]) == ([0, 0], [8] * 6, [0] * 6)


def test_fairies_draw_in_seat_order_while_the_pile_lasts():
    pile = [0, 1, 0, 0, 0, 0]
    state = played(after_turn([0, 1], RED, BLUE, pile=pile, pile_size=1), ORANGE)
    assert (state.kind, state.view()["hands"]) == ("simultaneous", [pile, [0] * 6])


@pytest.mark.parametrize(
    ("magic", "trix_magic", "glory", "returns"),
    [
        ([4, 1, 0], 1, 0.5, [1, 0.5, 0.5]),
        ([3, 3, 0], 0, 0.5, [0.75, 0.75, 0.5]),
        ([4, 1, 0], 1, 0, [1, 1, 1]),
        ([4, 1, 0], 1, 1, [1, 0, 0]),
        ([2, 2, 0], 2, 0.5, [0, 0, 0]),
        ([4, 2, 0], 3, 0.5, [0, 0, 0]),
    ],
    ids=["a title", "a shared title", "no glory", "all glory", "a loss", "a tie is a loss"],
)
def test_returns_once_the_trix_take_three_more(magic, trix_magic, glory, returns):
    last_turn = {"trix": 23, "rounds_left": 0, "magic": magic, "trix_magic": trix_magic}
    state = after_turn([0, 0, 0], RED, RED, RED, settings={"glory": glory}, **last_turn)
    assert (state.kind, state.returns()) == ("terminal", returns)
