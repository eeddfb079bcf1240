"""Sending the user's own modules along with a job, to machines that have never seen them."""

import atexit
import hashlib
import importlib
import shutil
import site
import sys
import sysconfig
import tempfile
from pathlib import Path

from .. import limits
from ..errors import InputError

Sources = dict[str, bytes]  # by their paths below a folder of `sys.path`

_PACKAGE = __name__.partition(".")[0]
_unpacked: dict[str, Path] = {}  # on a worker: the folder of the last sources, by their digest


def users_sources() -> Sources:
    """Every imported module that is neither installed, nor Python's, nor ours."""
    homes = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    homes += [*site.getsitepackages(), site.getusersitepackages()]
    sources = {}
    for name, module in list(sys.modules.items()):
        file = Path(str(getattr(module, "__dict__", {}).get("__file__")))
        own = name.partition(".")[0] not in (_PACKAGE, "__main__", "__mp_main__")
        if (
            own
            and file.suffix == ".py"
            and not any(map(file.is_relative_to, homes))
            and file.is_file()
        ):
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
    digest = hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()
    if digest in _unpacked:
        return
    while _unpacked:  # a worker outlives a job, and the code may have been edited since
        _forget(_unpacked.popitem()[1])
    _unpacked[digest] = folder = Path(tempfile.mkdtemp(prefix="spellrace-code-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for path, text in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text)
    sys.path.append(str(folder))
    importlib.invalidate_caches()


def _forget(folder: Path) -> None:
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
    sys.path.remove(str(folder))
    shutil.rmtree(folder, ignore_errors=True)
