"""The release that today's code is timed beside, taken from the repository's history."""

import atexit
import functools
import io
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

COMMIT = "30e369c"


@functools.cache
def environment() -> dict[str, str]:
    """The variables under which `import spellrace` finds it, with a cache of its own."""
    archive = subprocess.run(
        ["git", "archive", "--prefix=spellrace/", COMMIT],
        cwd=Path(__file__).parents[1],
        capture_output=True,
    )
    if archive.returncode:
        raise SystemExit(
            f"this section needs a clone that holds {COMMIT}: {archive.stderr.decode()}"
        )
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return {"PYTHONPATH": folder, "SPELLRACE_CACHE": f"{folder}/cache"}
