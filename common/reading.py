"""Reading users' text as people save and type it. Whatever is wrong raises an `InputError`."""

import json
import re
import unicodedata
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Table

from . import limits
from .errors import InputError, brief, errors_in
from .files import PathLike, check_format, user_path

_ANY_BYTES = "iso-8859-1"
_SPACE_HINT = ". If the key has a space in it, write an underscore, as in hand_size"


def plain_name(name: str) -> str:
    """`Ill Wind` and `ill-wind` both become `ill_wind`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().lower())


def as_text(label: str) -> str:
    """A name that any file can hold: bytes that were not UTF-8 are spelled out."""
    return label.encode("utf-8", "backslashreplace").decode()


def read_toml(path: PathLike) -> dict[str, Any]:
    """A TOML file's contents, with every key in its plain spelling."""
    text = _read_text(path, limits.TOML_BYTES.most)
    try:
        with errors_in(path):
            return dict(_respelled(_parse_toml(text)))
    except TOMLKitError as error:
        hint = _quote_hint(text) or _SPACE_HINT * ("Invalid key" in str(error))
        hint = hint or ". A closing quote may be missing" * ("\\u000" in str(error))
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from None


def read_versioned_toml(path: PathLike, name: str, version: int) -> dict[str, Any]:
    """`read_toml` without `format` and `version`, which people need not write."""
    contents = read_toml(path)
    stated = {"format": contents.pop("format", name), "version": contents.pop("version", version)}
    check_format(stated, name, version, path)
    return contents


def toml_line(path: PathLike, place: Sequence[str | int]) -> int | None:
    """Of what these plain keys and item numbers lead to, or as far as they lead.

    TOML Kit keeps no lines, but it writes a file back as it was, so a mark shows the place.
    """
    item: Any = tomlkit.parse(_read_text(path, limits.TOML_BYTES.most))
    document, mark, last = item, uuid.uuid4().hex, None
    for step in place:
        keys: Any = range(len(item)) if isinstance(item, list) else {}
        if isinstance(item, dict):
            keys = {plain_name(key): key for key in item}
        if step not in keys:
            break
        last, item = (item, keys[step]), item[keys[step]]
    item = item[0] if isinstance(item, AoT) else item
    while isinstance(item, Table) and item.is_super_table():  # it has no header
        last, item = (item, key := next(iter(item))), item[key]
    if isinstance(item, Table):
        item.comment(mark)
    elif last:
        last[0][last[1]] = mark
    before, found, _ = tomlkit.dumps(document).partition(mark)
    return before.count("\n") + 1 if found else None


def read_json(
    path: PathLike,
    max_bytes: int = limits.JSON_BYTES.most,
    spell: Callable[[str], str] = plain_name,
) -> dict[str, Any]:
    """The object in a JSON file, with every key as `spell` has it."""
    return parse_json(_read_text(path, max_bytes), path, spell)


def parse_json(
    text: str, path: PathLike, spell: Callable[[str], str] = plain_name
) -> dict[str, Any]:
    """As `read_json`, for the text of the file at `path`."""
    try:
        contents = _respelled(
            json.loads(text, object_pairs_hook=_Pairs, parse_float=_number), spell
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: {_too_deep()}") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}{_quote_hint(text)}") from None
    if not isinstance(contents, dict):
        raise InputError(f"{path}: expected a JSON object, found {type(contents).__name__}")
    return contents


def parse_value(text: str) -> Any:
    """A value typed on a command line: TOML where it parses, else the text itself."""
    if len(text) > limits.TOML_BYTES.most:
        raise InputError(f"{brief(text)} is longer than the limit of {limits.TOML_BYTES.most:,}")
    with errors_in(brief(word := text.strip())):
        return _respelled(_typed(word), str)


def _typed(word: str, depth: int = 0) -> Any:
    if depth > limits.NESTING.most:
        raise _too_deep()
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    try:
        parsed = _parse_toml(f"value = {word}")
    except TOMLKitError:
        if word.startswith("[") and word.endswith("]") and "{" not in word:  # as in [red, blue]
            return [_typed(item.strip(), depth + 1) for item in word[1:-1].split(",")]
        return word
    return parsed["value"] if len(parsed) == 1 else word


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomlkit.parse(text).unwrap()  # `tomllib` takes minutes over a key of many parts
    except (TOMLKitError, RecursionError) as error:
        if isinstance(error, RecursionError) or "levels deep" in str(error):
            raise _too_deep() from None
        raise


def _too_deep() -> InputError:
    return InputError(f"it is nested deeper than the limit of {limits.NESTING.most} levels")


def _read_text(path: PathLike, max_bytes: int) -> str:
    from bs4 import UnicodeDammit

    try:
        with user_path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 1024:,} KiB")
    # In this order and with no guessing, as detectors take some short UTF-8 texts for UTF-16.
    encodings = [json.detect_encoding(data), "windows-1252", _ANY_BYTES]
    decoded = UnicodeDammit(data or b" ", user_encodings=encodings)
    if decoded.original_encoding == _ANY_BYTES:
        raise InputError(f"{path}: not a text file; save it as UTF-8")
    text = (decoded.unicode_markup or "").strip("\ufeff\x1a").replace("\xa0", " ")
    return re.sub(r"\r\r\n|\r\n?", "\n", text)  # the first is a CRLF that was converted twice


def _quote_hint(text: str) -> str:
    curly = re.search("[\u201c\u201d\u2018\u2019]", text)
    return '. It has curly quotes; use straight ones (")' if curly else ""


def _number(text: str) -> float:
    """Some tools write every number with a point."""
    number = float(text)
    return int(number) if number.is_integer() else number


class _Pairs(list[tuple[str, Any]]):
    """A JSON object before repeated keys are merged."""


def _respelled(value: Any, spell: Callable[[str], str] = plain_name, depth: int = 0) -> Any:
    """`value` with every key as `spell` has it, if it is not nested too deep."""
    if depth > limits.NESTING.most:
        raise _too_deep()
    if isinstance(value, dict | _Pairs):
        table: dict[str, Any] = {}
        for key, item in value.items() if isinstance(value, dict) else value:
            if spell(key) in table:
                raise InputError(f"{brief(spell(key))} is given twice")
            table[spell(key)] = _respelled(item, spell, depth + 1)
        return table
    if isinstance(value, list):
        return [_respelled(item, spell, depth + 1) for item in value]
    return value
