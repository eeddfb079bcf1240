"""Every public name explains itself, with an example that runs."""

import doctest
import functools
import inspect
import re
import runpy
from unittest import mock

import griffe2md
import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.envs.engine.registry import CATALOGUE
from spellrace.envs.traits.registration import REGISTERED
from support import ROOT

PACKAGES = {"envs": envs, "agents": agents, "evaluation": evaluation, "training": training}
every_name = pytest.mark.parametrize(
    "value",
    [
        pytest.param(getattr(package, name), id=f"{label}.{name}")
        for label, package in PACKAGES.items()
        for name in package.__all__
    ],
)


@every_name
def test_its_example_runs(value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"np": np, "__name__": "example", **PACKAGES}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(value), names, "", None, 0)
    with mock.patch.dict(CATALOGUE), mock.patch.dict(REGISTERED):
        failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert (failed, tried > 0) == (0, True)


@every_name
def test_its_arguments_and_methods_are_explained(value):
    explained = set(re.findall(r"^    \**(\w+)(?: \(\w+\))?:", inspect.getdoc(value), re.MULTILINE))
    if inspect.isfunction(value) or inspect.isfunction(vars(value).get("__init__")):
        taken = inspect.signature(value).parameters.keys() - {"args", "kwargs"}
        assert taken <= explained
    ours = [base for base in getattr(value, "__mro__", ()) if "spellrace" in base.__module__]
    members = {name: one for base in reversed(ours) for name, one in vars(base).items()}
    assert not [
        name
        for name, one in members.items()
        if name[0] != "_"
        and isinstance(one, property | classmethod | staticmethod | type(lambda: 0))
        and not inspect.getdoc(getattr(value, name))
    ]


def test_the_reference_is_up_to_date(monkeypatch):
    # It would compile its templates again for each name.
    templates = functools.cache(griffe2md.prepare_env)
    monkeypatch.setattr(inspect.getmodule(griffe2md.prepare_env), "prepare_env", templates)
    pages = runpy.run_path(ROOT / "docs/reference.py")["pages"]()
    kept = {page.name: page.read_text() for page in (ROOT / "docs/reference").iterdir()}
    assert kept == pages, "run `make docs`"
