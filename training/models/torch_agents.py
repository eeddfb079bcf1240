"""Any torch module as an agent."""

import copy
import math
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from ...agents.interface import Policy, checked_rows
from ...agents.networks.base import encoder_for
from ...agents.networks.trials import TRIED_ROWS, real_positions, with_memory
from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.game import Game
from ...envs.traits.encoding import Encoder
from .torch_calls import Argument, Forward, is_one_a_row
from .torch_trials import ModuleRunner, evaluating, exported_rows, first_weight

_PROBES = (5, 7)  # numbers of rows; the axis of a state that changes between them is the batch's
_NAME_THE_STATE = (
    "Give torch_agent the `state_argument` of `forward` that takes its state, or False if none does"
)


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
    if state_argument is False and memory_size is not None:
        raise InputError("memory_size is the width of a state, but state_argument is False")
    if memory_size is None and state_argument is not False:
        memory_size = getattr(module, "memory_size", getattr(forward.inner, "memory_size", None))
    recurrent = bool(forward.state if memory_size is None else memory_size)
    size = limits.MEMORY_SIZE.check("memory_size", memory_size or 0, 0)
    try:
        kind = RecurrentTorchAgent if recurrent else TorchAgent
        return kind(module, forward, encoder, bool(sample), size)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{forward.name} raised {error!r} on observations of shape (n, {encoder.size})"
            + f", which are the features of {encoder.name}" * bool(encoder.name)
            + ". Give the `boards` and `encoder` that it was trained with" * (not recurrent)
            + f". If `{forward.state}` is a state that is not None at first, give `memory_size`"
            * (recurrent and not size)
            + ". A state is one argument, a tuple if it has parts, and is returned last. Name "
            "unusual arguments with `state_argument` and `mask_argument`" * recurrent
        ) from error


class _OfAModule:
    """Runs the module as it is now, so an agent goes on learning with it."""

    def __init__(
        self, module: torch.nn.Module, forward: Forward, encoder: Encoder, sample: bool, size: int
    ) -> None:
        self.module, self._forward, self.sample = module, forward, sample
        self.game, self.encoder, self.name = encoder.game, encoder, type(module).__name__
        self._runner = ModuleRunner(module, self._for_playing)
        positions = real_positions(encoder, TRIED_ROWS)
        with torch.no_grad(), evaluating(module):
            size, unused = self._find_state(positions, size)
        forward.check_no_state_is_lost(unused, size, _NAME_THE_STATE)
        self._runner.tried(*with_memory(self._runner.outputs, *positions, size), may_sample=sample)

    def for_board(self, board: Game) -> Self:
        """The same module on other settings of its game. Raises if their sizes do not fit."""
        moved = copy.copy(self)
        moved.game, moved.encoder = board, self.encoder.for_board(board)
        return moved

    def play(self, observations: Tensor, masks: Tensor, memory: Any) -> dict[str, Tensor]:
        """Its outputs, by the names that its graph gives them."""
        return self._named(masks, *self._forward(observations, masks))

    def _for_playing(self, *inputs: Any) -> dict[str, Tensor]:
        return {name: one for name, one in self.play(*inputs).items() if name != "values"}

    def _named(self, masks: Tensor, logits: Any, *rest: Any) -> dict[str, Tensor]:
        if not isinstance(logits, Tensor) or logits.shape != masks.shape:
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            wanted = tuple(masks.shape)
            raise InputError(f"{self.name} must return logits of shape {wanted}, not {found}")
        has_values = rest and is_one_a_row(rest[0]) and rest[0].numel() == masks.shape[0]
        return {"logits": logits} | ({"values": rest[0].reshape(-1)} if has_values else {})

    def _find_state(self, positions: tuple[Array, Array], size: int) -> tuple[int, list[Any]]:
        """The size of its memory, and what it returns beside that and its logits."""
        return 0, self._probe(positions, _PROBES[0])[1:]

    def _probe(self, positions: tuple[Array, Array], rows: int, *state: Any) -> list[Any]:
        chosen = np.arange(exported_rows(self.module) or rows) % TRIED_ROWS
        features, masks = self._runner.tensors(*(part[chosen] for part in positions))
        return self._forward(features.to(first_weight(self.module).dtype), masks, *state)

    def _shares(self, observations: Array, masks: Array, *memory: Array) -> tuple[Array, Any]:
        encoded = self.encoder.encoded(observations)
        by_output = encoded.for_network(masks, self.encoder.num_actions)
        found = self._runner.outputs(encoded.features, by_output, *memory)
        logits = np.where(masks, encoded.for_game(found["logits"]).astype(float), -np.inf)
        best = logits.max(axis=1, keepdims=True)
        if not np.isfinite(best).all():
            raise InputError(f"the logits that {self.name} gives its legal actions are not finite")
        shares = np.exp(logits - best) if self.sample else np.eye(masks.shape[1])[logits.argmax(1)]
        return shares / shares.sum(axis=1, keepdims=True), found.get("next_memory")


