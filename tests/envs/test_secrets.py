"""Information states: as text, as a tensor, and drawn anew."""

import collections
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from spellrace import envs
from spellrace.envs.engine import redrawing
from support import any_game, played, random_walk

BARE = envs.load("spellbook", events=[])
ROLL, ENTANGLE_OTHER, CAST_FORESIGHT = 0, 14, 7


def fitting_histories(state, seat):
    """Each history that the seat cannot tell from this one, with its chance: by brute force."""
    wanted, twins = state.information_state(seat), [(state.game.new_state(), 1.0)]
    for move in state.history:
        later = []
        for twin, chance in twins:
            hidden = twin.witness not in (None, seat)
            for option, share in twin.chance_outcomes() or [(move, 1)]:
                if hidden or option == move:
                    try:
                        later.append((played(twin.clone(), option), chance * share))
                    except envs.InputError:
                        continue
        twins = later
    fits = {tuple(t.history): c for t, c in twins if t.information_state(seat) == wanted}
    return {history: chance / math.fsum(fits.values()) for history, chance in fits.items()}


def two_cards_then(last, *moves):
    """Seat 0 holds an Entangle and is to move. Seat 1 has drawn a Foresight, and then `last`."""
    return played(BARE.new_state(), ROLL, 0, 2, ROLL, 1, 3, ROLL, 5, ROLL, 1, last, *moves)


CHIPS = played(envs.load("alfea_mini", chips_per_colour=3).new_state(), 0, 1, 0, 2, (1, 0), 2, 1)


@pytest.mark.parametrize(
    ("state", "by_trial"),
    [
        (two_cards_then(4, ENTANGLE_OTHER), False),
        (two_cards_then(1, ENTANGLE_OTHER), False),
        (two_cards_then(0, ROLL, 5, CAST_FORESIGHT), False),
        (CHIPS, False),
        (CHIPS, True),
    ],
)
def test_resampling_follows_the_chances_of_all_histories_that_fit(state, by_trial):
    chances, rng = fitting_histories(state, 0), np.random.default_rng(0)
    count = 150 if by_trial else 600
    drawn = collections.Counter(
        tuple(
            redrawing.redrawn(state, state._witnesses, 0, rng)
            if by_trial
            else state.resample_from_infostate(0, rng).history
        )
        for _ in range(count)
    )
    assert drawn.keys() <= chances.keys()
    expected = [count * chance for chance in chances.values()]
    assert stats.chisquare([drawn[history] for history in chances], expected).pvalue > 0.001


def test_a_spell_that_a_ward_blocks_is_another_information_state():
    blocked, landed = (two_cards_then(card, ENTANGLE_OTHER) for card in (4, 1))
    assert blocked.information_state(0) == landed.information_state(0) + "+ward"


@settings(max_examples=25)
@given(any_game, st.integers(0, 1000), st.integers(1, 150))
def test_a_resampled_state_looks_the_same_and_depends_on_nothing_hidden(game, seed, length):
    *_, state = random_walk(game, seed, length)
    seat = seed % game.num_players
    twin = state.resample_from_infostate(seat, seed)
    assert twin.information_state(seat) == state.information_state(seat)
    assert np.array_equal(twin.observation(seat), state.observation(seat))
    assert twin.legal_actions(seat) == state.legal_actions(seat)
    again = [one.resample_from_infostate(seat, 1).history for one in (state, twin)]
    assert again[0] == again[1]
    if game.recall_shapes:
        assert np.array_equal(twin.information_tensor(seat), state.information_tensor(seat))


@pytest.mark.parametrize("game", [envs.load("alfea_mini"), envs.load("alfea_mini", rounds=2)])
def test_two_tensors_are_equal_just_if_the_information_states_are(game):
    pairs = {
        (state.information_state(seat), state.information_tensor(seat).tobytes())
        for seed in range(150)
        for state in random_walk(game, seed)
        for seat in range(2)
    }
    assert len(pairs) == len(dict(pairs)) == len({tensor for _, tensor in pairs}) > 400


def test_what_has_no_tensor_or_no_history_says_so():
    with pytest.raises(envs.InputError, match="no bound on its histories"):
        BARE.new_state().information_tensor(0)
    with pytest.raises(envs.InputError, match="record=True"):
        envs.State(BARE, two_cards_then(0).record).resample_from_infostate(0)
