"""Calling a user's torch module: which argument takes what, through wrappers and exports."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import Parameter
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ...common.arrays import Array
from ...common.errors import InputError, brief, suggest

Argument = str | Literal[False] | None  # a name, no argument at all, or one to be guessed

MIXES_ROWS = (
    "lets a row's outputs depend on the other rows, which are other games and other seats. "
    "Attention and nn.GRU take (n, width) for one sequence: give them a sequence axis, and see to "
    "batch_first"
)
GIVES_PROBABILITIES = (
    "seems to return probabilities. They are read as logits, so it will play almost at random: "
    "leave out its last Softmax, or use LogSoftmax"
)

_STATE_WORDS = ("state", "memory", "hidden", "h", "hx", "hc", "carry")
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Forward:
    """A module's `forward`. `mask` and `state` name its arguments for those, if it has any."""

    def __init__(self, module: nn.Module, mask: Argument, state: Argument) -> None:
        # These would split a state along its first axis, which for an LSTM is not the batch's.
        while type(module) in (nn.DataParallel, nn.parallel.DistributedDataParallel):
            module = module.get_submodule("module")
        self._module, self.inner = module, _unwrapped(module)
        parameters = _parameters(self.inner)
        self._named = [one for one in parameters if one.kind not in _VARIADIC]
        self._takes_any_name = any(one.kind is Parameter.VAR_KEYWORD for one in parameters)
        self._fixed_rows = _exported_rows(self.inner)
        later = [one for one in self._named[1:] if one.name not in (mask, state)]
        masks = (one.name for one in later if "mask" in one.name)
        self.mask = self._chosen("mask_argument", mask, masks)
        states = (one.name for one in later if one.name != self.mask and _may_be_state(one))
        self.state = self._chosen("state_argument", state, states)
        if self.mask and self.mask == self.state:
            raise InputError(f"mask_argument and state_argument are both {self.mask!r}")
        optional = (one.name for one in later if one.default is None)
        self.unfilled = [name for name in optional if name not in (self.mask, self.state)]

    @torch.no_grad()
    def __call__(self, observations: Tensor, masks: Tensor, *state: Any) -> list[Any]:
        """All that it returns, in evaluation mode."""
        inputs = observations, masks, *state
        with evaluating(self._module):
            if self._fixed_rows is None:
                return self.outputs(*inputs)
            count = len(observations)
            padded = torch.arange(count + -count % self._fixed_rows) % count
            batches = [
                self.outputs(*(part[rows] for part in inputs))
                for rows in torch.split(padded, self._fixed_rows)
            ]
        joined: list[Any] = pytree.tree_map(
            lambda *parts: torch.cat(parts)[:count] if _has_rows(parts[0]) else parts[0], *batches
        )
        return joined

    def outputs(self, observations: Tensor, masks: Tensor, *state: Any) -> list[Any]:
        """The same in whatever mode it is in, for tracing."""
        named = {self.mask: masks} if self.mask else {}
        if state and self.state:
            named[self.state], state = state[0], ()
        placed = [observations, *state]
        # By position where that is possible, as an exported module takes nothing else.
        for parameter in self._named[len(placed) :]:
            if parameter.name not in named or parameter.kind is Parameter.KEYWORD_ONLY:
                break
            placed.append(named.pop(parameter.name))
        answer = self._module(*placed, **named)
        return list(answer) if isinstance(answer, tuple | list) else [answer]

    def _chosen(self, option: str, given: Argument, guesses: Iterator[str]) -> str | None:
        if given is None:
            return next(guesses, None)
        names = [one.name for one in self._named[1:]]
        if given is False or given in names or (self._takes_any_name and isinstance(given, str)):
            return given or None
        raise InputError(
            f"{option} must name an argument of {type(self.inner).__name__}.forward after the "
            f"observations, not {brief(given)}; {suggest(given, [*names, 'False'])}"
        )


def are_probabilities(logits: Array) -> bool:
    return bool((logits >= 0).all() and np.allclose(logits.sum(axis=1), 1, atol=0.01))


def first_weight(module: nn.Module) -> Tensor:
    """For the device and the precision that its inputs must have."""
    return next((one for one in module.parameters() if one.is_floating_point()), torch.zeros(()))


def _unwrapped(module: nn.Module) -> nn.Module:
    """The module inside those that only pass their arguments on, as `torch.compile`'s does."""
    children, parameters = list(module.children()), _parameters(module)
    passes_on = parameters and all(one.kind in _VARIADIC for one in parameters)
    if len(children) == 1 and (passes_on or hasattr(module, "_orig_mod")):
        return _unwrapped(children[0])
    return module


def _parameters(module: Any) -> list[Parameter]:
    if isinstance(module.forward, torch.ScriptMethod):  # traced, or loaded from a file
        return [
            Parameter(
                one.name if one.name.isidentifier() else f"argument_{place}",
                Parameter.KEYWORD_ONLY if one.kwarg_only else Parameter.POSITIONAL_OR_KEYWORD,
                default=one.default_value if one.has_default_value() else Parameter.empty,
            )
            for place, one in enumerate(module.forward.schema.arguments[1:])
        ]
    try:
        parameters = inspect.signature(module.forward).parameters.values()
    except (TypeError, ValueError):  # a built-in does not say
        return []
    keywords = _exported_keywords(module)
    return [
        one.replace(kind=one.KEYWORD_ONLY) if one.name in keywords else one for one in parameters
    ]


def _exported_keywords(module: nn.Module) -> list[str]:
    """The arguments that `torch.export` was given by name, and that it now wants by name."""
    if (inputs := getattr(module, "_in_spec", None)) is None:
        return []
    return list(pytree.tree_unflatten([None] * inputs.num_leaves, inputs)[1])


def _exported_rows(module: nn.Module) -> int | None:
    """The one size of batch that an exported module takes, unless it was told of a dynamic one."""
    if not isinstance(module, torch.fx.GraphModule) or not hasattr(module, "_in_spec"):
        return None
    example = next(iter(module.graph.find_nodes(op="placeholder"))).meta.get("val")
    return example.shape[0] if _has_rows(example) and isinstance(example.shape[0], int) else None


def _has_rows(value: Any) -> bool:
    return isinstance(value, Tensor) and value.ndim > 0


def _may_be_state(parameter: Parameter) -> bool:
    named_so = parameter.name.rstrip("0s").rpartition("_")[2] in _STATE_WORDS
    return parameter.default is parameter.empty or (parameter.default is None and named_so)


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """With dropout and the like off, and each part's mode put back after."""
    learning = [part for part in module.modules() if part.training]
    try:
        module.eval()
    except NotImplementedError:  # an exported part keeps the mode that it was exported in
        for part in learning:
            part.training = False
    try:
        yield
    finally:
        for part in learning:
            part.training = True
