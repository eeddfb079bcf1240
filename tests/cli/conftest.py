import io
import json

import pytest
from spellrace.cli.main import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def spellrace(capsys, monkeypatch):
    """Run a command in a pipe. Returns what it printed, or with `fails` its error."""

    def run(*arguments, typed="", fails=False):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert leaving.value.code == (1 if fails else 0), printed.err
        if fails:
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run
