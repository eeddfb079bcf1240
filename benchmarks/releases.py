"""The releases that today's code is timed beside, taken from the repository's history."""

import atexit
import functools
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

COMMIT, LAST_RELEASE = "c1fdbc9", "5866481"
DROPPED_DEPENDENCIES = ["zlib-ng==1.1.0"]  # a release imports these, and today's code does not


@functools.cache
def environment(commit: str = COMMIT) -> dict[str, str]:
    """The variables under which `import spellrace` finds it, with a cache of its own."""
    archive = subprocess.run(
        ["git", "archive", "--prefix=spellrace/", commit],
        cwd=Path(__file__).parents[1],
        capture_output=True,
    )
    if archive.returncode:
        raise SystemExit(
            f"this section needs a clone that holds {commit}: {archive.stderr.decode()}"
        )
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
    subprocess.run([*install, *DROPPED_DEPENDENCIES], check=True)
    return {"PYTHONPATH": folder, "SPELLRACE_CACHE": f"{folder}/cache"}
