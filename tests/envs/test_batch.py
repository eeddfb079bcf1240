import copy
import pickle

import numpy as np
import pytest
from scipy.stats import chisquare
from spellrace import envs
from support import GAMES


def shown(step):
    return [step.observations[step.acting], *(array.copy() for array in step[1:])]


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


def finished_games(game, size, count, seed=0):
    """Returns by game number, when every seat plays its lowest legal action."""
    batch, results = envs.batch_env(game, size, seed), {}
    step = batch.reset()
    while not results.keys() >= set(range(count)):
        numbers = step.game_ids.copy()
        step = batch.step(step.masks.argmax(axis=2))
        assert (step.game_ids == numbers + size * step.terminated).all()
        assert not step.rewards[~step.terminated].any()
        results |= {
            numbers[slot]: step.rewards[slot].tolist() for slot in step.terminated.nonzero()[0]
        }
    return [results[number] for number in range(count)]


def test_a_game_depends_on_its_seed_and_number_and_not_on_the_batch():
    games = finished_games("spellbook", 7, 70)
    assert games == finished_games("spellbook", 70, 70)
    assert games != finished_games("spellbook", 70, 70, seed=1)


@pytest.mark.parametrize("game", GAMES)
def test_threads_change_nothing(game, monkeypatch):
    monkeypatch.setattr("spellrace.envs.engine.threads._LARGE_BATCH", 0)
    batches = [envs.batch_env(game, 300, threads=threads) for threads in (1, 3)]
    steps = [batch.reset() for batch in batches]
    for _ in range(60):
        steps = [batch.step(batch.random_actions()) for batch in batches]
        assert same(*map(shown, steps))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_continues_identically(clone):
    batch = envs.batch_env("spellbook", 8, threads=2)
    batch.reset()
    batch.step(batch.random_actions())
    twin = clone(batch)
    for _ in range(50):
        assert same(
            shown(batch.step(batch.random_actions())), shown(twin.step(twin.random_actions()))
        )


def test_games_outside_where_stay_and_their_actions_are_ignored():
    batch = envs.batch_env("alfea", 4)
    before = batch.reset().observations.copy()
    where, actions = np.array([True, False, True, False]), batch.random_actions()
    actions[~where] = 99
    changed = (batch.step(actions, where).observations != before).any(axis=(1, 2))
    assert (changed == where).all()


def test_without_autoreset_a_cut_off_game_stays_until_it_is_reset():
    batch = envs.batch_env("wizard_race", 2, autoreset=False, max_turns=1, events=[])
    batch.reset()
    for _ in range(2):
        step = batch.step(batch.random_actions())
        assert step.truncated.all()
        assert not (step.terminated.any() or step.acting.any())
    step = batch.reset(where=[True, False], game_ids=[40, 41])
    assert (step.game_ids.tolist(), step.truncated.tolist()) == ([40, 1], [False, True])
    assert batch.reset(where=step.truncated).game_ids.tolist() == [40, 3]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda actions: actions[:-1], r"shape \(4, 2\)"),
        (lambda actions: actions.astype(float), "integers"),
        (lambda actions: [[0], [0, 0]], "ragged"),
        (
            lambda actions: actions + np.array([[0], [0], [0], [3]]),
            "action 3 is illegal for seat 0 in slot 3",
        ),
        (lambda actions: actions + 32, "illegal"),
        (lambda actions: actions - 64, "illegal"),
        (lambda actions: actions.astype(np.uint64) + 2**63, "illegal"),
    ],
)
def test_a_wrong_array_raises_before_anything_changes(spoil, message):
    batch, twin = envs.batch_env("wizard_race", 4), envs.batch_env("wizard_race", 4)
    batch.reset(), twin.reset()
    actions = np.zeros((4, 2), np.int64)
    with pytest.raises(ValueError, match=message):
        batch.step(spoil(actions))
    assert same(
        shown(batch.step(actions.astype(np.int8))), shown(twin.step(np.asfortranarray(actions)))
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda batch: batch.reset(where=[1, 0]),
        lambda batch: batch.reset(game_ids=[0, -1]),
        lambda batch: batch.reset(seeds=[1]),
        lambda batch: batch.state(2),
        lambda batch: batch.replay(0),
        lambda batch: envs.batch_env("alfea", 0),
        lambda batch: envs.batch_env("alfea", seed=-1),
        lambda batch: envs.batch_env("alfea").random_actions(),
        lambda batch: envs.batch_env("alfea", skip_forced=True),
    ],
)
def test_other_mistakes_are_refused(call):
    batch = envs.batch_env("alfea", 2)
    batch.reset()
    with pytest.raises(envs.InputError):
        call(batch)


def test_scribbling_on_a_step_cannot_make_an_illegal_action_legal():
    batch = envs.batch_env("wizard_race", 2)
    batch.reset().masks[:] = True
    with pytest.raises(ValueError, match="illegal"):
        batch.step(np.full((2, 2), 4))


def test_skipping_forced_moves_leaves_the_results_as_they_were():
    batch = envs.batch_env("wizard_race", 70, autoreset=False, skip_forced=True)
    step = batch.reset()
    returns = step.rewards.copy()
    while step.acting.any():
        assert (step.masks[step.acting].sum(axis=1) > 1).all()
        step = batch.step(step.masks.argmax(axis=2))
        returns += step.rewards
    assert returns.tolist() == finished_games("wizard_race", 70, 70)


def test_dice_and_random_actions_are_uniform():
    batch = envs.batch_env("wizard_race", 6000, events=[], observe_all=True)
    batch.reset()
    step = batch.step(batch.random_actions())
    faces = np.rint(batch.game.layout.by_seat(step.observations[:, 0], "position")[:, 0, 0] * 70)
    assert chisquare(np.bincount(faces.astype(int))[1:]).pvalue > 0.001
    batch.step(batch.random_actions())
    duels = batch.random_actions()[:, 0]
    assert chisquare(np.bincount(duels, minlength=3)[1:]).pvalue > 0.001


def test_random_playouts_have_the_known_rates():
    assert (envs.random_playouts("alfea", 50_000).returns[:, 0] > 0).mean() == pytest.approx(
        0.04, abs=0.004
    )
    race = envs.random_playouts("wizard_race", 200_000)
    assert (race.returns[:, 0] > 0).mean() == pytest.approx(0.5266, abs=0.004)


@pytest.mark.parametrize("count", [1, 62, 200])
def test_playouts_play_each_numbered_game_once(count):
    game = envs.load("wizard_race", events=[], max_turns=1)
    assert envs.random_playouts(game, count).decisions.tolist() == [1] * count
    forced = envs.load("alfea", hand_size=1, fountain=15)  # so the dice alone decide
    assert envs.random_playouts(forced, count).returns.tolist() == finished_games(
        forced, count, count
    )
