"""Drawing puzzles, and rewarding replies to them."""

import json
from typing import ClassVar

import card_games  # noqa: F401  (these register their games)
import numpy as np
import pyarrow.parquet as pq
import pytest
import small_games  # noqa: F401
from spellrace import agents, envs, evaluation
from spellrace.cli.main import main
from spellrace.envs.boards import held_out_boards
from spellrace.evaluation.exact import puzzles as drawing
from support import forgetting_games, slow

SMALL = envs.load("spellbook_open", tiles=13, events="scaled", hand_limit=1)
HELD_OUT = held_out_boards(SMALL, SMALL.registration.tasks["spellbook_boards-v1"])
PUZZLE = {"moves": [["advance", "stay"]], "costs": [[0.25, 0.0]]}


@pytest.fixture(scope="module")
def rows():
    return evaluation.puzzles(SMALL, 150)


def columns_of(rows):
    return {key: [row[key] for row in rows] for key in rows[0]}


def assert_as_the_solver_says(rows):
    for settings in {row["settings"] for row in rows}:
        own = [row for row in rows if row["settings"] == settings]
        board = envs.load(own[0]["game"], **json.loads(settings))
        solution, agent = agents.solve(board), agents.TextAgent(board, str)
        for row in own:
            mask = np.isin(board.action_names, row["moves"])
            (values,) = solution.action_values(np.float32([row["observation"]]), mask[None])
            worths = [values[board.action_names.index(move)] for move in row["moves"]]
            assert row["costs"] == pytest.approx([max(worths) - one for one in worths], abs=1e-8)
            assert row["prompt"] == agent.prompt(row["observation"], mask)
            assert row["mask"] == mask.tolist()


def test_costs_are_the_solvers_and_the_choice_matters(rows):
    assert_as_the_solver_says(rows)
    assert len({row["prompt"] for row in rows}) == 150
    assert min(max(row["costs"]) for row in rows) >= 0.01
    assert min(max(row["costs"]) for row in evaluation.puzzles(SMALL, 20, least_cost=0.1)) >= 0.1
    assert evaluation.puzzles(SMALL, 150) == rows != evaluation.puzzles(SMALL, 150, seed=1)


def test_listed_boards_share_the_puzzles_and_a_repeated_one_gives_no_duplicates():
    boards = [{}, {"max_turns": 900}, {"duel_steps": 1}]
    found = evaluation.puzzles("wizard_race", 100, boards=boards)
    assert len({row["prompt"] for row in found}) == 100
    assert sorted(np.unique(columns_of(found)["settings"], return_counts=True)[1]) == [33, 33, 34]


def test_a_generator_passes_over_boards_that_are_held_out_or_too_large(monkeypatch):
    game, usable = envs.load("spellbook_open"), SMALL.settings.plain()
    agents.solve(cached := envs.load(SMALL, tiles=16, events="scaled"))
    offers = [HELD_OUT["test_4"].board.settings.plain(), {}, cached.settings.plain(), usable]
    offers = iter([*offers, usable | {"duel_steps": 1}])
    monkeypatch.setitem(game.registration.generators, "varied", lambda *_: next(offers))
    found = evaluation.puzzles(game, 120, boards="varied", per_board=100, memory_limit_gb=0.002)
    drawn = [json.loads(row["settings"]) for row in found]
    assert (drawn.count(usable), drawn.count(usable | {"duel_steps": 1})) == (100, 20)


