import pickle

import numpy as np
import pytest
from spellrace import envs
from support import played, random_game


@pytest.mark.parametrize("move", [3, -1, 99, 2**70, 0.0, True, "0", None, [0], [0, 0]])
def test_an_illegal_action_raises_and_changes_nothing(move):
    state = envs.load("wizard_race").new_state()
    before = state.record.tobytes()
    with pytest.raises(ValueError, match=r"not a legal action for seat 0 here; legal: \[0\]"):
        state.apply(move)
    assert (state.record.tobytes(), state.history) == (before, [])


@pytest.mark.parametrize("move", [0, [0], [0, 0], [0, 3], [0, 1, 1], "01", np.zeros((2, 2), int)])
def test_a_simultaneous_node_takes_one_legal_action_a_seat(move):
    state = played(envs.load("alfea_mini").new_state(), 0, 0, 1, 2)
    with pytest.raises(ValueError, match="seat"):
        state.apply(move)
    assert played(state, np.array([0, 1], np.int32)).view()["positions"] == [1, 2]


def test_an_impossible_outcome_and_a_move_after_the_end_raise():
    with pytest.raises(ValueError, match=r"legal: \[1, 2\]"):
        played(envs.load("alfea_mini").new_state(), 0, 0, 0)
    with pytest.raises(ValueError, match="over"):
        random_game("wizard_race").apply(0)


@pytest.mark.parametrize("method", ["observation", "legal_actions", "information_state"])
def test_a_seat_must_exist(method):
    with pytest.raises(ValueError, match="seat must be a whole number from 0 to 1"):
        getattr(envs.load("spellbook").new_state(), method)(2)


@pytest.mark.parametrize(
    "copy", [envs.State.clone, lambda state: pickle.loads(pickle.dumps(state))]
)
def test_a_copy_goes_its_own_way(copy):
    state = played(envs.load("wizard_race").new_state(), 0)
    twin = played(copy(state), 1)
    assert (state.kind, state.history, twin.view()["positions"]) == ("chance", [0], [2, 0])


def test_alfea_mini_has_its_known_size():
    ends, known, pending = 0, set(), [envs.load("alfea_mini").new_state()]
    while pending:
        state = pending.pop()
        ends += state.kind == "terminal"
        moves = [outcome for outcome, _ in state.chance_outcomes()]
        if state.kind == "simultaneous":
            known.add(state.information_state(0))
            moves = [[a, b] for a in state.legal_actions(0) for b in state.legal_actions(1)]
        pending += [played(state.clone(), move) for move in moves]
    assert (ends, len(known)) == (960, 376)
