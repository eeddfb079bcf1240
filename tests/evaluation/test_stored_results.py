"""A folder's games are reused only if the rules and the agents would play them again."""

import json
import shutil
import sys

import numpy as np
import own_agents
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from spellrace import agents, envs, evaluation
from spellrace.agents.networks.mlp import Network
from spellrace.evaluation import tournament
from support import ROOT, SMALL_BOARD, random_network

GAME = envs.load("spellbook", **SMALL_BOARD)
BOT = """
class Bot:
    def act(self, observations, masks, rng):
        {}
def make(game):
    return Bot()
"""
LOWEST = "return masks.argmax(axis=1)"
HIGHEST = "return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)"


@pytest.fixture
def write_bot(tmp_path, monkeypatch):
    """Each call stands for an edit between two runs of a command."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(body):
        (tmp_path / "mybot.py").write_text(BOT.format(body))
        sys.modules.pop("mybot", None)

    yield write
    sys.modules.pop("mybot", None)


def test_an_edited_agent_is_refused_by_name_and_nothing_is_touched(tmp_path, write_bot):
    write_bot(LOWEST)
    tournament(GAME, ["mybot:make", "random"], 200, out=tmp_path / "out")
    before = {file: file.read_bytes() for file in (tmp_path / "out").glob("[!.]*")}
    write_bot(HIGHEST)
    with pytest.raises(envs.InputError, match="agent 'mybot:make' has changed"):
        tournament(GAME, ["mybot:make", "random"], 200, out=tmp_path / "out")
    assert {file: file.read_bytes() for file in before} == before


def test_an_edit_that_shows_only_in_the_last_unit_is_noticed(tmp_path, write_bot):
    def run():
        return tournament(GAME, ["mybot:make", "greedy"], 2 * 4100, out=tmp_path / "out")

    write_bot(LOWEST)
    run()
    only_there = "self.last = len(masks) == 4 and not observations[:, 16:].any(axis=0)[0]"
    write_bot(
        f"{only_there} or vars(self).get('last')\n        if self.last: {HIGHEST}\n        {LOWEST}"
    )
    with pytest.raises(envs.InputError, match="agent 'mybot:make' has changed"):
        run()


def test_an_edit_that_changes_no_choice_loses_no_game(tmp_path, write_bot):
    write_bot(LOWEST)
    first = tournament(GAME, ["mybot:make", "random"], 200, out=tmp_path / "out")
    write_bot(f"{LOWEST}  # a comment")
    again = tournament(GAME, ["mybot:make", "random"], 200, out=tmp_path / "out")
    assert (first.reused, again.reused, again.summary) == (0, 200, first.summary)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_changed_object_is_named_and_not_its_random_opponent(tmp_path, workers):
    tournament(GAME, {"z": own_agents.Dicey(share=0.5), "a": "random"}, 400, out=tmp_path)
    changed = {"z": own_agents.Dicey(share=0.52), "a": "random"}
    with pytest.raises(envs.InputError, match="agent 'z' has changed"):
        tournament(GAME, changed, 400, out=tmp_path, workers=workers)


def test_the_same_weights_under_another_activation_are_another_agent(tmp_path):
    relu = random_network(GAME)
    tournament(GAME, {"net": relu, "bot": "greedy"}, 200, out=tmp_path)
    with pytest.raises(envs.InputError, match="agent 'net' has changed"):
        tanh = Network(GAME, relu.layers, "tanh")
        tournament(GAME, {"net": tanh, "bot": "greedy"}, 200, out=tmp_path)


class OwnDice(own_agents.Dicey):
    def act(self, observations, masks, rng):
        return super().act(observations, masks, self.dice)


def own_dice(share, seed):
    agent = OwnDice(share=share)
    agent.dice = np.random.default_rng(seed)
    return {"loose": agent, "bot": "greedy"}


def test_an_agent_with_dice_of_its_own_resumes_with_a_warning_unless_it_plainly_changed(tmp_path):
    tournament(GAME, own_dice(1, seed=0), 2000, out=tmp_path)
    with pytest.warns(UserWarning, match="'loose' does not play the same way twice"):
        assert tournament(GAME, own_dice(1, seed=1), 2000, out=tmp_path).reused == 2000
    with pytest.raises(envs.InputError, match="agent 'loose' has changed"):
        tournament(GAME, own_dice(0.2, seed=1), 2000, out=tmp_path)


def test_a_change_too_small_to_show_through_an_agents_own_dice_is_refused(tmp_path):
    tournament(GAME, own_dice(1, seed=0), 40, out=tmp_path)
    with pytest.raises(envs.InputError, match="agent 'loose' has changed"):
        tournament(GAME, own_dice(0.95, seed=1), 40, out=tmp_path)


def test_a_folder_of_the_first_release_notices_an_edited_agent_too(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests/released/c1fdbc9/unfinished_tournament", tmp_path / "t")
    named = ["greedy", "mine=own_agents:Dicey:share=0.5", "random"]
    with monkeypatch.context() as edit:
        edit.setattr(own_agents.Dicey, "act", own_agents.Lowest.act)
        with pytest.raises(envs.InputError, match="agent 'mine' has changed"):
            tournament(GAME, named, 120, 7, out=folder)
    assert tournament(GAME, named, 120, 7, out=folder).reused == 80


def test_games_that_other_rules_gave_are_refused(tmp_path):
    tournament(GAME, ["greedy", "random"], 200, out=tmp_path)
    altered = envs.load("spellbook", **SMALL_BOARD)
    altered.board["event"][0, 3] = 0  # as if the troll had been edited out of the source
    with pytest.raises(envs.InputError, match="the rules have changed"):
        tournament(altered, ["greedy", "random"], 200, out=tmp_path)


def test_a_table_from_another_tournament_is_set_aside_and_played_again(tmp_path):
    first, other = (
        tournament(GAME, ["greedy", "random"], 200, seed, out=tmp_path / str(seed))
        for seed in (0, 1)
    )
    shutil.copy(other.folder / "games.parquet", first.folder)
    assert tournament(GAME, ["greedy", "random"], 200, out=first.folder).summary == first.summary
    assert (first.folder / "games.damaged.parquet").exists()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda table: table.drop_columns("moves"),
        lambda table: table.set_column(table.num_columns - 1, "moves", pa.nulls(len(table))),
        lambda table: table.replace_schema_metadata({b"spellrace": b"[1]"}),
        lambda table: table.replace_schema_metadata({b"spellrace": b"\xff{"}),
        lambda table: table.replace_schema_metadata(
            {b"spellrace": json.dumps({"format": "spellrace-games", "version": 1})}
        ),
    ],
)
def test_a_damaged_table_is_named_by_a_replay_and_repaired_by_a_rerun(tmp_path, spoil):
    whole = tournament(GAME, ["greedy", "random"], 20, out=tmp_path)
    pq.write_table(spoil(pq.read_table(tmp_path / "games.parquet")), tmp_path / "games.parquet")
    with pytest.raises(envs.InputError, match=r"games\.parquet"):
        evaluation.stored_replay(tmp_path, 0)
    assert tournament(GAME, ["greedy", "random"], 20, out=tmp_path).summary == whole.summary


@pytest.mark.parametrize(
    "named", [["greedy", "greedy", "greedy #2=random"], ["greedy #2=random", "greedy", "greedy"]]
)
def test_no_two_agents_get_one_label(named):
    summary = tournament(GAME, named, 60).summary
    assert summary["agents"] == {"greedy": "greedy", "greedy #2": "random", "greedy #3": "greedy"}
    assert len(summary["head_to_head"]) == 3


def test_a_label_that_is_not_utf_8_is_spelled_out(tmp_path):
    result = tournament(GAME, ["caf\udce9=greedy", "random"], 20, out=tmp_path / "r\udce9s")
    assert "caf\\udce9" in (result.folder / "report.html").read_text()
    assert result.replay(0).moves


def test_a_damaged_solution_lifts_no_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("SPELLRACE_CACHE", str(tmp_path))
    agents.solve("wizard_race")
    assert agents.solve("wizard_race", memory_limit_gb=1e-9).cached
    next(tmp_path.glob("solutions/*.safetensors")).write_bytes(b"damaged")
    with pytest.raises(agents.NoExactAnswerError, match="too large"):
        agents.solve("wizard_race", memory_limit_gb=1e-9)
