"""What would be scored as another agent, another game or another board is refused."""

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from spellrace.envs.boards import Boards
from spellrace.evaluation.results import results_of


class Leaning(agents.Policy):
    def distribution(self, observations, masks):
        shares = masks * np.arange(1.0, masks.shape[1] + 1)
        return shares / shares.sum(axis=1, keepdims=True)


class Relaying(Leaning):
    def act(self, observations, masks, rng):
        return super().act(observations, masks, rng)


class Likeliest(Leaning):
    def act(self, observations, masks, rng):
        return self.distribution(observations, masks).argmax(axis=1)


class Exploring(agents.Scorer):
    def scores(self, observations, masks):
        return np.broadcast_to(np.arange(masks.shape[1]), masks.shape)

    def act(self, observations, masks, rng):
        at_random = (rng.random(masks.shape) * masks).argmax(axis=1)
        best = super().act(observations, masks, rng)
        return np.where(rng.random(len(masks)) < 0.02, at_random, best)


class Forgetful:
    memory_size = 1

    def probabilities_with_memory(self, observations, masks, memory):
        return masks / masks.sum(axis=1, keepdims=True), memory

    def act_with_memory(self, observations, masks, rng, memory):
        return masks.argmax(axis=1), memory


@pytest.mark.parametrize("game", ["wizard_race", "alfea_mini"])
def test_an_exact_answer_needs_an_agent_to_act_by_its_probabilities(game):
    for agent in (Likeliest(game), Exploring(game), *[Forgetful()] * (game == "alfea_mini")):
        with pytest.raises(agents.NoExactAnswerError, match="does not choose in `act"):
            evaluation.exact_match(game, agent)
    assert evaluation.exact_match(game, Relaying(game)) == evaluation.exact_match(
        game, Leaning(game)
    )


class Purse(envs.PlainGame):
    action_names, open_hands, return_range = ("keep", "add"), True, (-5, 5)
    state_fields = dict.fromkeys(("coins", "turns"), np.int8)

    class settings_type(envs.Settings):  # noqa: N801
        players: int = envs.ranged(2, 2, 2, "seats")
        step: int = envs.ranged(1, 1, 100, "coins added at once")

    def observation_fields(self):
        return [envs.Field("seen", 2, "the coins and the turns", low=-128, high=128)]

    @staticmethod
    def play(state, board, actions):
        state.coins += board.step * actions[0]
        state.turns += 1
        if state.turns == 40:
            state.node = envs.Node.TERMINAL

    @staticmethod
    def observe(state, board, seat, row):
        row[0], row[1] = state.coins, state.turns

    @staticmethod
    def final_return(state, board, seat):
        return (1 - 2 * seat) * (5 if state.coins == 40 else 1)


def test_a_match_refuses_an_overflow_and_a_misnamed_rule():
    class Misnamed(Purse):
        @staticmethod
        def is_legals(state, board, seat, action):
            return action == 0

    with pytest.raises(envs.InputError, match="int8"):
        evaluation.match(Purse({"step": 100}), "random", games=2)
    with pytest.raises(envs.InputError, match="No rule is called 'is_legals'"):
        evaluation.match(Misnamed({}), "random", games=2)


def test_stakes_that_only_good_play_reaches_are_refused():
    game, ended = Purse({}), np.array([False])
    assert results_of(game, np.array([[1.0, -1.0]]), ended)["wins"].tolist() == [[True], [False]]
    with pytest.raises(envs.InputError, match=r"Competitive\(stakes=True\)"):
        results_of(game, np.array([[5.0, -5.0]]), ended)


def test_weights_refuse_an_edited_observation(tmp_path):
    def swapped(state, board, seat, row):
        row[1], row[0] = state.coins, state.turns

    game, edited = Purse({}), type("Purse", (Purse,), {"observe": staticmethod(swapped)})({})
    layer = agents.Layer(np.zeros((2, 2), np.float32), np.zeros(2, np.float32))
    agents.save_weights(file := tmp_path / "a.safetensors", agents.Network(game, [layer]))
    assert agents.load_weights(file, game).game == game
    with pytest.raises(envs.InputError, match="for other observations"):
        agents.load_weights(file, edited)
    assert agents.load_weights(file, edited, strict=False).game == edited


def test_a_setting_that_a_listed_board_contradicts_is_refused(tmp_path):
    three, four = (tmp_path / f"{players}.toml" for players in (3, 4))
    for file in (three, four):
        file.write_text(f'game = "alfea"\nplayers = {file.stem}')
    for game in ("alfea", four):
        assert Boards(envs.load(game, players=3), [three]).listed[0].num_players == 3
        with pytest.raises(envs.InputError, match="players=4, and would be played so"):
            Boards(envs.load(game, players=3), [three, four])
    assert Boards(envs.load(three), [four]).listed[0].num_players == 4
