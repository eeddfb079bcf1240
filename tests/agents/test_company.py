"""How the other seats are filled: one kind a seat or a game, populations, several own seats."""

import gymnasium
import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training

GAME = envs.load("alfea", colours=2, chips_per_colour=16, hand_size=5, fountain=22)


class Fond:
    """Plays one colour where she can, so that the first chip shown says who sat there."""

    def __init__(self, colour):
        self.colour = colour

    def act(self, observations, masks, rng):
        return np.where(masks[:, self.colour], self.colour, masks.argmax(axis=1))


def first_chips_of_the_others(kind, others, draw, count=400):
    if kind == "vec_env":
        env = training.vec_env(GAME, count, others=others, draw=draw)
        env.reset()
        seen = env.step(env.action_masks().argmax(axis=1))[0]
    else:
        options = {"others": others, "draw": draw, **GAME.settings.plain()}
        env = gymnasium.make_vec("spellrace/Alfea-v0", count, **options)
        seen = env.step(env.reset(seed=0)[0]["action_mask"].argmax(axis=1))[0]["observation"]
    shown = GAME.layout.by_seat(seen, "shown")[:, 1:]
    return shown[shown.any(axis=(1, 2))].argmax(axis=2)


@pytest.mark.parametrize("kind", ["vec_env", "gymnasium"])
@pytest.mark.parametrize("others", [[Fond(0), Fond(1)], agents.Population([Fond(0), Fond(1)])])
@pytest.mark.parametrize(("draw", "alike"), [("seat", 0.25), ("game", 0.93)])
def test_partners_are_drawn_for_each_seat_or_for_the_game(kind, others, draw, alike):
    chips = first_chips_of_the_others(kind, others, draw)
    assert (chips == chips[:, :1]).all(axis=1).mean() == pytest.approx(alike, abs=0.07)
    assert chips.mean() == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("kind", ["vec_env", "gymnasium"])
@pytest.mark.parametrize(("draw", "alike"), [("seat", 0.52), ("game", 0.93)])
def test_partners_are_drawn_by_their_weights_through_a_population_within(kind, draw, alike):
    others = {Fond(0): 3, agents.Population([Fond(0), Fond(1)]): 2}
    chips = first_chips_of_the_others(kind, others, draw)
    assert (chips == chips[:, :1]).all(axis=1).mean() == pytest.approx(alike, abs=0.08)
    assert chips.mean() == pytest.approx(0.2, abs=0.06)


def test_the_single_env_takes_a_draw_too_and_says_so_when_one_is_needed():
    with pytest.raises(envs.InputError, match="draw='game'"):
        gymnasium.make("spellrace/Alfea-v0", others=["greedy", "polite"])
    env = gymnasium.make("spellrace/Alfea-v0", others=["greedy", "polite"], draw="game")
    assert env.reset(seed=0)[0] in env.observation_space
    with pytest.raises(envs.InputError, match="unknown draw"):
        gymnasium.make("spellrace/Alfea-v0", draw="turn")


def test_a_seat_keeps_its_member_of_a_population_and_that_member_her_memory():
    class Counting:
        memory_size = 2

        def __init__(self, mark):
            self.mark, self.rows = mark, 0

        def act_with_memory(self, observations, masks, rng, memory):
            assert set(memory[:, 1]) <= {0, self.mark}
            assert ((memory[:, 0] == 0) == (memory[:, 1] == 0)).all()
            self.rows += (memory[:, 0] > 3).sum()
            return masks.argmax(axis=1), np.c_[memory[:, 0] + 1, np.full(len(masks), self.mark)]

    members = [Counting(7), Counting(9), agents.load("greedy", "alfea")]
    evaluation.match("alfea", agents.Population(members), games=100)
    assert min(members[0].rows, members[1].rows) > 500
    with pytest.raises(envs.InputError, match="at least one member"):
        agents.Population([])


def test_a_pair_of_streams_shares_a_game_and_wins_as_often_as_that_line_up():
    env = training.vec_env("alfea", 1000, others="polite", own_seats=2, team_reward=True)
    polite, rng, wins = agents.load("polite", "alfea"), np.random.default_rng(0), []
    seen = env.reset()
    seats = seen[:, env.game.layout["seat"]].argmax(axis=1).reshape(-1, 2)
    assert len(set(map(tuple, seats.tolist()))) == 6
    for _ in range(45):
        seen, rewards, over, _ = env.step(polite.act(seen, env.action_masks(), rng))
        assert (rewards[::2] == rewards[1::2]).all()
        wins += rewards[over].tolist()
    assert np.mean(wins) == pytest.approx(0.334, abs=0.03)
