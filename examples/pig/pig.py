"""Pig: roll as often as you dare and hold to bank the total, but a 1 loses the turn's points."""

import numpy as np
from spellrace import envs

ROLL, HOLD = range(2)


class PigSettings(envs.Settings):
    players: int = envs.ranged(2, 2, 6, "players at the table")
    goal: int = envs.ranged(100, 2, 500, "the points that win")


def pass_die(state, board):
    state.pot = 0
    state.seat = (state.seat + 1) % board.players


class Pig(envs.PlainGame):
    """Each roll adds to your pot, but a 1 empties it and ends your turn. To hold is to bank the pot
    and pass the die. You win as soon as your score and your pot reach the goal.
    """

    settings_type = PigSettings
    action_names = ("roll", "hold")
    outcome_names = tuple(f"a {face}" for face in range(1, 7))
    open_hands = True
    max_length = 5000

    @property
    def state_fields(self):
        return {"scores": (np.int16, self.num_players), "pot": np.int16}

    def observation_fields(self):
        return [
            envs.Field("acting", 1, "1 if the observer must choose"),
            envs.Field("pot", 1, "the points of this turn, / 20", high=self.settings.goal / 20 + 1),
            envs.Field("scores", self.num_players, "banked points / goal, the observer's first"),
        ]

    @staticmethod
    def is_legal(state, board, seat, action):
        return action == ROLL or state.pot > 0

    @staticmethod
    def play(state, board, actions):
        if actions[state.seat] == ROLL:
            state.node = envs.Node.CHANCE
        else:
            state.scores[state.seat] += state.pot
            pass_die(state, board)

    @staticmethod
    def resolve(state, board, outcome):
        face = outcome + 1
        state.node = envs.Node.TURN
        if face == 1:
            pass_die(state, board)
        else:
            state.pot += face
            if state.scores[state.seat] + state.pot >= board.goal:
                state.node = envs.Node.TERMINAL

    @staticmethod
    def observe(state, board, seat, row):
        row[board.at_acting] = state.node == envs.Node.TURN and seat == state.seat
        row[board.at_pot] = state.pot / 20
        for after in range(board.players):
            row[board.at_scores + after] = state.scores[(seat + after) % board.players] / board.goal

    @staticmethod
    def final_return(state, board, seat):
        return 1.0 if seat == state.seat else -1.0 / (board.players - 1)

    @staticmethod
    def imagine(state, board, row):
        state.pot = round(row[board.at_pot] * 20)
        for seat in range(board.players):
            state.scores[seat] = round(row[board.at_scores + seat] * board.goal)
        return 0


def scoreboard(game, scene):
    view, lines = scene.view, [f"The first to {game.settings.goal} points wins."]
    for seat, (name, score) in enumerate(zip(scene.cast.names, view["scores"], strict=True)):
        pot = view["pot"] if seat == view["seat"] else 0
        lines.append(f"{name}: {score + pot}" + f", with {pot} in the pot" * (pot > 0))
    return "\n".join(lines)


class Steady:
    """Holds once the turn is worth `at` points."""

    def __init__(self, game, at=20):
        self.pot, self.at = game.layout["pot"].start, at

    def act(self, observations, masks, rng):
        enough = np.rint(20 * observations[:, self.pot]) >= self.at
        return np.where(enough & masks[:, HOLD], HOLD, ROLL)


envs.register(
    "pig",
    Pig,
    summary="Roll as often as you dare; a 1 loses the turn's points",
    text=scoreboard,
    presets={"pig_short": envs.Preset({"goal": 30}, "Pig to 30 points")},
    bots={"steady": envs.Bot(Steady, "holds at 20 points; at=20")},
    training={"hidden": (32, 32)},
)
