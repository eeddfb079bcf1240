"""Reading users' files as people save them, and writing ours so that a kill loses nothing."""

import codecs
import contextlib
import json
import os
import re
import secrets
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from .errors import InputError

PathLike = str | os.PathLike[str]

MAX_TOML_BYTES = 256 * 1024
_LOCK_WAIT_SECONDS = 2  # for the workers of a killed process to notice

# `hand size = 3` is no TOML until its key is quoted, but people write it.
_SPACED_KEY = re.compile(r"^[ \t]*([A-Za-z]+(?: +[A-Za-z]+)+)(?=[ \t]*=)", re.MULTILINE)

# UTF-32's marks come first, as one of them begins with one of UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def cache_folder() -> Path:
    """Where compiled code and solutions are kept. It is always safe to delete."""
    return Path(os.environ.get("SPELLRACE_CACHE") or platformdirs.user_cache_dir("spellrace"))


def plain_name(name: str) -> str:
    """`Ill Wind` and `ill-wind` both become `ill_wind`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().lower())


def read_toml(path: PathLike) -> dict[str, Any]:
    """A TOML file's contents, with every key in its plain spelling."""
    text = _read_text(path, MAX_TOML_BYTES)
    try:
        return dict(_with_plain_keys(tomllib.loads(_SPACED_KEY.sub(r'"\1"', text)), path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}{_quote_hint(text)}") from None


def read_json(path: PathLike, max_bytes: int) -> dict[str, Any]:
    """The object in a JSON file, with every key in its plain spelling."""
    text = _read_text(path, max_bytes)
    try:
        contents = _with_plain_keys(
            json.loads(text, object_pairs_hook=_Pairs, parse_float=_number), path
        )
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}{_quote_hint(text)}") from None
    if not isinstance(contents, dict):
        raise InputError(f"{path}: expected a JSON object, found {type(contents).__name__}")
    return contents


def check_format(contents: dict[str, Any], name: str, version: int, path: PathLike) -> None:
    """Raise unless `contents` declares the stored format `name` at a version that we read."""
    if contents.get("format") != name:
        raise InputError(f"{path}: not a {name} file (its 'format' should be {name!r})")
    if contents.get("version") not in (version, str(version)):
        raise InputError(
            f"{path}: {name} version {contents.get('version')!r} is unknown; this release reads "
            f"version {version}. A newer spellrace may have written it"
        )


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` only once it is whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextlib.contextmanager
def claimed_folder(folder: Path) -> Iterator[None]:
    """Make `folder`, keep other processes out, and clear away what a kill left half written."""
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=_LOCK_WAIT_SECONDS)
    except Timeout:
        raise InputError(f"{folder} is in use by another process") from None
    try:
        for scratch in folder.glob(".*.????????.partial"):
            scratch.unlink()
        yield
    finally:
        lock.release()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: PathLike, contents: Any) -> None:
    write_text(path, json.dumps(contents, indent=2, allow_nan=False) + "\n")


def _read_text(path: PathLike, max_bytes: int) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 1024:,} KiB")
    try:
        text = _decode(data)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not a text file; save it as UTF-8") from None
    return re.sub(r"\r+\n?", "\n", text.strip("\ufeff\x1a")).replace("\xa0", " ")


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\0" in data[:2]:  # UTF-16 with no mark
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")  # what older Windows editors save


def _quote_hint(text: str) -> str:
    curly = re.search("[\u201c\u201d\u2018\u2019]", text)
    return '. It has curly quotes; use straight ones (")' if curly else ""


def _number(text: str) -> float:
    """Some tools write every number with a point."""
    number = float(text)
    return int(number) if number.is_integer() else number


class _Pairs(list[tuple[str, Any]]):
    """A JSON object before repeated keys are merged."""


def _with_plain_keys(value: Any, path: PathLike) -> Any:
    if isinstance(value, dict | _Pairs):
        plain: dict[str, Any] = {}
        for key, item in value.items() if isinstance(value, dict) else value:
            if plain_name(key) in plain:
                raise InputError(f"{path}: {plain_name(key)!r} is given twice")
            plain[plain_name(key)] = _with_plain_keys(item, path)
        return plain
    if isinstance(value, list):
        return [_with_plain_keys(item, path) for item in value]
    return value
