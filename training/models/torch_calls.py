"""Calling a user's torch module: which argument takes what, through wrappers and exports."""

from inspect import Parameter, signature
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ...common.errors import InputError, brief, suggest

Argument = str | Literal[False] | None  # a name, no argument at all, or that of the usual name

_STATE_WORDS = ("state", "memory", "hidden", "h", "hx", "hc", "carry")
_REQUIRED = Parameter.empty
_STARS: dict[Any, str] = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}


class Forward:
    """A module's `forward`. `mask` and `state` name its arguments for those, if it has any."""

    def __init__(self, module: nn.Module, mask: Argument = None, state: Argument = None) -> None:
        # These would split a state along its first axis, which for an LSTM is not the batch's.
        while type(module) in (nn.DataParallel, nn.parallel.DistributedDataParallel):
            module = module.get_submodule("module")
        self._module, self.inner = module, _unwrapped(module)
        self.name, self._defaults = type(self.inner).__name__, _defaults(self.inner)
        free = [
            name
            for name, default in self._defaults.items()
            if (default is None or default is _REQUIRED) and name not in (mask, state)
        ]
        self.mask = self._chosen("mask_argument", mask, [one for one in free if "mask" in one])
        free = [one for one in free if "mask" not in one]
        states = [one for one in free if self._defaults[one] is _REQUIRED or _names_a_state(one)]
        self.state = self._chosen("state_argument", state, states)
        if self.mask and self.mask == self.state:
            raise InputError(f"mask_argument and state_argument are both {self.mask!r}")
        self._unfilled = [one for one in free if one != self.state]
        self._says_stateless = state is False or getattr(self.inner, "memory_size", None) == 0

    def __call__(self, observations: Tensor, masks: Tensor | None, *state: Any) -> list[Any]:
        """All that it returns. A state that has no name goes second."""
        named = {self.mask: masks} if self.mask else {}
        if state and self.state:
            named[self.state], state = state[0], ()
        if (exported := getattr(self.inner, "_in_spec", None)) is not None:  # it knows one form
            keywords = pytree.tree_unflatten([None] * exported.num_leaves, exported)[1]
            state = tuple(named.pop(one) for one in self._defaults if one in {*named} - {*keywords})
        answer = self._module(observations, *state, **named)
        return list(answer) if isinstance(answer, tuple | list) else [answer]

    def check_no_state_is_lost(self, unused: list[Any], memory_size: int, cure: str) -> None:
        """Refuse if what it returns beside its logits and its memory may be a state."""
        unused = [one for one in pytree.tree_leaves(unused) if one is not None]
        more_than_values = unused[1:] if unused and is_one_a_row(unused[0]) else unused
        if memory_size and more_than_values and (self._unfilled or memory_size == 1):
            raise InputError(
                f"{self.name} returns more than logits, values and a state. Only its last output "
                "is given back to it, so take all of its state as one argument and return it last"
            )
        spare = [one for one in self._defaults if one != self.mask and "mask" not in one]
        may_be_state = spare if more_than_values else self.state or self._unfilled
        if unused and may_be_state and not (memory_size or self._says_stateless):
            raise InputError(
                f"{self.name} returns more than its logits, and nothing is given to its "
                f"`{'` or `'.join(spare)}`, so it would play with no memory. {cure}"
            )

    def _chosen(self, option: str, given: Argument, usual: list[str]) -> str | None:
        if given is None and len(usual) > 1:
            raise InputError(
                f"{self.name}.forward takes {' and '.join(usual)}, but only one can be the "
                f"`{option}` of torch_agent. Name it; a state of several parts is one tuple"
            )
        if given is None:
            return usual[0] if usual else None
        if given is False or given in self._defaults or "**" in self._defaults:
            return given or None
        raise InputError(
            f"{option} must name an argument of {self.name}.forward after the observations, not "
            f"{brief(given)}; {suggest(given, [*self._defaults, 'False'])}"
        )


def is_one_a_row(output: Any) -> bool:
    """As a critic's values are, which `squeeze` leaves with no axis if there is one row."""
    return isinstance(output, Tensor) and output.shape[1:] in ((), (1,))


def _names_a_state(name: str) -> bool:
    return name.rstrip("0s").rpartition("_")[2] in _STATE_WORDS


def _unwrapped(module: nn.Module) -> nn.Module:
    """The module inside those that only pass their arguments on, as `torch.compile`'s does."""
    children = list(module.children())
    passes_on = hasattr(module, "_orig_mod") or [*_defaults(module, 0)] == ["*", "**"]
    return _unwrapped(children[0]) if passes_on and len(children) == 1 else module


def _defaults(module: Any, first: int = 1) -> dict[str, Any]:
    """Of the arguments after the observations. Those of any number are named by their stars."""
    if isinstance(module.forward, torch.ScriptMethod):  # traced, or loaded from a file
        return {
            one.name: one.default_value if one.has_default_value() else _REQUIRED
            for one in module.forward.schema.arguments[1 + first :]
        }
    return {
        _STARS.get(one.kind, one.name): () if one.kind in _STARS else one.default
        for one in [*signature(module.forward).parameters.values()][first:]
    }
