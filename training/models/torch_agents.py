"""Any torch module as an agent."""

import copy
import math
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from ...agents.interface import Policy, checked_rows
from ...agents.networks.base import encoder_for
from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.adapters.spaces import observation_box
from ...envs.engine.game import Game
from ...envs.traits.encoding import Encoder
from .torch_calls import (
    GIVES_PROBABILITIES,
    MIXES_ROWS,
    Argument,
    Forward,
    are_probabilities,
    first_weight,
)

_PROBES = (5, 7)  # numbers of rows; the axis of a state that changes between them is the batch's


def as_agent(
    module: Any,
    game: Game,
    sample: bool,
    memory_size: int | None,
    mask_argument: Argument = None,
    state_argument: Argument = None,
    encoded: bool | str = False,
) -> Any:
    if isinstance(module, torch.export.ExportedProgram):
        module = module.module()
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"torch_agent takes a torch.nn.Module, not a {type(module).__name__}")
    forward, encoder = Forward(module, mask_argument, state_argument), encoder_for(game, encoded)
    caller, stateless = _Caller(module, forward, encoder, bool(sample)), state_argument is False
    if stateless and memory_size is not None:
        raise InputError("memory_size is the width of a state, but state_argument is False")
    if memory_size is None and not stateless:
        memory_size = getattr(module, "memory_size", getattr(forward.inner, "memory_size", None))
    if memory_size is not None:
        memory_size = limits.MEMORY_SIZE.check("memory_size", memory_size)
    recurrent = memory_size is not None or forward.state is not None
    try:
        state = [caller.first_state(_PROBES[0], memory_size)] if recurrent else []
        doubts = list(_doubts(caller, state, stateless))
        caller(*_blank(game, _PROBES[0]), *state)
        agent = RecurrentTorchAgent(caller, memory_size) if recurrent else TorchAgent(caller)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{caller.name} raised {error!r} on observations of shape (n, {encoder.size})"
            + f". If `{forward.state}` is a state that is not None at first, give `memory_size`"
            * (forward.state is not None and memory_size is None)
            + ". A state is one argument, a tuple if it has parts, and is returned last" * recurrent
        ) from error
    for doubt in doubts:
        warnings.warn(f"{caller.name} {doubt}", stacklevel=3)
    return agent


class _Caller:
    """Runs the module as it is now, so an agent goes on learning with it."""

    def __init__(
        self, module: torch.nn.Module, forward: Forward, encoder: Encoder, sample: bool
    ) -> None:
        self.module, self.forward, self.sample = module, forward, sample
        self.game, self.encoder = encoder.game, encoder
        self.name = type(module).__name__

    def __call__(self, observations: Array, masks: Array, *state: Any) -> tuple[Array, Any]:
        """The probabilities, and the state that came with them if one was given."""
        logits, rest = self.outputs(observations, masks, *state)
        return self._shares(logits, masks), rest[-1] if rest else None

    def outputs(self, observations: Array, masks: Array, *state: Any) -> tuple[Array, list[Any]]:
        """The logits, and whatever the module returns after them."""
        encoded = self.encoder.encoded(observations)
        masks = encoded.for_network(masks, self.encoder.num_actions)
        legal = torch.as_tensor(masks, device=self.device)
        logits, *rest = self.forward(self.tensor(encoded.features), legal, *state)
        if not isinstance(logits, Tensor) or logits.shape != masks.shape:
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise InputError(f"{self.name} must return logits of shape {masks.shape}, not {found}")
        return encoded.for_game(logits.detach().cpu().double().numpy()), rest

    def first_state(self, rows: int, size: int | None) -> Tensor | None:
        return self.tensor(np.zeros((rows, size))) if size else None

    @property
    def device(self) -> torch.device:
        return first_weight(self.module).device

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=first_weight(self.module).dtype, device=self.device)

    def _shares(self, logits: Array, masks: Array) -> Array:
        logits = np.where(masks, logits, -np.inf)
        best = logits.max(axis=1, keepdims=True)
        if not np.isfinite(best).all():
            raise InputError(f"the logits that {self.name} gives its legal actions are not finite")
        if not self.sample:
            return np.asarray(np.eye(masks.shape[1])[logits.argmax(axis=1)])
        shares = np.exp(logits - best)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


class _OfAModule:
    def __init__(self, caller: _Caller) -> None:
        self.game, self.name, self.module = caller.game, caller.name, caller.module
        self.encoder, self._caller = caller.encoder, caller

    def for_board(self, board: Game) -> Self:
        """The same module on other settings of its game. Raises if their sizes do not fit."""
        moved, caller = copy.copy(self), self._caller
        encoder = self.encoder.for_board(board)
        _OfAModule.__init__(moved, _Caller(self.module, caller.forward, encoder, caller.sample))
        return moved


