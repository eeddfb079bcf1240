"""A user's module on NumPy rows, and the one trial that it must pass to play, train or be kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...agents.networks.trials import SAME_SUMS, agree, are_probabilities, rows_mix
from ...common.arrays import Array
from ...common.errors import InputError
from .precision import bfloat16_matmuls

# From features, masks and a flat memory to a graph's outputs, by their names.
Play = Callable[[Tensor, Tensor, Any], dict[str, Tensor]]


class ModuleRunner(nn.Module):
    """Whatever the module's precision, it takes and gives float32, as its graph will."""

    def __init__(self, module: nn.Module, play: Play) -> None:
        super().__init__()
        self.module, self._play, self.name = module, play, type(module).__name__

    def forward(
        self, observations: Tensor, masks: Tensor, memory: Tensor | None = None
    ) -> dict[str, Tensor]:
        kind = first_weight(self).dtype
        outputs = self._play(
            observations.to(kind), masks, None if memory is None else memory.to(kind)
        )
        return {name: one.float() for name, one in outputs.items()}

    def tensors(self, *inputs: Array) -> tuple[Tensor, ...]:
        return tuple(torch.tensor(part, device=first_weight(self).device) for part in inputs)

    def outputs(self, *inputs: Array) -> dict[str, Array]:
        """In evaluation mode, for any number of rows."""
        count = len(inputs[0])
        size = exported_rows(self.module) or max(count, 1)
        padded = np.resize(np.arange(count), count + -count % size)
        with torch.no_grad(), evaluating(self):
            batches = [
                self(*self.tensors(*(part[rows] for part in inputs)))
                for rows in np.split(padded, range(size, count, size))
            ]
        return {
            name: torch.cat([one[name] for one in batches])[:count].cpu().numpy()
            for name in batches[0]
        }

    @bfloat16_matmuls(False)
    def tried(self, *inputs: Array, may_sample: bool = True) -> dict[str, Array]:
        """Its outputs for real positions, unless it would not play as its author means."""
        found, legal = self.outputs(*inputs), inputs[1]
        if np.isnan(found["logits"][legal]).any():
            raise InputError(f"the outputs of {self.name} are not finite")
        if not agree(self.outputs(*inputs), found, SAME_SUMS):
            raise InputError(
                f"{self.name} answers the same observations differently each time. If it keeps a "
                "state in itself, take that as an argument and return it. In evaluation mode it "
                "must draw no random numbers: for random play, use sample=True"
            )
        if rows_mix(self.outputs, inputs, found):
            raise InputError(
                f"{self.name} lets a row's outputs depend on the other rows, which are other games "
                "and other seats. Attention and nn.GRU take (n, width) for one sequence: give them "
                "a sequence axis, and see to batch_first. Normalise each row by itself"
            )
        if may_sample and (found["logits"][legal] >= 0).all():
            with _Sigmoids() as sigmoids:
                unmasked = self.outputs(inputs[0], np.ones_like(legal), *inputs[2:])["logits"]
            if are_probabilities(unmasked) or np.isin(unmasked[legal], sigmoids.results).all():
                raise InputError(
                    f"{self.name} returns probabilities, and sampled as logits they are almost "
                    "even. Leave out its last Softmax or Sigmoid, or use LogSoftmax"
                )
        return found


class _Sigmoids(torch.overrides.TorchFunctionMode):
    """Notes what sigmoids give, as an untrained module's logits may lie between 0 and 1 too."""

    results: Array = np.zeros(0, np.float32)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if getattr(func, "__name__", "").startswith("sigmoid"):
            self.results = np.append(self.results, result.float().cpu().numpy())
        return result


def first_weight(module: nn.Module) -> Tensor:
    """For the device and the precision that its inputs must have."""
    return next((one for one in module.parameters() if one.is_floating_point()), torch.zeros(()))


def exported_rows(module: nn.Module) -> int | None:
    """The one size of batch that an exported module takes, unless it was told of a dynamic one."""
    if not isinstance(module, torch.fx.GraphModule) or not hasattr(module, "_in_spec"):
        return None
    rows = module.graph.find_nodes(op="placeholder")[0].meta["val"].shape[0]
    return rows if isinstance(rows, int) else None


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
