"""Several runs that learn side by side, as a generator of partners trains them."""

import pytest
from spellrace import envs, training
from spellrace.training.algorithms.lookahead import Lookahead
from spellrace.training.runs.own_code import OwnCode
from spellrace.training.runs.plan import make_plan
from spellrace.training.runs.session import opened, train_together
from support import TINY, tiny_run, weights_of

KINDS = {"ppo": {"seed": 1}, "ahead": {"algorithm": "lookahead"}}


def test_each_ends_as_it_would_alone_and_resumes(tmp_path):
    game = envs.load("alfea_mini")
    plans = [
        make_plan(game, tmp_path / name, (), OwnCode(), None, True, TINY | own | {"steps": 768})
        for name, own in KINDS.items()
    ]
    with opened(plans) as sessions:
        train_together(sessions)
    for name, own in KINDS.items():
        alone = tiny_run(game, tmp_path / f"{name} alone", **own)
        assert weights_of(training.train(game, tmp_path / name, resume=True)) == weights_of(alone)


def test_a_slip_in_an_algorithm_leaves_the_folder_free(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Lookahead, "update", lambda *arguments: 1 / 0)
        tiny_run("alfea_mini", tmp_path, algorithm="lookahead")
    assert len(tiny_run("alfea_mini", tmp_path, algorithm="lookahead").history) == 2
