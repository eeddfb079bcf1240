"""Machine code from the disk is used only if it is whole, and made from today's code."""

import contextlib
import os
import runpy
import shutil
import time

import pytest
from support import ROOT, python

OUTSIDE_GAME = """
import numpy as np
from spellrace.envs import Game
from spellrace.envs.engine import rulebook
from spellrace.envs.jit.compiler import record_type
from spellrace.common.settings import Settings
import house

STATE = record_type(stream=np.uint64, seat=np.uint8, truncated=np.bool_, coin=np.uint8)

class CoinSettings(Settings):
    players: int = 2

class Coin(Game):
    name, settings_type, state_type, num_outcomes = "coin", CoinSettings, STATE, 2
    board_type, view = record_type(players=np.int32), None

def rule(declared):
    return rulebook.implements(declared, STATE)

rule(rulebook.start)(lambda state, board: None)
rule(rulebook.kind)(lambda state: rulebook.TERMINAL)
rule(rulebook.legal_actions)(lambda state, board, seat: 0)
rule(rulebook.ticket_count)(lambda state, board: 0)
rule(rulebook.outcome_of)(lambda state, board, ticket: 0)
rule(rulebook.sole_witness)(lambda state, board: -1)
rule(rulebook.final_return)(lambda state, board, seat: house.PRIZE)
game = Coin({})
game.board = game._make_board(players=2)
print(game.new_state().returns()[0])
"""
KERNELS = """
from spellrace.envs.jit.compiler import kernel

@kernel
def scaled(number):
    return number * FACTOR

print(scaled(3), scaled(0.5), sum(scaled.stats.cache_misses.values()))
"""
RULE_FROM_A_PATH = """
import importlib.util, pathlib, sys
from spellrace.envs.jit.compiler import kernel

path = pathlib.Path(__file__).with_name("elsewhere.py")
spec = importlib.util.spec_from_file_location("loaded_by_path", path)
module = importlib.util.module_from_spec(spec)
if sys.argv[1] == "listed":
    sys.modules[spec.name] = module
spec.loader.exec_module(module)
doubled = module.doubled
print(kernel(lambda number: doubled(number))(3))
"""
SOLVE = """
from spellrace import agents
events = [{"tile": 4, "event": "spirits"}]
print(agents.solve("wizard_race", tiles=12, events=events).first_player_wins)
"""


@pytest.fixture
def run(tmp_path):
    """Run a script from a file, with a cache of its own."""

    def run(code, *arguments):
        if not (script := tmp_path / "script.py").exists():
            script.write_text(code)
        runner = "import runpy, sys; runpy.run_path(sys.argv.pop(1))"
        env = {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}
        env |= {"SPELLRACE_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return python(runner, script, *arguments, **env).split()

    return run


@pytest.fixture
def run_kernels(tmp_path, monkeypatch, capsys):
    """Each run makes a new kernel, which knows nothing but what is on the disk."""
    monkeypatch.setenv("SPELLRACE_CACHE", str(tmp_path / "cache"))
    (script := tmp_path / "script.py").write_text(KERNELS)

    def run(factor):
        runpy.run_path(str(script), {"FACTOR": factor})
        return capsys.readouterr().out.split()

    return run


def test_an_edit_to_a_game_outside_the_package_is_noticed(tmp_path, run):
    for prize in (1.0, 2.0):
        (tmp_path / "house.py").write_text(f"PRIZE = {prize}")
        assert run(OUTSIDE_GAME) == [str(prize)]


@pytest.mark.parametrize("first", ["listed", "unlisted"])
def test_rules_in_a_module_that_cannot_be_imported_run_twice(tmp_path, run, first):
    (tmp_path / "elsewhere.py").write_text(
        "from spellrace.envs.jit.compiler import rule\ndoubled = rule(lambda number: 2 * number)"
    )
    assert run(RULE_FROM_A_PATH, first) == run(RULE_FROM_A_PATH, "unlisted") == ["6"]


def test_an_edited_rule_is_solved_again(tmp_path, run):
    ignored = shutil.ignore_patterns("__pycache__", ".*")
    for layer in ("common", "envs", "agents"):
        shutil.copytree(ROOT / layer, tmp_path / "spellrace" / layer, ignore=ignored)
    shutil.copy(ROOT / "__init__.py", tmp_path / "spellrace")
    with contextlib.suppress(OSError):  # a warm cache only saves time, and others are writing to it
        shutil.copytree(os.environ["SPELLRACE_CACHE"], tmp_path / "cache", ignore=ignored)
    before = run(SOLVE)
    table = tmp_path / "spellrace/envs/wizard_race/effects.py"
    table.write_text(table.read_text().replace('Spirits", Effect(+3)', 'Spirits", Effect(+7)'))
    assert run(SOLVE) != before


def machine_code_in(data):
    return data.index(b"\x7fELF") + 64 if b"\x7fELF" in data else len(data) // 4


def zeroed(first, second):
    data = bytearray(first.read_bytes())
    data[machine_code_in(data) : machine_code_in(data) + 512] = bytes(512)
    first.write_bytes(data)


def flipped(first, second):
    data = bytearray(first.read_bytes())
    data[machine_code_in(data) + 16] ^= 1
    first.write_bytes(data)


def swapped(first, second):
    shutil.copy(second, first)


@pytest.mark.parametrize("spoil", [zeroed, flipped, swapped])
def test_a_damaged_entry_is_rebuilt(tmp_path, run_kernels, spoil):
    assert run_kernels(2) == ["6", "1.0", "2"]
    spoil(*tmp_path.rglob("*scaled*.nbc"))
    assert run_kernels(2) == ["6", "1.0", "1"]


def test_old_entries_are_pruned_and_recent_ones_are_not(tmp_path, run_kernels):
    forgotten = tmp_path / "cache/kernels/0123456789abcdef/envs_1/state._apply-1.py311.1.nbc"
    forgotten.parent.mkdir(parents=True)
    forgotten.touch()
    os.utime(forgotten, (time.time() - 40 * 86_400,) * 2)
    for factor in range(1, 5):
        assert run_kernels(factor)[0] == str(3 * factor)
    assert len(list((tmp_path / "cache/kernels").iterdir())) == 2 * 3
    assert run_kernels(2) == ["6", "1.0", "0"]
