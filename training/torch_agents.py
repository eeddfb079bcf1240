"""Any torch module as an agent."""

import inspect
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from ..agents.interface import Policy, checked_rows
from ..common import limits
from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.engine.game import Game

_PROBES = (5, 7)  # numbers of rows; the axis of a state that changes between them is the batch's


def as_agent(module: Any, game: Game, sample: bool, memory_size: int | None) -> Any:
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"torch_agent takes a torch.nn.Module, not a {type(module).__name__}")
    caller = _Caller(module, game, bool(sample))
    size = getattr(module, "memory_size", None) if memory_size is None else memory_size
    try:
        if size is None and not caller.takes_state:
            caller(*_blank(game, _PROBES[0]))
            return TorchAgent(caller)
        return RecurrentTorchAgent(caller, size)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{caller.name} raised {error!r} on observations of shape (n, {game.observation_size})"
            + ". If it needs a state that is not None at first, give `memory_size`"
            * caller.takes_state
        ) from error


class _Caller:
    """Runs the module as it is now, so an agent goes on learning with it."""

    def __init__(self, module: torch.nn.Module, game: Game, sample: bool) -> None:
        self.module, self.game, self.sample = module, game, sample
        self.name = type(module).__name__
        try:
            later = list(inspect.signature(module.forward).parameters.values())[1:]
        except (TypeError, ValueError):  # a scripted module does not say
            later = []
        self._mask = next((one.name for one in later if "mask" in one.name), None)
        others = (one for one in later if one.name != self._mask)
        self._state = next((one.name for one in others if _may_be_state(one)), None)
        self.takes_state = self._state is not None

    def __call__(self, observations: Array, masks: Array, *state: Any) -> tuple[Array, Any]:
        """The probabilities, and the state that came with them if one was given."""
        named = {self._mask: torch.as_tensor(masks, device=self.device)} if self._mask else {}
        if state and self._state:
            named[self._state], state = state[0], ()
        with torch.no_grad(), _evaluating(self.module):
            answer = self.module(self.tensor(observations), *state, **named)
        logits, *rest = answer if isinstance(answer, tuple | list) else [answer]
        if not isinstance(logits, Tensor) or logits.shape != masks.shape:
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise InputError(f"{self.name} must return logits of shape {masks.shape}, not {found}")
        return self._shares(logits.cpu().double().numpy(), masks), rest[-1] if rest else None

    @property
    def device(self) -> torch.device:
        return self._weight().device

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=self._weight().dtype, device=self.device)

    def _weight(self) -> Tensor:
        floats = (one for one in self.module.parameters() if one.is_floating_point())
        return next(floats, torch.zeros(()))

    def _shares(self, logits: Array, masks: Array) -> Array:
        logits = np.where(masks, logits, -np.inf)
        best = logits.max(axis=1, keepdims=True)
        if not np.isfinite(best).all():
            raise InputError(f"the logits that {self.name} gives its legal actions are not finite")
        if not self.sample:
            return np.asarray(np.eye(masks.shape[1])[logits.argmax(axis=1)])
        shares = np.exp(logits - best)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


class TorchAgent(Policy):
    def __init__(self, caller: _Caller) -> None:
        super().__init__(caller.game)
        self.name, self.module, self._caller = caller.name, caller.module, caller

    def distribution(self, observations: Array, masks: Array) -> Array:
        return self._caller(observations, masks)[0]


class RecurrentTorchAgent:
    """Its memory is the module's state, flat. That may be a tensor, or several as an LSTM has."""

    def __init__(self, caller: _Caller, size: int | None) -> None:
        self.game, self.name, self.module = caller.game, caller.name, caller.module
        self._caller = caller
        if size is not None:
            size = limits.MEMORY_SIZE.check("memory_size", size)
        states = [
            caller(*_blank(self.game, rows), size and caller.tensor(np.zeros((rows, size))))[1]
            for rows in _PROBES
        ]
        (small, self._structure), (large, _) = map(pytree.tree_flatten, states)
        if not small or not all(isinstance(part, Tensor) for part in small):
            raise InputError(f"{self.name} must return its logits and then its new state")
        self._axes = [_batch_axis(self.name, *pair) for pair in zip(small, large, strict=True)]
        self._shapes = [
            one.movedim(axis, 0).shape[1:] for one, axis in zip(small, self._axes, strict=True)
        ]
        self.memory_size = sum(map(math.prod, self._shapes))
        self.probabilities_with_memory(*_blank(self.game, 1), np.zeros((1, self.memory_size)))

    def probabilities_with_memory(
        self, observations: Array, masks: Array, memory: Array
    ) -> tuple[Array, Array]:
        observations, masks = checked_rows(self.game, observations, masks)
        parts = torch.split(self._caller.tensor(memory), [*map(math.prod, self._shapes)], 1)
        shaped = [
            part.reshape(-1, *shape).movedim(0, axis).contiguous()
            for part, shape, axis in zip(parts, self._shapes, self._axes, strict=True)
        ]
        state = pytree.tree_unflatten(shaped, self._structure)
        shares, state = self._caller(observations, masks, state)
        rows = zip(pytree.tree_leaves(state), self._axes, strict=True)
        flat = [part.movedim(axis, 0).reshape(len(masks), -1) for part, axis in rows]
        return shares, torch.cat(flat, 1).float().cpu().numpy()

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        shares, memory = self.probabilities_with_memory(observations, masks, memory)
        # The largest of share / exponential noise is a draw by those shares.
        return (shares / rng.exponential(size=shares.shape)).argmax(axis=1), memory


def _may_be_state(parameter: inspect.Parameter) -> bool:
    plain = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    named_so = parameter.name.rstrip("0s").rpartition("_")[2] in (
        "state",
        "memory",
        "hidden",
        "h",
        "hx",
        "carry",
    )
    return plain and (
        parameter.default is parameter.empty or (parameter.default is None and named_so)
    )


def _batch_axis(name: str, small: Tensor, large: Tensor) -> int:
    for axis, sizes in enumerate(zip(small.shape, large.shape, strict=True)):
        if sizes == _PROBES:
            return axis
    raise InputError(f"the state of {name} has the shape {tuple(small.shape)}, with no row a game")


def _blank(game: Game, rows: int) -> tuple[Array, Array]:
    return np.zeros((rows, game.observation_size), np.float32), np.ones(
        (rows, game.num_actions), np.bool_
    )


@contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    """With dropout and the like off, and each part's mode put back after."""
    learning = [part for part in module.modules() if part.training]
    module.eval()
    try:
        yield
    finally:
        for part in learning:
            part.training = True