class TorchAgent(_OfAModule, Policy):
    def distribution(self, observations: Array, masks: Array) -> Array:
        return self._caller(observations, masks)[0]

    def play(self, observations: Tensor, masks: Tensor, memory: None) -> dict[str, Tensor]:
        """For tracing."""
        return _named(*self._caller.forward.outputs(observations, masks))


class RecurrentTorchAgent(_OfAModule):
    """Its memory is the module's state, flat. That may be a tensor, or several as an LSTM has."""

    def __init__(self, caller: _Caller, size: int | None) -> None:
        super().__init__(caller)
        states = [
            caller(*_blank(self.game, rows), caller.first_state(rows, size))[1] for rows in _PROBES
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
        shares, state = self._caller(observations, masks, self._state(self._caller.tensor(memory)))
        return shares, self._memory(state).float().cpu().numpy()

    def play(self, observations: Tensor, masks: Tensor, memory: Any) -> dict[str, Tensor]:
        """For tracing."""
        *outputs, state = self._caller.forward.outputs(observations, masks, self._state(memory))
        return _named(*outputs) | {"next_memory": self._memory(state)}

    def _state(self, memory: Tensor) -> Any:
        parts = torch.split(memory, [*map(math.prod, self._shapes)], 1)
        shaped = [
            part.reshape(-1, *shape).movedim(0, axis).contiguous()
            for part, shape, axis in zip(parts, self._shapes, self._axes, strict=True)
        ]
        return pytree.tree_unflatten(shaped, self._structure)

    def _memory(self, state: Any) -> Tensor:
        parts = zip(pytree.tree_leaves(state), self._shapes, self._axes, strict=True)
        return torch.cat(
            [part.movedim(axis, 0).reshape(-1, math.prod(shape)) for part, shape, axis in parts], 1
        )

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        shares, memory = self.probabilities_with_memory(observations, masks, memory)
        # The largest of share / exponential noise is a draw by those shares.
        return (shares / rng.exponential(size=shares.shape)).argmax(axis=1), memory


def _named(logits: Tensor, second: Any = None, *rest: Any) -> dict[str, Tensor]:
    """What follows the logits is taken for a critic's values, if it is one number a row."""
    one_a_row = isinstance(second, Tensor) and second.ndim > 0 and second.shape[1:] in ((), (1,))
    return {"logits": logits} | ({"values": second.flatten()} if one_a_row else {})


def _doubts(caller: _Caller, state: list[Tensor | None], stateless: bool) -> Iterator[str]:
    """Signs that the module would not play as its author means, from a few trial calls."""
    box, (_, masks) = observation_box(caller.game), _blank(caller.game, _PROBES[0])
    seen = np.linspace(0, 1, len(masks))[:, None].clip(box.low, box.high)
    (logits, rest), (again, _), (among_copies, _) = (
        caller.outputs(rows, masks, *pytree.tree_map_only(Tensor, torch.clone, state))
        for rows in (seen, seen, seen[[1] * len(seen)])
    )
    if not np.allclose(logits, again, rtol=1e-6, atol=1e-7, equal_nan=True):
        yield (
            "answers the same observations differently each time. If it keeps a state in itself, "
            "that is mixed up between games and seats: take the state as an argument and return "
            "it. If it draws random numbers, results cannot be repeated"
        )
    elif not np.allclose(logits[1], among_copies[1], 1e-4, 1e-5, equal_nan=True):
        yield MIXES_ROWS
    if caller.sample and are_probabilities(logits):
        yield GIVES_PROBABILITIES
    if state and state[0] is None and rest and rest[-1] is not None:
        zeros = pytree.tree_map_only(Tensor, torch.zeros_like, rest[-1])
        if not np.allclose(logits, caller.outputs(seen, masks, zeros)[0], atol=1e-5):
            yield (
                "has a first state of its own, but as an agent it begins with zeros. Add that "
                "state to the one that it is given, and take it off the one that it returns"
            )
    unused = [one for one in pytree.tree_leaves(rest[:-1] if state else rest) if one is not None]
    # A critic's values are expected, unless they may be a narrow state that has an argument.
    is_critic = len(unused) == 1 and np.shape(unused[0]) in ((len(masks),), (len(masks), 1))
    if unused and not stateless and (caller.forward.unfilled or not is_critic):
        yield (
            "returns more than is used. Only its last output is given back to it, so return all "
            "of its state there, as a tuple"
            if state
            else "returns more than is used, and plays with no memory. Give torch_agent the "
            "`state_argument` of `forward` that takes its state, or False if it has none"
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
