"""The user's own model, loss and callback, and how a run's files name the first two."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ...agents.spec_text import check_options, import_factory, names_factory, split_options
from ...common.errors import InputError, brief, check_takes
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
        if self.callback is not None:
            check_takes("callback", self.callback, "entry")
        if _has_parameters(self.loss):
            raise InputError(
                "loss has parameters, and only the model's are trained: make them a part of the "
                "model, or freeze them with requires_grad_(False)"
            )
        given = {"model": self.model, "loss": self.loss}
        return {role: _name(role, code) for role, code in given.items() if code is not None}

    def loaded(self, model: str, loss: str) -> "OwnCode":
        """With functions for the settings of these names."""
        return self._replace(
            model=_function("model", self.model, model, "game"),
            loss=_function("loss", self.loss, loss, "model", "batch"),
        )


def _has_parameters(loss: Any) -> bool:
    is_module = hasattr(loss, "parameters") and not isinstance(loss, type)
    return is_module and any(one.requires_grad for one in loss.parameters())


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
    options = ",".join(
        f"{option}={value}"
        for option, value in sorted(getattr(code, "keywords", {}).items())
        if isinstance(value, int | float | str)  # others may print differently in each process
    )
    label = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    return f"<{label}:{options}>" if options else f"<{label}>"


def _function(role: str, given: Any, name: str, *arguments: str) -> Any:
    if not (callable(given) or name):
        return None
    function = given if callable(given) else _imported(role, name)
    check_takes(role, function, *arguments)
    return function


def _imported(role: str, name: str) -> Any:
    if name.startswith("<"):
        raise InputError(f"the run's {role} {name} cannot be imported: pass {role}= again")
    what, options = split_options(name)
    if not names_factory(what):
        raise InputError(f"{role} is written module:name[:option=value,...], not {brief(name)}")
    function = import_factory(what, role)
    check_options(f"{role} {what!r}", function, options)
    return functools.partial(function, **options)
