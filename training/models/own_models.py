"""A user's torch module as the policy that a run trains."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ...common import limits
from ...common.errors import InputError, check_takes
from ...envs.traits.encoding import Encoder
from .policies import FastPolicy, Steps, Unrolled
from .torch_calls import Forward
from .torch_trials import first_weight
from .tracing import Tracer

_DECLARE_THE_MEMORY = "Give it a `memory_size`: the width of its one state, or 0 if it has none"


def checked_module(made: Any) -> nn.Module:
    if not isinstance(made, nn.Module):
        raise InputError(f"model must make a torch.nn.Module, not {type(made).__name__}")
    if not any(one.requires_grad for one in made.parameters()):
        raise InputError(f"{type(made).__name__} has no parameters to train")
    # A step of the optimiser is smaller than 16 bits can hold.
    return made.float() if any(one.element_size() == 2 for one in made.parameters()) else made


class ModulePolicy(FastPolicy):
    """The module sees the first of the env's values: the seat's own.

    A `central` critic, of these widths, sees them all. The module's values are still trained.
    """

    def __init__(
        self,
        *args: Any,
        encoder: Encoder,
        module: nn.Module,
        central: Sequence[int] | None,
        **kwargs: Any,
    ) -> None:
        self.encoder, self._central_widths = encoder, central
        self._given = [module]  # a module can be an attribute only after the base's __init__
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.module = self._given.pop()
        self.name = type(self.module).__name__
        self.memory = limits.MEMORY_SIZE.check(
            "memory_size", getattr(self.module, "memory_size", 0), 0
        )
        inputs = ["observations", "memory"][: 1 + bool(self.memory)]
        hint = ". It gets no masks, and a memory only if it has a `memory_size`"
        check_takes(f"{self.name}.forward", self.module.forward, *inputs, hint=hint)
        self._forward = Forward(self.module, mask=False)
        self._dtype = first_weight(self.module).dtype
        self.central = None
        if self._central_widths is not None:
            self.central = nn.Sequential(*create_mlp(self.features_dim, 1, [*self._central_widths]))
        self.tracer = Tracer(
            self.encoder, self.module, self._played, self.memory, skips_forced=True
        )
        try:
            self.tracer.tried()  # which gives lazy layers their sizes
        except (InputError, RuntimeError) as error:
            if self.encoder.game.registration.encoder is None or "shape" not in str(error):
                raise
            raise InputError(
                f"{error}. With encoder={str(bool(self.encoder.name)).lower()}, {self.name} gets "
                f"{self.encoder.size} inputs and must give {self.encoder.num_actions} logits"
            ) from error
        if any(map(_differs_in_training, self.module.modules())):
            warnings.warn(
                f"{self.name} has dropout or batch normalisation, so it is updated with other "
                "probabilities than it played with, and PPO clips much of what it could learn. "
                "Prefer dropout=0 and LayerNorm",
                stacklevel=1,
            )
        options: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def unroll(self, steps: Steps) -> Unrolled:
        own = steps.inputs[..., : self.encoder.size]
        if not self.memory:
            found = self._called(own.flatten(0, 1), None)
        else:
            each_step = steps._replace(inputs=own).through(
                lambda *both: (found := self._called(*both), found.memory)
            )
            held = (found._replace(memory=memory) for found, memory in each_step)
            found = pytree.tree_map(lambda *parts: _joined(parts), *held)
        if self.central is None:
            return found
        central = self.central(steps.inputs.flatten(0, 1))[:, 0]
        return found._replace(values=(central, *found.values))

    def critic(self, steps: Steps) -> Tensor:
        inputs, quick = steps.inputs.flatten(0, 1), getattr(self.module, "values_only", None)
        if self.central is not None:
            values = self.central(inputs)
        elif quick and len(steps.inputs) == 1 and not torch.is_grad_enabled():
            given = (inputs, steps.memory)[: 1 + bool(self.memory)]
            values = quick(*(one.to(self._dtype) for one in given))
        else:
            values = self.unroll(steps).values[0]
        return torch.as_tensor(values).reshape(-1).float()

    def _played(
        self, observations: Tensor, masks: Tensor, memory: Tensor | None
    ) -> dict[str, Tensor]:
        found = self._called(observations, memory)
        unused = [*found.values, *found.extras]
        self._forward.check_no_state_is_lost(unused, self.memory, _DECLARE_THE_MEMORY)
        outputs = {"logits": found.logits, "values": found.values[0]}
        return outputs if memory is None else outputs | {"next_memory": found.memory}

    def _called(self, observations: Tensor, memory: Tensor | None) -> Unrolled:
        """The module's outputs, held to the shapes that they must have."""
        rows, recurrent = observations.shape[0], memory is not None
        state = [] if memory is None else [memory.to(self._dtype)]
        parts = self._forward(observations.to(self._dtype), None, *state)
        if len(parts) < 2 + recurrent:
            wanted = "(logits, values, memory)" if recurrent else "(logits, values)"
            raise InputError(
                f"{self.name}.forward must return {wanted}, and returns only {len(parts)} of those"
            )
        new_memory = parts.pop() if recurrent else observations[:, :0]
        logits, values, *extras = parts
        for what, tensor, shapes in (
            ("logits", logits, [(rows, self.encoder.num_actions)]),
            ("values", values, [(rows,), (rows, 1), *([()] if rows == 1 else [])]),
            ("memory", new_memory, [(rows, self.memory)]),
        ):
            found = tuple(tensor.shape) if isinstance(tensor, Tensor) else type(tensor).__name__
            if found not in shapes:
                raise InputError(
                    f"{self.name} must return {what} of shape {shapes[0]}, not {found}"
                )
        return Unrolled(
            logits.float(), (values.reshape(-1).float(),), new_memory.float(), (*extras,)
        )


def _differs_in_training(layer: nn.Module) -> bool:
    kind = type(layer).__name__
    return "BatchNorm" in kind or ("Dropout" in kind and getattr(layer, "p", 0) > 0)


def _joined(steps: Sequence[Any]) -> Any:
    """An extra output that is one number a step, such as a penalty, becomes a vector."""
    if not isinstance(steps[0], Tensor):
        return steps[0]
    return torch.cat([*steps]) if steps[0].ndim else torch.stack([*steps])
