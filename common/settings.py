"""Validated settings, with errors that name the setting and what is allowed."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self, get_args

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from .errors import InputError, brief, check_known, differences, suggest, whole_number
from .reading import plain_name

_EMPTY = "none"


def ranged(default: Any, low: float, high: float, meaning: str, **options: Any) -> Any:
    """Declare a number with its range, in a subclass of `Settings`.

    Args:
        default: Its value unless another is given.
        low: The lowest that is allowed.
        high: The highest that is allowed.
        meaning: A phrase for board files and help.
        **options: Passed to `pydantic.Field`.

    Examples:
        >>> class Mine(envs.Settings):
        ...     goal: int = envs.ranged(100, 1, 500, "the points that win")
        >>> Mine.allowed("goal")
        '1 to 500'
    """
    return setting(default, f"{low:,} to {high:,}", meaning, ge=low, le=high, **options)


def setting(default: Any, allowed: str, meaning: str, **options: Any) -> Any:
    """Declare any other setting, in a subclass of `Settings`.

    Args:
        default: Its value unless another is given.
        allowed: What is allowed, in words for error messages.
        meaning: A phrase for board files and help.
        **options: Passed to `pydantic.Field`, which does the checking.

    Examples:
        >>> class Mine(envs.Settings):
        ...     jokers: bool = envs.setting(False, "true or false", "whether jokers are dealt")
        >>> Mine.checked({"jokers": True}).jokers
        True
    """
    return Field(default, description=meaning, json_schema_extra={"allowed": allowed}, **options)


def one_of(
    names: Sequence[str], what: str, synonyms: Mapping[str, str] | None = None
) -> Callable[[Any], str]:
    """A validator that takes any spelling of one of `names`, or of a synonym for one."""
    meanings = {plain_name(word): name for word, name in (synonyms or {}).items()}
    meanings |= {name: name for name in names}

    def check(value: Any) -> str:
        word = plain_name(value) if isinstance(value, str) else ""
        if word not in meanings:
            near = difflib.get_close_matches(word, meanings, n=1)
            meant = meanings[near[0]] if near else None
            raise InputError(f"unknown {what} {brief(value)}; {suggest(meant, names)}")
        return meanings[word]

    return check


def whole_numbers(low: int, high: int) -> BeforeValidator:
    """For the entries of a list. Unlike a plain range, it takes neither true nor false."""

    def check(value: Any) -> int:
        digits = isinstance(value, str) and value.strip().isdecimal()
        whole = digits or (isinstance(value, float) and value.is_integer())
        return whole_number("each number", int(value) if whole else value, low, high)

    return BeforeValidator(check)


class Settings(BaseModel):
    """The base of a game's settings: a frozen pydantic model whose errors say what is allowed.

    Attributes:
        following: The settings whose defaults follow other settings.
        unseen: Those that no observation or choice depends on, so weights hold for any value.
        elsewhere: For names that other libraries use, the setting that an error points to.

    Examples:
        >>> class Mine(envs.Settings):
        ...     players: int = envs.ranged(2, 2, 4, "seats at the table")
        >>> Mine.checked({"players": 5})
        Traceback (most recent call last):
        spellrace.common.errors.InputError: players cannot be 5. Allowed: 2 to 4
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    following: ClassVar[tuple[str, ...]] = ()
    unseen: ClassVar[tuple[str, ...]] = ()
    elsewhere: ClassVar[Mapping[str, str]] = {"num_players": "players", "n_players": "players"}

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """The defaults with `given` in their place, or an `InputError` that names the cause."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            raise InputError(cls._explain(error.errors()[0])) from None

    @classmethod
    def check_names(cls, names: Iterable[str], beside: Iterable[str] = ()) -> None:
        """Raise an `InputError`, with the nearest name, unless each is a setting or is `beside`."""
        known = [*cls.model_fields, *beside]
        for name in map(cls._own_spelling, names):
            if cls.elsewhere.get(name) in known and name not in known:
                raise InputError(f"unknown setting {name!r}; here it is {cls.elsewhere[name]!r}")
            check_known("setting", known, name)

    @classmethod
    def respelled(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """`given`, with a name such as `colors` spelled as the setting is."""
        values: dict[str, Any] = {}
        for name, value in given.items():
            if cls._own_spelling(name) in values:
                raise InputError(f"{cls._own_spelling(name)!r} is given twice, in two spellings")
            values[cls._own_spelling(name)] = value
        return values

    @classmethod
    def _own_spelling(cls, name: str) -> str:
        british = str(name).replace("color", "colour")
        return british if british in cls.model_fields and name not in cls.model_fields else name

    @classmethod
    def allowed(cls, name: str) -> str:
        """The values that a setting takes, in words."""
        field = cls.model_fields[name]
        if isinstance(field.json_schema_extra, dict) and "allowed" in field.json_schema_extra:
            return str(field.json_schema_extra["allowed"])
        return f"any {getattr(field.annotation, '__name__', 'value')}"

    def plain(self) -> dict[str, Any]:
        """Every setting, in the types that JSON and TOML have."""
        return self.model_dump(mode="json", exclude_none=True)

    def spelled_out(self) -> dict[str, Any]:
        """`plain`, as people would rather read it. Override it to give names for numbers."""
        return self.plain()

    def remarks(self) -> Iterator[str]:
        """Warnings about values that are allowed, but are unlikely to be meant."""
        yield from ()

    def as_word(self, name: str) -> str:
        """A setting that is a list, as one word with no comma or bracket, as OpenSpiel needs."""
        items = (
            one.values() if isinstance(one, dict) else [one] for one in self.spelled_out()[name]
        )
        return ";".join(":".join(map(str, parts)) for parts in items) or _EMPTY

    @classmethod
    def from_word(cls, name: str, word: str) -> Any:
        """The reverse of `as_word`. Override it for a list of tables."""
        return [item for item in word.split(";") if item != _EMPTY]

    def changes_from(self, stored: Any, free: Iterable[str] = ()) -> list[str]:
        """How these differ from a file's settings, `free` apart. What it lacks has its default."""
        if not isinstance(stored, Mapping):
            raise InputError(f"damaged: its settings are {brief(stored)}")
        ignored = dict.fromkeys(free)
        return differences(self.checked(stored).plain() | ignored, self.plain() | ignored)

    @model_validator(mode="before")
    @classmethod
    def _check_given(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        cls.check_names(given)
        values = {}
        for name, value in cls.respelled(given).items():
            values[name] = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            kind = cls.model_fields[name].annotation
            if isinstance(values[name], bool) and bool not in (kind, *get_args(kind)):
                raise InputError(f"{name} cannot be {value!r}. Allowed: {cls.allowed(name)}")
        return values

    @classmethod
    def _explain(cls, problem: Any) -> str:
        path = problem["loc"]
        where = ", ".join(f"entry {at + 1}" if isinstance(at, int) else at for at in path)
        if problem["type"] == "value_error":
            cause = str(problem["ctx"]["error"])
            return f"{where}: {cause}" if where else cause
        found = brief(problem["input"])
        cause = "is missing" if problem["type"] == "missing" else f"cannot be {found}"
        return f"{where} {cause}. Allowed: {cls.allowed(path[0])}"
