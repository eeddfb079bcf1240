"""The disk cache and the interpreter, each in processes of their own."""

import os
import pty
import shutil
import subprocess
import sys

import pytest
from support import ROOT, UNOPTIMISED, python

PLAY = """
import hashlib, sys
from spellrace import envs
digest = hashlib.sha256()
for name in sys.argv[1:]:
    batch = envs.batch_env(name, 3, players=3)
    step = batch.reset()
    for _ in range(70):
        step = batch.step(batch.random_actions())
        digest.update(step.observations[step.acting].round(4).tobytes() + step.masks.tobytes())
        digest.update(step.rewards.tobytes())
print(digest.hexdigest())
"""
COUNT_COMPILES = f"""
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    exec({PLAY!r})
print(len(compiles.buffer))
"""
SPIRITS = """
from spellrace import envs
state = envs.load("wizard_race").new_state()
state.apply(0), state.apply(3)
print(envs.__file__, state.view()["positions"][0])
"""


@pytest.mark.slow
def test_processes_that_start_together_on_a_cold_cache_leave_it_right_for_the_next(tmp_path):
    cache = {"SPELLRACE_CACHE": str(tmp_path)}
    names = ["alfea", "spellbook", "alfea"]
    together = [
        subprocess.Popen(
            [sys.executable, "-c", PLAY, name], env=os.environ | cache, stdout=subprocess.PIPE
        )
        for name in names
    ]
    first, _, again = (process.communicate()[0] for process in together)
    assert [process.returncode for process in together] == [0, 0, 0]
    assert first == again
    digest, compiles = python(COUNT_COMPILES, "alfea", "spellbook", **cache).split()
    assert compiles == "0"
    assert digest == python(PLAY, "alfea", "spellbook", NUMBA_DISABLE_JIT="1").strip()


@pytest.mark.slow
def test_a_processor_with_no_special_instructions_plays_the_same_games():
    plain = python(PLAY, "alfea", "spellbook", NUMBA_CPU_NAME="generic")
    assert plain == python(PLAY, "alfea", "spellbook")


def test_an_edit_to_a_callee_in_another_file_is_noticed_and_damage_is_repaired(tmp_path):
    package = tmp_path / "spellrace"
    for layer in ("common", "envs"):
        shutil.copytree(ROOT / layer, package / layer, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "__init__.py", package)
    env = {"PYTHONPATH": str(tmp_path), "SPELLRACE_CACHE": str(tmp_path / "cache")} | UNOPTIMISED
    assert python(SPIRITS, **env).split() == [str(package / "envs/__init__.py"), "7"]
    table = package / "envs/wizard_race/effects.py"
    table.write_text(table.read_text().replace('Spirits", Effect(+3)', 'Spirits", Effect(+10)'))
    assert python(SPIRITS, **env).split()[1] == "14"
    for entry in (tmp_path / "cache").rglob("*_start*.nb?"):
        entry.write_bytes(b"damaged")
    assert python(SPIRITS, **env).split()[1] == "14"


def test_with_no_writable_cache_it_still_plays_and_writes_nothing_beside_the_code(tmp_path):
    (tmp_path / "file").touch()
    env = {"SPELLRACE_CACHE": str(tmp_path / "file/cache")} | UNOPTIMISED
    assert python(SPIRITS, **env).split()[1] == "7"
    assert not list((ROOT / "envs").rglob("*.nbi"))


def test_compiling_is_announced_once_on_a_terminal_and_only_for_the_game_in_use(tmp_path):
    def announcements():
        screen, terminal = pty.openpty()
        env = os.environ | {"SPELLRACE_CACHE": str(tmp_path)} | UNOPTIMISED
        subprocess.run(
            [sys.executable, "-c", SPIRITS], env=env, stdout=terminal, stderr=terminal, check=True
        )
        return os.read(screen, 10_000).count(b"compiling")

    assert [announcements(), announcements()] == [1, 0]
    assert len(list(tmp_path.rglob("state._apply*.nbc"))) == 1
