"""One test a rule, on the usual board unless it says otherwise."""

import pytest
from spellrace import envs
from spellrace.envs.wizard_race.display.narration import first_player
from support import arranged, played

ROLL, FIRST, SECOND, ADVANCE, STAY, LOWER, HIGHER, CAST_FORESIGHT, CAST_WARD = range(9)
TAILWIND, GUST, ENTANGLE, FORESIGHT, WARD = range(5)
ATTACKER_WINS = (5, 0)  # Conjure Boulder meets Spell Fail
DEFENDER_WINS = (0, 0, *ATTACKER_WINS)


def die(face):
    return face - 1


def cast(card, seats_after):
    return 9 + card + 3 * seats_after


def race(*positions, marks=0, turns=0, **settings):
    game = envs.load("wizard_race", players=len(positions), **settings)
    return arranged(game, positions=positions, marks=marks, turns=turns)


def spellbook(*wizards, **settings):
    """Each wizard is a position and then its cards."""
    game = envs.load("spellbook", players=len(wizards), **settings)
    hands = [[cards.count(card) for card in range(5)] for _, *cards in wizards]
    held = [sum(hand) for hand in hands]
    return arranged(game, positions=[wizard[0] for wizard in wizards], hands=hands, held=held)


def rolled(state, face, *moves):
    return played(state, ROLL, die(face), *moves)


def positions(state):
    return state.view()["positions"]


def test_a_turn_is_a_roll_a_die_and_a_move():
    state = race(0, 0)
    assert (state.seat, state.legal_actions(0), state.legal_actions(1)) == (0, [ROLL], [])
    assert played(state, ROLL).chance_outcomes() == [(outcome, 1 / 6) for outcome in range(6)]
    assert (positions(played(state, die(5))), state.seat) == ([5, 0], 1)


def test_first_player_starts():
    assert envs.load("wizard_race", players=3, first_player=2).new_state().seat == 2


def test_no_exact_roll_is_needed_and_the_losers_share_the_loss():
    state = rolled(race(68, 1, 2), 6)
    assert (state.kind, positions(state)[0], state.returns()) == ("terminal", 70, [1, -0.5, -0.5])


@pytest.mark.parametrize(
    ("tile", "rest"),
    [
        (11, 21),
        (46, 55),
        (15, 12),
        (50, 47),
        (4, 7),
        (36, 39),
        (35, 20),
        (66, 52),
        (29, 41),
        (53, 61),
    ],
)
def test_events_that_move_a_wizard(tile, rest):
    assert positions(rolled(race(tile - 1, 0), 1))[0] == rest


@pytest.mark.parametrize("tile", [8, 40, 23, 56])
def test_vines_and_trees_cost_the_next_turn_and_only_that(tile):
    state = rolled(race(tile - 1, 0), 1)
    assert state.view()["misses_turn"] == [True, False]
    assert [rolled(state, 1).seat for _ in range(2)] == [1, 0]


def test_when_all_are_marked_each_loses_its_mark_in_turn():
    state = rolled(race(7, 1, marks=0b10), 1)
    assert (state.seat, state.view()["misses_turn"]) == (1, [False, False])


def test_the_troll_throws_back_on_an_odd_face():
    assert positions(rolled(race(26, 0), 1, die(3)))[0] == 24


@pytest.mark.parametrize(("choice", "rest"), [(ADVANCE, 30), (STAY, 27)])
def test_on_an_even_face_the_wizard_may_advance(choice, rest):
    state = rolled(race(26, 0), 1, die(4))
    assert state.legal_actions(0) == [ADVANCE, STAY]
    assert positions(played(state, choice))[0] == rest


def test_the_rival_strikes_first_and_a_loss_costs_five_tiles_and_a_turn():
    view = rolled(race(18, 0), 1, *ATTACKER_WINS).view()
    assert (view["positions"][0], view["misses_turn"][0]) == (14, True)


def test_beating_the_rival_gains_five():
    assert positions(rolled(race(18, 0), 1, *DEFENDER_WINS))[0] == 24


def test_the_rival_fights_only_on_landing():
    assert rolled(race(18, 0), 2).seat == 1


def test_a_move_by_an_event_sets_off_no_event_but_may_start_a_duel():
    events = [{"tile": 2, "event": "spirits"}, {"tile": 5, "event": "swamp"}]
    assert positions(rolled(race(0, 0, events=events), 2)) == [5, 0]
    assert rolled(race(0, 5, events=events), 2).legal_actions(1) == [FIRST, SECOND]


