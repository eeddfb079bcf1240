"""A game in which how much is won matters, and not only how often."""

from typing import ClassVar

import numpy as np
from spellrace import envs

STAY, RAISE = range(2)


class Gamble(envs.PlainGame):
    """Seat 0 stays, and wins 1 in three games of four; or raises, and wins 4 in two of four.

    So staying wins more often, and raising wins more.
    """

    action_names, outcome_names = ("stay", "raise"), ("one", "two", "three", "four")
    state_fields: ClassVar = {"raised": np.int8, "won": np.int8}
    open_hands, return_range = True, (-4.0, 4.0)

    def observation_fields(self):
        return [envs.Field("raised", 1, "1 after a raise")]

    @staticmethod
    def play(state, board, actions):
        state.raised, state.node = actions[0], envs.Node.CHANCE

    @staticmethod
    def resolve(state, board, outcome):
        state.won, state.node = outcome < 3 - state.raised, envs.Node.TERMINAL

    @staticmethod
    def observe(state, board, seat, row):
        row[0] = state.raised

    @staticmethod
    def final_return(state, board, seat):
        paid = 1 + 3 * state.raised if state.won else -1
        return -paid if seat else paid


class Always:
    def __init__(self, game=None, action=STAY):
        self.action = action

    def act(self, observations, masks, rng):
        return np.full(len(masks), self.action)


envs.register(
    "gamble",
    Gamble,
    bots={"timid": envs.Bot(Always, "stays")},
    yardsticks=["timid"],
    tasks={"gamble-v1": envs.Task("field", 1000, 4000, ["random"])},
)
