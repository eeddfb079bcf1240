"""Validated settings, with errors that name the setting and what is allowed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from .errors import InputError, brief, differences, suggest
from .reading import plain_name


def ranged(default: Any, low: float, high: float, meaning: str, **options: Any) -> Any:
    """A numeric setting with its range."""
    return setting(default, f"{low:,} to {high:,}", meaning, ge=low, le=high, **options)


def setting(default: Any, allowed: str, meaning: str, **options: Any) -> Any:
    return Field(default, description=meaning, json_schema_extra={"allowed": allowed}, **options)


def one_of(names: Sequence[str], what: str) -> Callable[[Any], str]:
    """A validator that takes any spelling of one of `names`."""

    def check(value: Any) -> str:
        if not isinstance(value, str) or plain_name(value) not in names:
            raise InputError(f"unknown {what} {brief(value)}; {suggest(value, names)}")
        return plain_name(value)

    return check


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            raise InputError(cls._explain(error.errors()[0])) from None

    @classmethod
    def check_names(cls, names: Iterable[str]) -> None:
        for name in names:
            if name not in cls.model_fields:
                known = suggest(name, cls.model_fields)
                raise InputError(f"unknown setting {brief(name)}; {known}")

    @classmethod
    def allowed(cls, name: str) -> str:
        extra = cls.model_fields[name].json_schema_extra
        return str(extra["allowed"]) if isinstance(extra, dict) else ""

    def plain(self) -> dict[str, Any]:
        """Every setting, in the types that JSON and TOML have."""
        return self.model_dump(mode="json", exclude_none=True)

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
        for name, value in given.items():
            values[name] = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            if isinstance(values[name], bool) and cls.model_fields[name].annotation is not bool:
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
