"""Expectimax over the state API's chance nodes: should a wizard pass the troll?"""

from spellrace import envs


def expected_position(state: envs.State, seat: int, turns: int) -> float:
    """Where the seat can expect to be once `turns` turns are played, if all help it along.

    A fight has no longest length, so the search stops at one.
    """
    view = state.view()
    if state.kind == "terminal" or view["turns"] >= turns or view["fight"]:
        return view["positions"][seat]
    if state.kind == "chance":
        outcomes = state.chance_outcomes()
        return sum(p * expected_position(after(state, move), seat, turns) for move, p in outcomes)
    return max(expected_position(after(state, move), seat, turns) for move in state.legal_actions())


def after(state: envs.State, move: int) -> envs.State:
    child = state.clone()
    child.apply(move)
    return child


events = [{"tile": 3, "event": "troll"}, {"tile": 5, "event": "forest_path", "to": 27}]
game = envs.load("wizard_race", tiles=40, events=events)
state = game.new_state()
for move in (0, 2, 1):  # roll, a die that shows 3, and an even die for the troll
    state.apply(move)
for action in state.legal_actions():
    position = expected_position(after(state, action), seat=0, turns=3)
    print(f"{game.action_names[action]}: expected on {position:.2f} after the next turn")
