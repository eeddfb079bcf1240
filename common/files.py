"""Paths, stored formats, and writing so that neither a kill nor a full disk loses anything."""

import contextlib
import errno
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import platformdirs

from .. import __version__
from .errors import InputError, brief

PathLike = str | os.PathLike[str]

MADE_WITH = f"Made with spellrace {__version__}."
UNUSED_DAYS = 30  # after which an entry leaves the cache
SCRATCH = ".*.????????.partial*"  # what is half written, and its lock
_DAY_SECONDS = 86_400
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)
_READER_WAITS = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds


def user_path(path: PathLike) -> Path:
    """`path` with `~` filled in, if the system could have a file of that name."""
    try:
        expanded = Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises on `~nobody`)
        if b"\0" not in os.fsencode(expanded):
            expanded.exists()  # raises if the name is too long
            return expanded
    except (OSError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is no path"
        raise InputError(f"{brief(path)} cannot be used: {cause}") from None
    raise InputError(f"{brief(path)} cannot be used: it holds a null character")


def with_version(record: Mapping[str, Any]) -> dict[str, Any]:
    """With the release that made it: this one, unless it names another. Never for an identity."""
    return {**record, "spellrace_version": record.get("spellrace_version", __version__)}


def check_format(
    contents: Mapping[str, Any], name: str, version: int | tuple[int, ...], path: PathLike
) -> None:
    """Raise unless `contents` declares the stored format `name` at a version that we read."""
    known = version if isinstance(version, tuple) else (version,)
    if contents.get("format") != name:
        raise InputError(f"{path}: not a {name} file (its 'format' should be {name!r})")
    if contents.get("version") not in (*known, *map(str, known)):
        raise InputError(
            f"{path}: {name} version {brief(contents.get('version'))} is unknown; this release "
            f"reads version {' or '.join(map(str, known))}. A newer spellrace may have written it"
        )


@contextlib.contextmanager
def writing_to(path: PathLike) -> Iterator[None]:
    """Make an error in writing name `path`, as that of a full disk does not."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, cause, os.fspath(path)) from None


@contextlib.contextmanager
def replacing(path: PathLike, sweep: bool = True) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` only once it is whole."""
    target = user_path(path)
    with writing_to(target), scratch_beside(target, sweep) as scratch:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _move(scratch, target)


@contextlib.contextmanager
def scratch_beside(target: Path, sweep: bool = True) -> Iterator[Path]:
    """A hidden path for a file or a folder, which is gone afterwards.

    A lock marks it as in use, so that a later writer can sweep away what a killed one left.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    if sweep:
        sweep_scratch(target.parent.glob(SCRATCH))
    scratch = target.parent / f".{target.name[:50]}.{secrets.token_hex(4)}.partial"
    with _owning(scratch):
        yield scratch


def sweep_scratch(paths: Iterable[Path]) -> None:
    for path in list(paths):
        with contextlib.suppress(OSError, InputError):  # the second if it is in use
            # A lock with nothing beside it may be of a writer that is just about to take it.
            stale_lock = (
                path.suffix == ".lock" and path.stat().st_mtime < time.time() - _DAY_SECONDS
            )
            if path.suffix == ".partial" or stale_lock:
                with _owning(path.with_suffix("") if stale_lock else path):
                    pass


@contextlib.contextmanager
def locked(what: Path, lock_file: Path, wait_seconds: float = 0) -> Iterator[None]:
    """Keep other processes away from `what`, or raise an `InputError` if one has it.

    On a disk with no `flock`, a marker file is the lock. A killed process leaves it behind, and
    only its own host can tell that it is dead.
    """
    from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

    lock: BaseFileLock = FileLock(lock_file, fallback_to_soft=False)
    cure = ""
    with writing_to(what):
        try:
            try:
                lock.acquire(wait_seconds)
            except OSError as error:
                if error.errno not in _NO_FLOCK:
                    raise
                lock = SoftFileLock(f"{lock_file}.held")
                cure = (
                    f", or was when that was stopped. If none is running, remove {lock.lock_file}"
                )
                lock.acquire(wait_seconds)
        except Timeout:
            raise InputError(f"{what} is in use by another process{cure}") from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    lock_file = Path(f"{scratch}.lock")
    with contextlib.ExitStack() as afterwards, locked(scratch, lock_file):
        afterwards.callback(_remove, lock_file)  # Windows cannot while it is held
        try:
            yield
        finally:
            _remove(scratch)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.unlink()


def _move(scratch: Path, target: Path) -> None:
    for wait in _READER_WAITS:
        try:
            scratch.replace(target)
            return
        except PermissionError:  # Windows refuses while any process is reading the target
            time.sleep(wait)
    scratch.replace(target)


def check_writable(path: PathLike) -> None:
    """Raise now if `path` could not be written later, when that would lose the work."""
    target = user_path(path)
    nearest = next(folder for folder in target.absolute().parents if folder.exists())
    if target.is_dir():
        raise InputError(f"{target} is a folder, not a file")
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{target} cannot be written: {nearest} is no folder open to writing")


def check_free(path: Path, overwrite: bool) -> None:
    check_writable(path)
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another --out, or pass --overwrite")


def write_bytes(path: PathLike, contents: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(contents)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: PathLike, contents: Any) -> None:
    write_text(path, json.dumps(contents, indent=2, allow_nan=False) + "\n")


def cache_folder() -> Path:
    """Where compiled code and solutions are kept. It is always safe to delete."""
    return Path(os.environ.get("SPELLRACE_CACHE") or platformdirs.user_cache_dir("spellrace"))


def note_use(entry: Path) -> None:
    """Keep an entry of the cache from being pruned."""
    with contextlib.suppress(OSError):
        os.utime(entry)


def prune(entries: Iterable[Path], keep: int | None = None) -> None:
    """Delete the entries of the cache that are long unused, and all but the `keep` last used."""
    used = {}
    for entry in entries:
        with contextlib.suppress(OSError):  # another process may be pruning too
            used[entry] = entry.stat().st_mtime
    too_old = time.time() - UNUSED_DAYS * _DAY_SECONDS
    for place, entry in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if used[entry] < too_old or (keep is not None and place >= keep):
            with contextlib.suppress(OSError):
                entry.unlink()
