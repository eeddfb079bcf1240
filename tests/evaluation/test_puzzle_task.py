"""`spellbook_puzzles-v1`."""

import hashlib
import json
import runpy

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from spellrace.agents.networks.provenance import Provenance
from spellrace.evaluation.benchmarking.measures import measure_of
from spellrace.evaluation.benchmarking.tasks import set_up
from support import ROOT

TASK = "spellbook_puzzles-v1"


@pytest.fixture(scope="module")
def sets():
    return evaluation.task_puzzles(TASK), evaluation.task_puzzles(TASK, validation=True)


def figures(row):
    return [row["columns"][name]["value"] for name in ("cost", "best_moves")]


def test_the_puzzles_and_their_prompts_are_frozen(sets):
    """If this fails, scores have changed their meaning: undo the change, or add a `-v2` task."""
    keys = "board", "prompt", "moves", "costs", "observation"
    text = json.dumps([[[row[key] for key in keys] for row in rows] for rows in sets])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "c3b02857766a2358"


def test_no_puzzle_comes_twice_and_each_has_one_clearly_best_move(sets):
    for rows, split, size in zip(sets, ("test", "validation"), (500, 250), strict=True):
        assert len(rows) == len({row["prompt"] for row in rows}) == size
        assert {row["board"].partition("_")[0] for row in rows} == {split}
        assert all(min(row["costs"]) == 0 and sorted(row["costs"])[1] >= 0.01 for row in rows)


def test_no_rule_that_reads_only_the_list_of_moves_does_well(sets, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    trivial_scores = runpy.run_path(ROOT / "benchmarks/puzzles.py")["trivial_scores"]
    for rows, least_cost in zip(sets, (0.035, 0.025), strict=True):
        scores = trivial_scores(rows)
        assert max(best for _, best in scores.values()) < 0.45
        assert min(cost for cost, _ in scores.values()) > least_cost


def test_the_published_rows_are_what_bots_and_networks_score_today(sets):
    names = ["random", "greedy", "generalist"]
    result = evaluation.benchmark(TASK, {f"our {name}": name for name in names}, baselines=True)
    found = {row["method"]: figures(row) for row in result.methods}
    for name in names:
        assert found[f"our {name}"] == pytest.approx(found[name], abs=2e-6)
    by_hand = [[np.mean(row["costs"]), 1 / len(row["moves"])] for row in sets[0]]
    assert found["our random"] == pytest.approx(np.mean(by_hand, axis=0))
    assert result.methods[0]["score"]["value"] == -found["our random"][0]
    assert found["generalist"][0] < found["greedy"][0] / 2


def test_a_language_model_is_asked_each_puzzle_once(tmp_path):
    rows, asked = {one["prompt"]: one for one in evaluation.task_puzzles(TASK, True, 3)}, []

    async def worst(prompt):
        asked.append(prompt)
        return f"[{rows[prompt]['moves'][np.argmax(rows[prompt]['costs'])]}]"

    agent, options = agents.TextAgent("spellbook_open", worst, name="worst"), {"out": tmp_path}
    first, again = (
        evaluation.benchmark(TASK, agent, validation=True, games=3, **options) for _ in range(2)
    )
    assert (sorted(asked), again.reused, again.methods) == (sorted(rows), 5, first.methods)
    (row,) = first.methods
    assert figures(row) == pytest.approx([np.mean([max(one["costs"]) for one in rows.values()]), 0])
    assert (row["standard"], row["answers"]["choices"]) == (False, 15)
    assert "the same 3 puzzles on each board" in (tmp_path / "report.html").read_text()


def test_whoever_learned_on_one_of_its_boards_is_marked():
    measure = measure_of(set_up(TASK, None, False, False, {}))
    board = measure.setup.boards["test_3"].board
    assert measure.held_out(Provenance().on_boards(board)) == ["test_3"]
    assert measure.held_out(Provenance(met=frozenset({"spellbook_boards-v1/test_2"}))) == ["test_2"]
    assert measure.held_out(Provenance().on_boards(measure.setup.game, "varied")) == []


def test_what_the_task_cannot_do_is_refused():
    with pytest.raises(envs.InputError, match="has 50 puzzles on each board"):
        evaluation.benchmark(TASK, "greedy", games=51)
    with pytest.raises(envs.InputError, match="no task of puzzles"):
        evaluation.task_puzzles("spellbook_boards-v1")
