"""Recorded games from an independent implementation. PLAYTHROUGHS names a folder of more."""

import json
import os
from pathlib import Path

import pytest
from spellrace import envs

FILES = [Path(__file__).with_name("playthroughs.jsonl")]
FILES += (
    sorted(Path(os.environ["PLAYTHROUGHS"]).glob("*.jsonl")) if "PLAYTHROUGHS" in os.environ else []
)
RECORDED = [json.loads(line) for file in FILES for line in file.read_text().splitlines()]


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: recorded["game"])
def test_every_node_agrees(recorded):
    game = envs.load(recorded["game"], **recorded["settings"])
    state = game.new_state()
    for node in recorded["nodes"]:
        assert state.kind == node["kind"]
        if state.kind == "chance":
            total = sum(weight for _, weight in node["weights"])
            assert state.chance_outcomes() == [(o, weight / total) for o, weight in node["weights"]]
        else:
            assert node["view"].items() <= state.view().items()
            legal = [state.legal_actions(seat) for seat in range(game.num_players)]
            assert state.seat == node.get("seat")
            assert node["legal"] == (legal if state.seat is None else legal[state.seat])
        state.apply(node["move"])
    assert state.kind == "terminal"
    assert recorded["view"].items() <= state.view().items()
    assert state.returns() == pytest.approx(recorded["returns"])
    assert state.truncated == recorded["truncated"]
