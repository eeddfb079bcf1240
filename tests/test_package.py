import itertools
import runpy
import tomllib
from collections import Counter
from graphlib import TopologicalSorter

import grimp
import pytest
from packaging.requirements import Requirement
from support import ROOT, python, slow

HEAVY = {"torch", "pygame", "matplotlib", "ray", "pyspiel", "stable_baselines3"}
LAYERS = ("common", "envs", "agents", "evaluation", "training", "web", "cli")


def loaded_by(code):
    return set(python(f"import sys\n{code}\nprint(*sys.modules)").splitlines()[-1].split())


def test_every_folder_of_code_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        file.parent.relative_to(ROOT) for layer in LAYERS for file in (ROOT / layer).rglob("*.py")
    }
    assert set(listed) == {
        "spellrace",
        *(".".join(("spellrace", *folder.parts)) for folder in folders),
    }
    assert {file.name for file in ROOT.glob("*.py")} == {"__init__.py", "__main__.py"}


def test_no_dependency_is_declared_over_versions_that_are_known_not_to_work():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = itertools.chain(project["dependencies"], *project["optional-dependencies"].values())
    ranges = {one.name: one.specifier for one in map(Requirement, declared)}
    broken = {"pygame-ce": "2.5.0", "torch": "2.8.0", "tensorboard": "2.17.0", "ray": "2.99"}
    broken |= {"onnxscript": "0.7.0"}
    assert not [name for name, version in broken.items() if version in ranges[name]]


def test_no_folder_is_a_heap_and_no_imports_run_in_a_circle():
    sizes = Counter(file.parent for layer in LAYERS for file in (ROOT / layer).rglob("[!_]*.py"))
    assert max(sizes.values()) <= 15
    graph = grimp.build_graph("spellrace", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)  # else it raises


def test_each_champion_is_under_two_megabytes():
    sizes = [
        file.stat().st_size for file in (ROOT / "agents/networks/champions").glob("*.safetensors")
    ]
    assert len(sizes) == 11
    assert max(sizes) < 2e6


def test_help_imports_no_heavy_library():
    code = "from spellrace.cli.main import app\napp(['--help'], standalone_mode=False)"
    assert not loaded_by(code) & (HEAVY | {"numpy", "numba", "pydantic", "gymnasium"})


def test_playing_a_network_needs_neither_torch_nor_drawing():
    code = "from spellrace import evaluation, training\nevaluation.match('alfea', 'champion', 5)"
    assert not loaded_by(code) & HEAVY


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("own_agent", "mine: a team of four wins"),
        slow("maskable_ppo", "trained with greedy"),
        ("expectimax", "stay: expected on 10.17"),
        ("one_step_lookahead", "OneStepAhead"),
        slow("cfr", "iteration 10: NashConv 0.01"),
    ],
)
def test_the_light_examples_run(script, printed, capsys):
    runpy.run_path(str(ROOT / f"examples/{script}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out
