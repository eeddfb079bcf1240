"""Install the lowest version that pyproject.toml allows of each dependency, and use them briefly.

They go into a folder in front of the environment's own. Torch's builds are huge, so the
environment's own must be the lowest.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[2]
NEEDING_TORCH = ("stable-baselines3", "sb3-contrib")
USE = """
from importlib import metadata
import sys
from packaging.version import Version
import own_models
from pettingzoo.test import api_test
from spellrace import envs, evaluation, training
from spellrace.cli.main import app

for name, version in (pin.split("==") for pin in sys.argv[1:]):
    assert Version(Version(metadata.version(name)).public) == Version(version), name
api_test(envs.aec_env("alfea", observation="flat", render_mode="human"), 20)
training.train("alfea", "run", steps=1, streams=48, memory=4, evaluation_games=8)
training.export(own_models.LstmAndGru(envs.load("alfea")), "recurrent.onnx", "alfea")
for command in ("tournament alfea run --out a --workers 2", "benchmark alfea_team-v1 run --out b"):
    app([*command.split(), "--games", "64"], standalone_mode=False)
assert evaluation.stored_replay("a", 0)._repr_html_()
"""


def lowest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = map(Requirement, project["dependencies"] + project["optional-dependencies"]["train"])
    return [
        f"{one.name}=={bound.version}"
        for one in declared
        for bound in one.specifier
        if bound.operator == ">="
    ]


def install(folder, pins):
    stamp = folder / "installed.txt"
    if stamp.exists() and stamp.read_text().split() == pins:
        return
    shutil.rmtree(folder, ignore_errors=True)  # pip would leave the metadata of other versions
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-compile"]
    alone = [pin for pin in pins if pin.startswith(NEEDING_TORCH)]
    others = [pin for pin in pins if not pin.startswith(("torch=", *NEEDING_TORCH))]
    for some in (others, ["--no-deps", *alone]):
        subprocess.run([*pip, "--no-warn-conflicts", "--target", folder, *some], check=True)
    stamp.write_text("\n".join(pins))


if __name__ == "__main__":
    folder, pins = Path(sys.argv[1]).absolute(), lowest()
    install(folder, pins)
    paths = os.pathsep.join(map(str, (folder, ROOT / "tests")))
    env = os.environ | {"PYTHONPATH": paths, "SDL_VIDEODRIVER": "dummy"}
    env["SPELLRACE_CACHE"] = str(folder / "cache")
    env["NUMBA_OPT"] = "0"  # it compiles everything anew, to play for a moment
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # a newer package may name one that its older lacks
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [sys.executable, "-W", "ignore", "-c", USE, *pins], cwd=scratch, env=env, check=True
        )
    tests = [sys.executable, "-m", "pytest", "-q", "tests/agents/test_gymnasium.py"]
    sys.exit(subprocess.run(tests, cwd=ROOT, env=env, check=False).returncode)