def test_a_move_back_stops_at_position_zero_which_is_no_tile():
    state = rolled(race(0, 0, events=[{"tile": 1, "event": "swamp"}]), 1)
    assert (positions(state), state.legal_actions(1)) == ([0, 0], [ROLL])


@pytest.mark.parametrize(("choice", "after"), [(FIRST, [7, 13]), (SECOND, [13, 7])])
def test_the_wizard_who_was_there_chooses_who_strikes_first(choice, after):
    state = rolled(race(9, 10), 1)
    assert state.seat == 1
    assert positions(played(state, choice, *ATTACKER_WINS)) == after


def test_of_several_the_opponent_is_the_first_in_seat_order_after_the_mover():
    game = envs.load("wizard_race", players=4, first_player=2)
    assert rolled(arranged(game, positions=[10, 10, 9, 0]), 1).seat == 0


def test_wizards_on_different_laps_duel_and_events_repeat_each_lap():
    assert rolled(race(79, 10, laps=2), 1).legal_actions(1) == [FIRST, SECOND]
    assert positions(rolled(race(80, 0, laps=2), 1))[0] == 91


def test_a_move_by_a_duel_sets_off_no_event_and_no_duel():
    state = rolled(race(17, 18, 21), 1, FIRST, *ATTACKER_WINS)
    assert (positions(state), state.legal_actions(1)) == ([15, 21, 21], [ROLL])


@pytest.mark.parametrize(("face", "strength"), list(enumerate([0, 2, 1, 1, 2], start=1)))
def test_an_exchange_is_two_dice_and_takes_the_difference_in_strength(face, strength):
    attacked = rolled(race(9, 10), 1, FIRST, die(face), die(1)).view()["fight"]
    assert (attacked["hit_points"], attacked["attacker"]) == ([3, 3 - strength], 1)
    defended = rolled(race(9, 10), 1, FIRST, die(5), die(face)).view()["fight"]
    assert defended["hit_points"] == [3, 3 - (2 - strength)]


def test_a_stronger_defence_does_no_harm_to_either():
    assert rolled(race(9, 10), 1, FIRST, die(3), die(6)).view()["fight"]["hit_points"] == [3, 3]


@pytest.mark.parametrize(
    ("event", "moves"),
    [
        ({"event": "troll"}, (die(2), ADVANCE)),
        ({"event": "spirits"}, ()),
        ({"event": "rival"}, DEFENDER_WINS),
        ({"event": "water_spirit", "to": 70}, ()),
    ],
)
def test_an_event_can_win_the_game(event, moves):
    assert rolled(race(67, 0, events=[{"tile": 68, **event}]), 1, *moves).returns() == [1, -1]


@pytest.mark.parametrize(("choice", "returns"), [(FIRST, [-1, 1]), (SECOND, [1, -1])])
def test_a_duel_can_win_the_game_for_either(choice, returns):
    assert rolled(race(67, 68), 1, choice, *ATTACKER_WINS).returns() == returns


def test_the_game_is_cut_off_after_max_turns_and_missed_turns_do_not_count():
    state = rolled(race(0, 0, marks=0b10, max_turns=2), 1)
    assert state.kind == "turn"
    assert (rolled(state, 1).kind, state.truncated, state.returns()) == ("terminal", True, [0, 0])


def test_a_win_on_the_last_turn_allowed_is_a_win():
    state = rolled(race(69, 0, turns=4, max_turns=5), 1)
    assert (state.truncated, state.returns()) == (False, [1, -1])


@pytest.mark.parametrize(
    ("potter", "twilight", "first"), [(2, [], 2), (2, [0], 1), (2, [3], 0), (0, [1, 2], 3)]
)
def test_harry_potter_starts_unless_twilight_must_go_last(potter, twilight, first):
    assert first_player(4, potter, twilight) == first


@pytest.mark.parametrize(
    ("omen", "phase", "rest", "marked"),
    [
        (0, "troll_die", 6, False),
        (1, "spell_choice", 3, False),
        (2, "spell_choice", 6, True),
        (3, "spell_choice", 6, True),
        (4, "spell_choice", 9, False),
        (5, "attack", 6, False),
    ],
)
def test_an_omen_is_one_of_six_events(omen, phase, rest, marked):
    view = rolled(spellbook([0], [0]), 6, omen).view()
    assert (view["phase"], view["positions"][0], view["misses_turn"][0]) == (phase, rest, marked)


