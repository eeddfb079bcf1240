"""Work goes on, and stays apart, on a disk that has no `flock`."""

import errno
import os
import re
import socket
from pathlib import Path
from unittest import mock

import pytest
from spellrace import envs, evaluation
from spellrace.common import folders
from spellrace.common.files import replacing, write_text
from spellrace.evaluation.tournaments.store import FOLDER

fcntl = pytest.importorskip("fcntl")


@pytest.fixture(autouse=True, params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def no_flock(request, monkeypatch):
    error = OSError(request.param, os.strerror(request.param))
    monkeypatch.setattr(fcntl, "flock", mock.Mock(side_effect=error))
    monkeypatch.setattr(folders, "_LOCK_WAIT_SECONDS", 0)


def test_a_job_that_was_killed_on_another_host_resumes_once_the_named_file_is_removed(tmp_path):
    with FOLDER.claimed(tmp_path):
        held = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for file, data in held.items():  # as a kill leaves them
        file.write_bytes(data.replace(socket.gethostname().encode(), b"another-host"))
    with pytest.raises(envs.InputError, match="in use by another process") as refusal:
        evaluation.tournament("alfea_mini", "greedy", 2, out=tmp_path)
    Path(re.search("remove (.*)", str(refusal.value))[1]).unlink()
    with FOLDER.claimed(tmp_path) as stored:
        assert stored is None


def test_a_writer_spares_a_live_one_and_leaves_no_lock_behind(tmp_path):
    with replacing(tmp_path / "a.txt") as live:
        live.write_text("first")
        write_text(tmp_path / "b.txt", "second")
    written = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert written == {"a.txt": "first", "b.txt": "second"}