def test_the_races_own_generator_gives_puzzles_of_many_boards():
    found = evaluation.puzzles("wizard_race", 20, boards="varied")
    assert len({row["settings"] for row in found}) >= 10
    assert_as_the_solver_says(found[:3])


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (HELD_OUT["test_4"].board, {}, "held out as spellbook_boards-v1/test_4"),
        (SMALL, {"boards": [{}, HELD_OUT["validation_3"].board]}, "held out"),
        (HELD_OUT["test_4"].board, {"max_turns": 900}, "held out"),
        ("wizard_race", {"count": 1000}, r"found only 1\d\d new positions"),
        ("wizard_race", {"count": 10**6 + 1}, "count must be a whole number from 1 to 1,000,000"),
        ("wizard_race", {"least_cost": 0}, "least_cost must be above 0"),
        ("wizard_race", {"per_board": 5}, "is for a generator"),
        ("wizard_race", {"boards": "varied", "per_board": 0}, "per_board must be"),
        ("wizard_race", {"players": 3}, "only two-player games"),
        ("wizard_race", {"boards": "varied", "least_cost": 1}, "2 boards in vain: after 0"),
        ("spellbook", {}, "Use --set open_hands"),
        ("spellbook", {"boards": "varied"}, "in vain: .*hidden hands"),
        ("alfea_mini", {}, "choose at the same time"),
        ("kuhn", {}, "what seat 0 cannot see"),
        slow("whisper", {}, "what seat 1 cannot see"),
    ],
)
def test_what_cannot_be_drawn_is_refused(game, options, words, monkeypatch):
    monkeypatch.setattr(drawing, "_BARREN_BOARDS", 2)
    with pytest.raises(envs.InputError, match=words):
        evaluation.puzzles(game, **{"count": 5} | options)


class Heap(envs.PlainGame):
    """Take one or two of seven. A bent coin may then take one more. The last to take wins 2."""

    action_names, outcome_names = ("one", "two"), ("none", "another")
    state_fields: ClassVar = {"taken": np.int8}
    open_hands, return_range = True, (-2.0, 2.0)

    def observation_fields(self):
        return [envs.Field("taken", 1, "how many are gone", high=9)]

    @staticmethod
    def play(state, board, actions):
        state.taken += 1 + actions[state.seat]
        state.node = envs.Node.CHANCE

    @staticmethod
    def weight(state, board, outcome):
        return 1 if outcome else 3

    @staticmethod
    def resolve(state, board, outcome):
        state.taken += outcome
        state.node = envs.Node.TERMINAL if state.taken >= 7 else envs.Node.TURN
        state.seat = 1 - state.seat

    @staticmethod
    def observe(state, board, seat, row):
        row[0] = state.taken

    @staticmethod
    def final_return(state, board, seat):
        return -2 if seat == state.seat else 2


def test_a_small_game_gets_its_costs_from_its_tree():
    def wins(taken):
        """The mover's chance after each move."""
        after = [1 if taken + more >= 7 else 1 - max(wins(taken + more)) for more in (1, 2, 3)]
        return [0.75 * after[move] + 0.25 * after[move + 1] for move in range(2)]

    wanted = {taken: max(wins(taken)) - np.array(wins(taken)) for taken in range(7)}
    wanted = {taken: pytest.approx(costs) for taken, costs in wanted.items() if max(costs) >= 0.01}
    with forgetting_games():
        envs.register("heap", Heap)
        found = evaluation.puzzles("heap", len(wanted))
    assert len(wanted) > 3
    assert {row["observation"][0]: row["costs"] for row in found} == wanted


def test_each_move_earns_minus_its_cost_and_an_unclear_reply_less_than_any(rows):
    for row in rows:
        illegal = next(name for name in row["action_names"] if name not in row["moves"])
        first = row["moves"][0]
        unclear = ["", None, f"[{illegal}]", f"Not [{first}].", f"<think>[{first}]", row["prompt"]]
        unclear += [f"I play [{illegal}]. [{first}]"]
        replies = [f"So I play [{move}]." for move in row["moves"]] + unclear
        rewards = evaluation.move_reward(replies, **columns_of([row] * len(replies)))
        assert rewards[: len(row["moves"])] == [-cost for cost in row["costs"]]
        assert max(rewards[len(row["moves"]) :]) < -max(row["costs"])


def said(content, role="assistant"):
    return {"role": role, "content": content, "tool_calls": None}


@pytest.mark.parametrize(
    "completion",
    [
        [said("[advance]")],
        said("[advance]"),
        [said("[stay]"), said("[advance]"), said("[stay]", "tool"), said(None, None), None],
        [said([{"type": "reasoning", "text": "<think>"}, {"type": "text", "text": "[advance]"}])],
        np.array([said("[advance]")]),
        np.str_("[advance]"),
    ],
)
def test_a_completion_may_be_a_chat_and_other_keywords_are_ignored(completion):
    more = {"prompts": [[said("?", "user")]], "trainer_state": object(), "action_names": None}
    assert evaluation.move_reward(completions=[completion], **PUZZLE, **more) == [-0.25]


