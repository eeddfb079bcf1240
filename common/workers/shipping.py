"""Sending the user's own modules along with a job, to machines that have never seen them.

They go as source. Cloudpickle fails on a module that holds a lock or imports its own package, and
Ray takes `py_modules` only at the start of a session, which may be the user's.
"""

import contextlib
import site
import sys
import sysconfig
import tempfile
from pathlib import Path

from .. import limits
from ..errors import InputError

Sources = dict[str, bytes]  # by their paths below a folder of `sys.path`

_NEVER_SENT = (__name__.partition(".")[0], "__main__", "__mp_main__")
_unpacked: Sources = {}  # on a worker
_removal = contextlib.ExitStack()  # of those


def users_sources() -> Sources:
    """Every imported module that is neither installed, nor Python's, nor ours."""
    homes = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    homes += [*site.getsitepackages(), site.getusersitepackages()]
    sources = {}
    for name, file in _imported_files().items():
        own = name.partition(".")[0] not in _NEVER_SENT and not any(map(file.is_relative_to, homes))
        if own and file.suffix == ".py" and file.is_file():
            ending = "/__init__.py" if file.name == "__init__.py" else ".py"
            sources[name.replace(".", "/") + ending] = file.read_bytes()
    if (size := sum(map(len, sources.values()))) > limits.SHIPPED_BYTES.most:
        raise InputError(
            f"your imported modules take {size:,} bytes, and the limit for sending them to a "
            f"cluster is {limits.SHIPPED_BYTES.most:,}. Install them as a package"
        )
    return sources


def unpack(sources: Sources) -> None:
    """Make them importable here. A module that this machine has of its own comes first."""
    if sources == _unpacked:
        return
    _removal.close()  # a worker outlives a job, and the code may have been edited since
    folder = _removal.enter_context(tempfile.TemporaryDirectory(prefix="spellrace-code-"))
    sys.path.append(folder)
    _removal.callback(_forget, folder)
    for path, text in sources.items():
        (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text)
    _unpacked.update(sources)


def _forget(folder: str) -> None:
    for name, file in _imported_files().items():
        if file.is_relative_to(folder):
            del sys.modules[name]
    sys.path.remove(folder)
    _unpacked.clear()


def _imported_files() -> dict[str, Path]:
    members = {name: getattr(module, "__dict__", {}) for name, module in sys.modules.copy().items()}
    return {name: Path(str(one.get("__file__"))) for name, one in members.items()}
