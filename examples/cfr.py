"""OpenSpiel's CFR+ on `alfea_mini`. Needs the `openspiel` extra."""

import pyspiel
from spellrace import envs

game = pyspiel.convert_to_turn_based(envs.openspiel_game("alfea_mini"))
solver = pyspiel.CFRPlusSolver(game)
for iteration in range(1, 11):
    solver.evaluate_and_update_policy()
    if iteration in (1, 10):
        nash_conv = pyspiel.nash_conv(game, solver.average_policy())
        print(f"iteration {iteration}: NashConv {nash_conv:.4f}")
