"""One-step look-ahead: try each legal action in imagined games, and see where it leads."""

import numpy as np
from spellrace import agents, envs, evaluation

GAME, DEALS = envs.load("spellbook"), 100


class OneStepAhead(agents.Scorer):
    def scores(self, observations, masks):
        worlds = envs.imagine(GAME, observations, each=DEALS, seed=0)  # the observer is seat 0
        rows, actions = masks.nonzero()
        slots = (rows[:, None] * DEALS + np.arange(DEALS)).ravel()
        tried = worlds.branch(slots, deals=slots, seed=0)  # all actions meet the same dice
        moves = np.zeros((len(slots), 2), np.int64)
        moves[:, 0] = actions.repeat(DEALS)
        step = tried.step(moves)
        # A critic's `values` could judge these positions. Here the lead in tiles does.
        theirs = step.observations[:, 0, GAME.layout["lead[1]"].start]
        worth = np.where(step.terminated, step.rewards[:, 0], -theirs)
        scores = np.zeros(masks.shape)
        scores[rows, actions] = worth.reshape(-1, DEALS).mean(axis=1)
        return scores


print(evaluation.tournament(GAME, [OneStepAhead(GAME), "greedy", "random"], games=3000))