class TorchAgent(_OfAModule, Policy):
    def distribution(self, observations: Array, masks: Array) -> Array:
        return self._shares(observations, masks)[0]


class RecurrentTorchAgent(_OfAModule):
    """Its memory is the module's state, flat. That may be a tensor, or several as an LSTM has."""

    def probabilities_with_memory(
        self, observations: Array, masks: Array, memory: Array
    ) -> tuple[Array, Array]:
        return self._shares(*checked_rows(self.game, observations, masks), memory)

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        shares, memory = self.probabilities_with_memory(observations, masks, memory)
        # The largest of share / exponential noise is a draw by those shares.
        return (shares / rng.exponential(size=shares.shape)).argmax(axis=1), memory

    def play(self, observations: Tensor, masks: Tensor, memory: Any) -> dict[str, Tensor]:
        flat = torch.split(memory, [math.prod(shape) for shape, _, _ in self._parts], 1)
        before = [
            part.reshape(-1, *shape).movedim(0, axis).to(kind).contiguous()
            for part, (shape, axis, kind) in zip(flat, self._parts, strict=True)
        ]
        state = pytree.tree_unflatten(before, self._structure)
        *outputs, state = self._forward(observations, masks, state)
        after = [
            part.movedim(axis, 0).reshape(-1, math.prod(shape)).to(memory.dtype)
            for part, (shape, axis, _) in zip(pytree.tree_leaves(state), self._parts, strict=True)
        ]
        return self._named(masks, *outputs) | {"next_memory": torch.cat(after, 1)}

    def _find_state(self, positions: tuple[Array, Array], size: int) -> tuple[int, list[Any]]:
        fixed, weight = exported_rows(self.module), first_weight(self.module)
        few, more = (
            self._probe(positions, rows, weight.new_zeros(fixed or rows, size) if size else None)
            for rows in _PROBES
        )
        parts, self._structure = pytree.tree_flatten(few[-1])
        if len(few) < 2 or not parts or not all(isinstance(part, Tensor) for part in parts):
            raise InputError(
                f"{self.name} must return its logits and then its new state. {_NAME_THE_STATE}"
            )
        others = pytree.tree_leaves(more[-1])
        axes = [0] if fixed else [*map(self._batch_axis, parts, others)]
        self._parts = [
            (part.movedim(axis, 0).shape[1:], axis, part.dtype)
            for part, axis in zip(parts, axes, strict=True)
        ]
        self.memory_size: int = sum(math.prod(shape) for shape, _, _ in self._parts)
        zeros = pytree.tree_map(torch.zeros_like, few[-1])
        from_zeros = self._probe(positions, _PROBES[0], zeros)
        first = [pytree.tree_leaves([one[0], one[-1]]) for one in (few, from_zeros)]
        if not size and not all(map(_are_close, *first)):
            raise InputError(
                f"{self.name} answers None and a state of zeros differently, but an agent begins "
                "with zeros. Draw no random numbers. If it has a first state of its own, add that "
                "to the one that it is given, and take it off the one that it returns"
            )
        return self.memory_size, few[1:-1]

    def _batch_axis(self, few: Tensor, more: Tensor) -> int:
        if _PROBES not in (sizes := [*zip(few.shape, more.shape, strict=True)]):
            raise InputError(
                f"{self.name} returns a state of shape {tuple(few.shape)}, with no rows"
            )
        return sizes.index(_PROBES)


def _are_close(one: Tensor, other: Tensor) -> bool:
    return torch.allclose(one, other, 1e-4, 1e-5, equal_nan=True)