def test_a_low_face_draws_a_card_before_the_event():
    state = rolled(spellbook([1], [0]), 3)
    assert state.chance_outcomes() == [(card, 0.2) for card in range(5)]
    assert positions(state)[0] == 4
    assert played(state, GUST).view()["hands"][0] == [0, 1, 0, 0, 0]
    assert positions(state)[0] == 7


@pytest.mark.parametrize(("wizard", "face"), [([1], 4), ([0, WARD, WARD], 1), ([69], 1)])
def test_no_card_for_a_high_face_a_full_hand_or_the_winner(wizard, face):
    assert rolled(spellbook(wizard, [0]), face).kind != "chance"


def test_a_card_may_be_cast_at_any_seat():
    state = spellbook([1, GUST, FORESIGHT], [2], [3])
    assert state.legal_actions(0) == [ROLL, CAST_FORESIGHT, *(cast(GUST, k) for k in range(3))]


def test_a_spell_is_discarded_and_the_die_follows_with_no_further_choice():
    state = played(spellbook([1, TAILWIND, GUST], [0]), cast(TAILWIND, 0))
    assert (state.view()["phase"], state.view()["hands"][0]) == ("die", [0, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("card", "start", "rest"), [(TAILWIND, 9, 21), (GUST, 37, 20), (GUST, 1, 0)]
)
def test_tailwind_and_gust_move_the_target_into_that_tiles_event(card, start, rest):
    assert positions(played(spellbook([2, card], [start]), cast(card, 1)))[1] == rest


def test_a_spell_starts_no_duel():
    assert played(spellbook([10, TAILWIND], [12]), cast(TAILWIND, 0)).view()["phase"] == "die"


def test_a_target_blown_to_the_troll_chooses_and_then_the_mover_rolls():
    state = played(spellbook([1, TAILWIND], [25]), cast(TAILWIND, 1), die(2))
    assert state.seat == 1
    assert positions(played(state, ADVANCE, die(4))) == [5, 30]


@pytest.mark.parametrize(("after", "returns"), [(0, [1, -1]), (1, [-1, 1])])
def test_tailwind_can_win_the_game_for_its_target(after, returns):
    assert played(spellbook([68, TAILWIND], [69]), cast(TAILWIND, after)).returns() == returns


def test_a_mover_who_entangles_itself_finishes_this_turn_and_marks_do_not_add_up():
    state = played(spellbook([4, ENTANGLE], [16]), cast(ENTANGLE, 0), die(4))  # onto the vines
    assert positions(state)[0] == 8
    assert [rolled(state, 4).seat for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(("choice", "rest"), [(LOWER, 5), (HIGHER, 7)])
def test_foresight_offers_two_dice(choice, rest):
    state = played(spellbook([1, FORESIGHT], [0]), CAST_FORESIGHT, die(6), die(4))
    assert state.legal_actions(0) == [LOWER, HIGHER]
    assert positions(played(state, choice))[0] == rest


def test_foresight_with_equal_dice_needs_no_choice():
    state = played(spellbook([1, FORESIGHT], [0]), CAST_FORESIGHT, die(4), die(4))
    assert (positions(state)[0], state.seat) == (5, 1)


def test_a_cast_ward_leaves_out_the_event_for_this_turn_but_not_the_duel():
    state = played(spellbook([31, WARD], [11]), CAST_WARD, die(4))
    assert positions(rolled(state, 4)) == [35, 12]
    assert played(spellbook([31, WARD], [35]), CAST_WARD, die(4)).legal_actions(1) == [
        FIRST,
        SECOND,
    ]


@pytest.mark.parametrize("card", [TAILWIND, GUST, ENTANGLE])
def test_one_ward_in_hand_blocks_anothers_spell(card):
    view = played(spellbook([1, card], [30, WARD, WARD]), cast(card, 1)).view()
    assert (view["positions"][1], view["misses_turn"][1], view["hands"][1][WARD]) == (30, False, 1)


def test_a_ward_does_not_block_its_holders_own_spell():
    view = played(spellbook([1, TAILWIND, WARD], [0]), cast(TAILWIND, 0)).view()
    assert (view["positions"][0], view["hands"][0][WARD]) == (3, 1)


def test_the_numbers_of_actions():
    assert envs.load("wizard_race", players=5).num_actions == 5
    assert [envs.load("spellbook", players=n).num_actions for n in (2, 5)] == [15, 24]
