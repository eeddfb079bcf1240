"""Policy-space response oracles (Lanctot and others, 2017) on a small Spellbook board.

Each round solves the game between the members so far, and trains a response to that mixture.
The bounds say how often the true best response beats the mixture: 50% would be an equilibrium.
"""

import tempfile

from spellrace import agents, envs, evaluation, training

ROUNDS = 3
events = [{"tile": 4, "event": "troll"}, {"tile": 9, "event": "rival"}]
game = envs.load("spellbook", tiles=20, events=events)
oracle = {"algorithm": "lookahead", "hidden": [64, 64], "streams": 256, "batch_size": 512}
oracle |= {"steps": 80_000, "checkpoint_steps": 80_000, "evaluation_games": 64}

members, weights = {"random": agents.load("random", game)}, [1.0]
with tempfile.TemporaryDirectory() as runs:
    for number in range(ROUNDS + 1):
        mixture = agents.Population(list(members.values()), weights)
        # The upper bound is told the member, so it falls only if the members themselves are sound.
        found = evaluation.exploit(game, mixture, bounds=True, games=2000, progress=False)
        print(
            f"round {number}: the best response wins {found.best_response_wins_at_least:.1%} to "
            f"{found.best_response_wins_at_most:.1%}; weights",
            *(f"{weight:.2f}" for weight in weights),
        )
        if number == ROUNDS:
            break
        run = training.train(
            game, f"{runs}/{number}", others=mixture, seed=number, progress=False, **oracle
        )
        members[f"response {number + 1}"] = agents.load(run, game)
        table = evaluation.tournament(game, members, 12_000, remove_luck=True, progress=False)
        by_label = {row["agent"]: row["nash_weight"] for row in table.standings}
        weights = [by_label[label] for label in members]
