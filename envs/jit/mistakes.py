"""A mistake in a user's rule, told in a few lines: the rule, the place, the cause and the cure."""

import builtins
import dis
import linecache
import random
import re
import types
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import RuleError, suggest

_LONGEST_CAUSE = 200
_CONTAINERS = {
    **dict.fromkeys(("BUILD_LIST", "LIST_APPEND"), "list"),
    **dict.fromkeys(("BUILD_MAP", "BUILD_CONST_KEY_MAP", "MAP_ADD"), "dict"),
    **dict.fromkeys(("BUILD_SET", "SET_ADD"), "set"),
}
_NO_CONTAINERS = "Use a loop or a tuple, or keep the values in one of `state_fields`."
_NUMBAS_PREAMBLE = re.compile(r"Failed in |During: |File \"|- Resolution|No implementation|\s|$")
_NEEDS_MEMORY = re.compile(r"NRT|Only accept returning of array")
_ATTRIBUTES = ("LOAD_ATTR", "STORE_ATTR", "LOAD_METHOD")


class RuleIndexError(RuleError, IndexError):
    """A rule's index was out of bounds."""


class Mistake(NamedTuple):
    line: int
    cause: str
    cure: str

    def told(self, function: Any) -> str:
        file = function.__code__.co_filename
        linecache.checkcache(file)  # it may have been edited since the last mistake
        source = linecache.getline(file, self.line).strip()[:_LONGEST_CAUSE]
        heading = f"A mistake in {function.__code__.co_qualname}, at {file}, line {self.line}:"
        return "\n".join([heading, *[f"    {source}"] * bool(source), self.cause, self.cure])


def diagnosis(function: Any, error: Exception, arguments: Sequence[Any]) -> Mistake:
    """Why Numba refused a function, which it was compiling for arguments of these types."""
    place, code = getattr(error, "loc", None), function.__code__
    line = place.line if place and place.filename == code.co_filename else None
    needs_memory = _NEEDS_MEMORY.search(str(error))
    for mistake in (*_unknown_fields(code, error, arguments), *_uncompilable(function)):
        if line in (None, mistake.line) or needs_memory:
            return mistake
    line = line or code.co_firstlineno
    if needs_memory:
        cause = "This makes an array, or calls something of NumPy's that does, and a rule cannot."
        return Mistake(line, cause, "Write a loop over the items.")
    said = [one for one in str(error).splitlines() if not _NUMBAS_PREAMBLE.match(one)]
    calls = re.findall(r">>> (.+)", str(error))
    if calls and re.match(r"[gs]etitem\(\w*array\(.*\), float\d+", calls[0]):
        return Mistake(line, "An index here is a fraction.", "Make it whole, as in round(...).")
    cause = f"there is no {calls[0]}" if calls else said[0] if said else repr(error)
    cause = re.sub(r"Record\(.*?;\d+;\w+\)", "a record", cause)[:_LONGEST_CAUSE]
    return Mistake(
        line,
        f"Numba cannot compile this: {cause}",
        "A rule may use numbers, tuples, loops, conditions and the functions of its module.",
    )


def missing_return(function: Any) -> Mistake:
    ends = [line for *_, line in function.__code__.co_lines() if line]
    return Mistake(max(ends), "It can end with no `return`.", "Return a value on every path.")


def own_dice(function: Any) -> Mistake | None:
    """Numba compiles `random`, but no seed, replay or search would know of its draws."""
    value = None
    for one, line in _instructions(function.__code__):
        if one.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(one.argval)
        else:
            value = getattr(value, one.argval, None) if one.opname in _ATTRIBUTES else None
        if isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState):
            cure = "Lead to a chance node, and take its outcome in `resolve`."
            return Mistake(line, "It rolls dice of its own, so games cannot be repeated.", cure)
    return None


def _instructions(code: types.CodeType) -> Iterator[tuple[dis.Instruction, int]]:
    for one in dis.get_instructions(code):
        yield one, (one.positions and one.positions.lineno) or code.co_firstlineno
        if isinstance(one.argval, types.CodeType):
            yield from _instructions(one.argval)


def _unknown_fields(
    code: types.CodeType, error: Exception, arguments: Sequence[Any]
) -> Iterator[Mistake]:
    named = zip(code.co_varnames, arguments, strict=False)
    records = {name: kind.fields for name, kind in named if hasattr(kind, "fields")}
    owner: Any = None
    for one, line in _instructions(code):
        is_field = one.opname in (*_ATTRIBUTES, "LOAD_CONST")
        unknown = owner in records and one.argval not in records[owner]
        if is_field and unknown and repr(one.argval) in str(error):
            known = [name for name in records[owner] if name.isidentifier()]
            cure = suggest(one.argval, known)
            yield Mistake(
                line, f"`{owner}` has no field {one.argval!r}.", cure[0].upper() + cure[1:]
            )
        if one.opname != "COPY":  # as in `+=`. One instruction may load two names
            owner = one.argval[-1] if isinstance(one.argval, tuple) and one.argval else one.argval


def _uncompilable(function: Any) -> Iterator[Mistake]:
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    closure = dict(zip(function.__code__.co_freevars, cells, strict=True))
    scope = vars(builtins) | function.__globals__ | closure
    for one, line in _instructions(function.__code__):
        name = one.argval
        if kind := _CONTAINERS.get(one.opname):
            yield Mistake(line, f"This makes a {kind}, and a rule cannot.", _NO_CONTAINERS)
        elif one.opname == "YIELD_VALUE":
            yield Mistake(line, "This makes a generator, and a rule cannot.", "Write a loop.")
        elif one.opname != "LOAD_GLOBAL" and not (one.opname == "LOAD_DEREF" and name in closure):
            continue
        elif name == "self" and name not in scope:
            yield Mistake(line, "A rule has no `self`.", "Read the settings from `board`.")
        elif name not in scope:
            cure = "Define it at the top of the module, or correct its spelling."
            yield Mistake(line, f"The name {name!r} is not defined.", cure)
        elif isinstance(value := scope[name], list | dict | set):
            cause = f"`{name}` is a {type(value).__name__}, which a rule cannot read."
            yield Mistake(line, cause, "Make it a tuple or a NumPy array.")
