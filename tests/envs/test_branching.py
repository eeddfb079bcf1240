"""Branches and imagined games: what they keep, and what they must never know."""

import numpy as np
import pytest
import small_games  # noqa: F401  (it registers them)
from hypothesis import given
from spellrace import envs
from spellrace.envs.engine.branching import spread_deals
from support import BUILT_IN_GAMES, GAMES, any_game, decisions


def under_way(game, count=64, steps=5, seed=0, **options):
    batch = envs.batch_env(game, count, seed, **options)
    batch.reset()
    for _ in range(steps):
        batch.step(batch.random_actions())
    return batch


def course_of(batch, steps=12):
    """(games, numbers): all that the seats see while each takes its first legal action."""
    seen = []
    for _ in range(steps):
        batch.step(batch.shown.masks.argmax(axis=2))
        seen.append(batch.all_observations().reshape(batch.num_games, -1))
    return np.hstack(seen)


@pytest.mark.parametrize("name", GAMES)
def test_a_branch_shows_its_games_and_leaves_them_as_they_were(name):
    batch, twin, slots = under_way(name), under_way(name), [5, 5, 63, 0]
    branch = batch.branch(slots)
    acting = batch.shown.acting[slots]
    assert (branch.shown.acting == acting).all()
    assert (branch.shown.masks == batch.shown.masks[slots]).all()
    assert (branch.shown.observations[acting] == batch.shown.observations[slots][acting]).all()
    course_of(branch)
    assert (course_of(batch) == course_of(twin)).all()


@pytest.mark.parametrize("name", GAMES)
def test_a_branch_does_not_depend_on_the_real_games_future_dice(name):
    batch, other, slots = under_way(name), under_way(name), np.arange(64)
    other.records["stream"] += np.uint64(12345)
    courses = [course_of(one.branch(slots, seed=3)) for one in (batch, other)]
    assert (courses[0] == courses[1]).all()
    assert (course_of(batch) != course_of(other)).any(axis=1).mean() > 0.9


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("steps", [0, 5])
def test_the_real_seed_and_game_numbers_do_not_give_a_branch_the_real_dice(name, steps):
    batch = under_way(name, steps=steps, seed=7, autoreset=False)
    branch = batch.branch(np.arange(64), deals=batch.shown.game_ids, seed=7)
    assert (course_of(branch) == course_of(batch)).all(axis=1).mean() < 0.1


@pytest.mark.parametrize("name", GAMES)
def test_equal_deals_share_dice_and_no_seed_draws_afresh(name):
    batch = under_way(name, steps=0)
    first, same, other = course_of(batch.branch([0, 0, 0], deals=[4, 4, 5], seed=1))
    assert (first == same).all()
    assert (first != other).any()
    assert (course_of(batch.branch([0] * 8)) != course_of(batch.branch([0] * 8))).any()


def test_a_branch_does_not_reset_itself_though_its_batch_does():
    branch = under_way("alfea").branch(np.arange(8), seed=0)
    course_of(branch, steps=40)
    assert branch.shown.terminated.all()
    assert not branch.shown.acting.any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([64],), "slots must lie from 0 to 63"),
        (([-1],), "slots must lie from 0 to 63"),
        (([],), "number of slots"),
        (([0.5],), "slots must be integers"),
        (([0, 1], [0]), r"deals must be integers of shape \(2,\)"),
    ],
)
def test_a_bad_branch_is_refused(arguments, cause):
    with pytest.raises(envs.InputError, match=cause):
        under_way("alfea").branch(*arguments)


@given(any_game)
def test_imagined_games_show_their_observers_what_they_saw(game):
    seen, masks = decisions(game, count=4, steps=8)
    worlds = envs.imagine(game, seen, each=2, seed=0)
    own = np.arange(worlds.num_games), worlds.observers
    np.testing.assert_allclose(worlds.shown.observations[own], seen.repeat(2, 0), atol=1e-5)
    assert (worlds.shown.masks[own] == masks.repeat(2, 0)).all()


