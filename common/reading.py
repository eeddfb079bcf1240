"""Reading users' text as people save and type it. Whatever is wrong raises an `InputError`."""

import json
import re
import tomllib
import unicodedata
from typing import Any

from . import limits
from .errors import InputError, brief
from .files import PathLike, user_path

# `hand size = 3` is no TOML until its key is quoted, but people write it.
_SPACED_KEY = re.compile(r"^[ \t]*+([A-Za-z]++(?: ++[A-Za-z]++)++)(?=[ \t]*=)", re.MULTILINE)
# A string may lack its closing quote here, so that no text is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\"]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:\\.|[^\\"\n])*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)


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
        return dict(_with_plain_keys(_parse_toml(_SPACED_KEY.sub(r'"\1"', text))))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}{_quote_hint(text)}") from None


def read_json(path: PathLike, max_bytes: int = limits.JSON_BYTES.most) -> dict[str, Any]:
    """The object in a JSON file, with every key in its plain spelling."""
    return parse_json(_read_text(path, max_bytes), path)


def parse_json(text: str, path: PathLike) -> dict[str, Any]:
    """As `read_json`, for the text of the file at `path`."""
    try:
        contents = _with_plain_keys(json.loads(text, object_pairs_hook=_Pairs, parse_float=_number))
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
    word = text.strip()
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    try:
        parsed = _parse_toml(f"value = {word}")
    except InputError as error:
        raise InputError(f"{brief(word)}: {error}") from None
    except tomllib.TOMLDecodeError:
        if word.startswith("[") and word.endswith("]") and "{" not in word:
            return [parse_value(item) for item in word[1:-1].split(",")]  # as in [red, blue]
        return word
    return parsed["value"] if len(parsed) == 1 else word


def _parse_toml(text: str) -> dict[str, Any]:
    # The parser recurses on brackets, and is quadratic in the parts of a key.
    bare, depth = _STRING_OR_COMMENT.sub("", text), 0
    for bracket in re.findall(r"[][{}]", bare):
        depth = depth + 1 if bracket in "[{" else max(depth - 1, 0)
        if depth > limits.NESTING.most:
            raise _too_deep()
    if any(piece.count(".") >= limits.NESTING.most for piece in re.split(r"[=,\n]", bare)):
        raise _too_deep()
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:
        raise InputError("it holds a number with too many digits") from None


def _too_deep() -> InputError:
    return InputError(f"it is nested deeper than the limit of {limits.NESTING.most} levels")


def _read_text(path: PathLike, max_bytes: int) -> str:
    try:
        with user_path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 1024:,} KiB")
    try:
        text = _decode(data)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not a text file; save it as UTF-8") from None
    return re.sub(r"\r+\n?", "\n", text.strip("\ufeff\x1a")).replace("\xa0", " ")


def _decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        if not encoding.startswith("utf-8"):
            raise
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


def _with_plain_keys(value: Any, depth: int = 0) -> Any:
    if depth > limits.NESTING.most:
        raise _too_deep()
    if isinstance(value, dict | _Pairs):
        plain: dict[str, Any] = {}
        for key, item in value.items() if isinstance(value, dict) else value:
            if plain_name(key) in plain:
                raise InputError(f"{brief(plain_name(key))} is given twice")
            plain[plain_name(key)] = _with_plain_keys(item, depth + 1)
        return plain
    if isinstance(value, list):
        return [_with_plain_keys(item, depth + 1) for item in value]
    return value
