"""The user's own model, loss and callback, and how a run's files name the first two."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ...agents.specs import import_factory, names_factory, split_options
from ...common.errors import InputError, brief
from ...envs.engine.game import Game
from ..minibatch import Loss

Model = Callable[[Game], Any]
Callback = Callable[[dict[str, Any]], bool | None]


class OwnCode(NamedTuple):
    model: Model | str | None = None
    loss: Loss | str | None = None
    callback: Callback | None = None

    def names(self) -> dict[str, str]:
        """The settings `model` and `loss`, for those that are given."""
        if not (self.callback is None or callable(self.callback)):
            raise InputError(f"callback must be a function, not {brief(self.callback)}")
        if hasattr(self.model, "state_dict") and not isinstance(self.model, type):
            raise InputError(
                f"model must make the module, so that the seed fixes its first weights: give the "
                f"class {type(self.model).__name__}, or a function of the game"
            )
        given = {"model": self.model, "loss": self.loss}
        return {role: _name(role, code) for role, code in given.items() if code is not None}

    def loaded(self, model: str, loss: str) -> "OwnCode":
        """With functions for the settings of these names."""
        return self._replace(
            model=_function("model", self.model, model), loss=_function("loss", self.loss, loss)
        )


def _name(role: str, code: Any) -> str:
    """`module:name` if that imports it. Any other has only a label, so must be given again."""
    if isinstance(code, str):
        return code
    if not callable(code):
        raise InputError(f"{role} must be a class, a function or module:name, not {brief(code)}")
    module, name = getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
    if module != "__main__" and getattr(sys.modules.get(module), name, None) is code:
        return f"{module}:{name}"
    inner = getattr(code, "func", code)  # of a partial
    return f"<{getattr(inner, '__name__', type(inner).__name__).strip('<>')}>"


def _function(role: str, given: Any, name: str) -> Any:
    if callable(given) or not name:
        return given or None
    if name.startswith("<"):
        raise InputError(f"the run's {role} {name} cannot be imported: pass {role}= again")
    what, options = split_options(name)
    if not names_factory(name):
        raise InputError(f"{role} is written module:name[:option=value,...], not {brief(name)}")
    module, attribute = what.split(":")
    function = import_factory(module, attribute, role)
    try:
        inspect.signature(function).bind_partial(**options)
    except TypeError as error:
        raise InputError(f"{role} {what!r} {error}") from None
    return functools.partial(function, **options)