def test_a_remark_that_is_copied_from_the_prompt_is_passed_over():
    reply, prompt = "I play [advance] (to the troll)", "- [advance] (to the troll)\n- [stay]"
    assert evaluation.move_reward([reply], **PUZZLE) == [-0.35]
    for prompts in ([prompt], [[said(prompt, "user"), said("I", "assistant")]]):
        assert evaluation.move_reward([reply], prompts=prompts, **PUZZLE) == [-0.25]


def test_padding_is_ignored_and_a_row_of_another_task_gets_none():
    moves = [np.array(["advance", "stay", ""]), ["stay", "advance", None], None]
    costs = [np.array([0.25, 0, 9], np.float32), [0, 0.5, None], None]
    found = evaluation.move_reward(["?", "[advance]", "4"], moves=moves, costs=costs)
    assert found == [-0.35, -0.5, None]


@pytest.mark.parametrize(
    ("completions", "changes", "words"),
    [
        ("[stay]", {}, "completions must be a list"),
        (["a", "b"], {}, "'moves' has 1 entries for 2 completions"),
        (["a"], {"costs": None}, "'costs' is missing"),
        (["a"], {"costs": [[0.0]]}, "completion 0: its moves .* do not each have a cost"),
        (["a"], {"costs": [[0.0, np.nan]]}, "do not each have a cost"),
        ([[17, 4]], {}, "a chat must list messages"),
    ],
)
def test_damaged_columns_are_refused(completions, changes, words):
    with pytest.raises(envs.InputError, match=words):
        evaluation.move_reward(completions, **PUZZLE | changes)


def command(*arguments):
    with pytest.raises(SystemExit) as leaving:
        main(["puzzles", "wizard_race", "--count=20", "--set=duel_steps=1", *map(str, arguments)])
    return leaving.value.code


READERS = {
    "jsonl": lambda file: [json.loads(line) for line in file.read_text().splitlines()],
    "parquet": lambda file: pq.read_table(file).to_pylist(),
}


@pytest.mark.parametrize("kind", READERS)
def test_the_command_writes_the_same_rows_and_overwrites_nothing(kind, tmp_path, capsys):
    assert command("--out", file := tmp_path / f"new/puzzles.{kind}", "--json") == 0
    assert json.loads(capsys.readouterr().out)["puzzles"] == 20
    for refused in (["--seed=1"], ["--overwrite", "--count=5000"], ["--out", tmp_path / "a.csv"]):
        assert command("--out", file, *refused) == 1
    assert READERS[kind](file) == evaluation.puzzles("wizard_race", 20, duel_steps=1)
    assert command("--out", file, "--overwrite", "--count=3") == 0
    assert [(row["format"], row["version"]) for row in READERS[kind](file)] == [
        ("spellrace-puzzle", 1)
    ] * 3


@pytest.mark.parametrize(("kind", "loader"), [("jsonl", "json"), ("parquet", "parquet")])
def test_rewards_are_the_same_through_datasets(kind, loader, tmp_path):
    datasets = pytest.importorskip("datasets")
    command("--out", file := tmp_path / f"puzzles.{kind}")
    loaded = getattr(datasets.Dataset, f"from_{loader}")(str(file), cache_dir=str(tmp_path))
    mixed = datasets.concatenate_datasets([loaded, datasets.Dataset.from_list([{"prompt": "2+2"}])])
    replies = [f"[{row['moves'][0]}]" for row in READERS[kind](file)]
    wanted = [-row["costs"][0] for row in READERS[kind](file)]
    assert evaluation.move_reward([*replies, "4"], **mixed[:]) == pytest.approx([*wanted, None])
    for form in ("numpy", "pandas"):
        found = evaluation.move_reward(replies, **loaded.with_format(form)[:])
        assert found == pytest.approx(wanted)


@pytest.mark.parametrize("names", [["test_4", "validation_3"], slow(list(HELD_OUT))])
def test_the_fixed_puzzles_have_the_solvers_costs(names):
    sets = [evaluation.task_puzzles("spellbook_puzzles-v1", split) for split in (False, True)]
    chosen = [row for row in sets[0] + sets[1] if row["board"] in names]
    assert len(chosen) == 50 * len(names)
    assert_as_the_solver_says(chosen)
