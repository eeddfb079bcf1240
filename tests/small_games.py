"""Games of the kinds that Pig is not: simultaneous, cooperative, with secrets, with draws."""

from typing import ClassVar

import numpy as np
from spellrace import envs

HEADS, TAILS = range(2)


class Whisper(envs.PlainGame):
    """Seat 0 alone sees a bent coin and calls a side. Both win if seat 1 then names the coin."""

    action_names = outcome_names = ("heads", "tails")
    state_fields: ClassVar = {"coin": np.int8, "calls": (np.int8, 2)}

    def observation_fields(self):
        return [envs.Field("coin", 1, "for seat 0"), envs.Field("call", 1, "of seat 0")]

    @staticmethod
    def start(state, board):
        state.node = envs.Node.CHANCE

    @staticmethod
    def weight(state, board, outcome):
        return 3 if outcome == HEADS else 1

    @staticmethod
    def witness(state, board):
        return 0

    @staticmethod
    def resolve(state, board, outcome):
        state.coin, state.node = outcome, envs.Node.TURN

    @staticmethod
    def play(state, board, actions):
        state.calls[state.seat] = actions[state.seat]
        if state.seat == 1:
            state.node = envs.Node.TERMINAL
        state.seat = 1

    @staticmethod
    def observe(state, board, seat, row):
        row[board.at_coin], row[board.at_call] = state.coin * (seat == 0), state.calls[0]

    @staticmethod
    def final_return(state, board, seat):
        return state.calls[1] == state.coin


class Hands(envs.PlainGame):
    """Rock, paper, scissors, once."""

    action_names, simultaneous = ("rock", "paper", "scissors"), True
    state_fields: ClassVar = {"shown": (np.int8, 2)}

    def observation_fields(self):
        return [envs.Field("over", 1, "1 at the end")]

    @staticmethod
    def start(state, board):
        state.node = envs.Node.SIMULTANEOUS

    @staticmethod
    def play(state, board, actions):
        state.shown[0], state.shown[1], state.node = actions[0], actions[1], envs.Node.TERMINAL

    @staticmethod
    def observe(state, board, seat, row):
        row[0] = state.node == envs.Node.TERMINAL

    @staticmethod
    def final_return(state, board, seat):
        return (state.shown[seat] - state.shown[1 - seat] + 1) % 3 - 1


envs.register("whisper", Whisper, scoring=envs.Cooperative())
envs.register("hands", Hands)