@pytest.mark.parametrize("name", ["alfea", "spellbook"])
def test_an_imagined_game_knows_no_more_of_a_hidden_hand_than_another_games_does(name):
    batch = under_way(name, count=2048, steps=0 if name == "alfea" else 9)
    rows, hand = (
        batch.shown.acting[:, 0],
        batch.game.layout["hand" if name == "alfea" else "hand[0]"],
    )
    seen = batch.all_observations()[rows]
    truth, imagined = seen[:, 1, hand], envs.imagine(name, seen[:, 0], seed=0).all_observations()
    # Real games that look alike to seat 0 differ in nothing but what is hidden from it.
    public = np.column_stack([seen[:, 0, hand], truth.sum(axis=1)])
    order = np.lexsort(public.T)
    alike = (public[order][1:] == public[order][:-1]).all(axis=1)
    by_chance = (truth[order][1:] == truth[order][:-1]).all(axis=1)[alike].mean()
    assert (imagined[:, 1, hand] == truth).all(axis=1).mean() == pytest.approx(by_chance, abs=0.06)
    assert by_chance < 0.6


@pytest.mark.parametrize("name", BUILT_IN_GAMES)
def test_imagined_games_are_fixed_by_the_observations_and_the_seed(name):
    seen, _ = decisions(name, count=8, steps=6)
    first, again, other = (course_of(envs.imagine(name, seen, 2, seed)) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_what_no_seat_could_see_is_refused():
    seen, _ = decisions("alfea", count=1, steps=1)
    seen[2] = 0
    with pytest.raises(envs.InputError, match="row 2 is not what an acting seat sees"):
        envs.imagine("alfea", seen)
    with pytest.raises(envs.InputError, match=r"shape \(n, 97\)"):
        envs.imagine("alfea", seen[0])
    with pytest.raises(envs.InputError, match="does not implement `imagine`"):
        envs.imagine("whisper", decisions("whisper")[0])


def test_spread_deals_roll_each_face_equally_often():
    batch = envs.batch_env("wizard_race", 1, events=[])
    batch.reset()
    for deals in spread_deals(3, 12, seed=5):
        branch = batch.branch([0] * 12, deals, seed=5)
        branch.step(branch.random_actions())
        assert np.bincount(branch.records["positions"][:, 0]).tolist() == [0, *[2] * 6]


def test_a_branch_with_the_same_seed_does_not_roll_what_was_imagined():
    batch = under_way("spellbook", 256, steps=30)
    seen = batch.shown.observations[batch.shown.acting]
    holds_one = batch.game.layout.by_seat(seen, "cards")[:, 1, 0] > 0
    row = seen[holds_one & batch.shown.masks[batch.shown.acting][:, 0]][:1]
    worlds, layout = envs.imagine("spellbook", row, each=3000, seed=0), batch.game.layout
    hidden = worlds.shown.observations[:, 1, layout["hand[0]"]].argmax(axis=1)
    branch = worlds.branch(np.tile(np.arange(3000), 2), seed=0)
    rolled = branch.step(np.zeros((6000, 2), int)).observations[:, 0, layout["position[0]"]]
    assert hidden.std() > 0  # so the seat that waits is shown its hand
    for copy in rolled.reshape(2, -1):
        assert abs(np.corrcoef(hidden, copy)[0, 1]) < 0.08


def test_a_branch_keeps_its_slots_observers_and_shows_as_much_as_its_batch():
    seen = envs.batch_env("alfea", 1).reset().observations[0, [1, 3]]
    assert envs.imagine("alfea", seen, each=2).branch([3, 0, 3]).observers.tolist() == [3, 1, 3]
    shown = under_way("spellbook").branch(np.arange(64)).shown
    assert not shown.observations[~shown.acting].any()
    with pytest.raises(envs.InputError, match="slots"):
        under_way("alfea").branch([[1], [1, 2]])


class Guess(envs.PlainGame):
    """Seat 0 must name the secret."""

    action_names, state_fields = ("0", "1", "2"), {"secret": np.int8, "right": np.bool_}

    def observation_fields(self):
        return [envs.Field("acting", 1, "1 for the one who guesses")]

    @staticmethod
    def play(state, board, actions):
        state.right, state.node = actions[0] == state.secret, envs.Node.TERMINAL

    @staticmethod
    def observe(state, board, seat, row):
        row[0] = seat == 0

    @staticmethod
    def imagine(state, board, row):
        state.secret = envs.draw_below(state, 3)
        return 0

    @staticmethod
    def final_return(state, board, seat):
        return 1.0 if state.right == (seat == 0) else -1.0


def test_a_plain_game_draws_its_own_secrets_when_it_is_imagined():
    worlds = envs.imagine(Guess({}), [[1]], each=3000, seed=0)
    assert 0.3 < (worlds.step(np.ones((3000, 2), int)).rewards[:, 0] > 0).mean() < 0.37
