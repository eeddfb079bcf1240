"""Your own agent in a tournament.

From the command line it is: spellrace tournament alfea examples.own_agent:Contrarian greedy polite
"""

import numpy as np
from spellrace import envs, evaluation


class Contrarian:
    """Flies far, but shuns the colour that would carry the leader farthest."""

    def __init__(self, game: envs.Game) -> None:
        self.layout = game.layout

    def act(
        self, observations: np.ndarray, masks: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        flights = observations[:, self.layout["flights[0]"]]
        leaders = observations[:, self.layout["leader_flights"]]
        behind = observations[:, self.layout["place[0]"]] > 0
        scores = np.zeros(masks.shape)
        scores[:, :-1] = flights - behind * (leaders == leaders.max(axis=1, keepdims=True))
        return np.where(masks, scores, -np.inf).argmax(axis=1)


if __name__ == "__main__":
    game = envs.load("alfea")
    result = evaluation.tournament(game, {"mine": Contrarian(game), "greedy": "greedy"}, 20_000)
    for row in result.standings:
        alone = evaluation.Estimate(**result.summary["cross_play"][row["agent"]][row["agent"]])
        print(f"{row['agent']}: a team of four wins {alone.percent()}")
