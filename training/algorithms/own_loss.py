"""A user's `loss(model, batch)`, and the checks that it teaches and has not been edited."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from ...common.errors import InputError
from ..minibatch import Loss, Minibatch
from ..models.policies import FastPolicy, Steps, Unrolled
from .global_state import seed_cpu, seeded_accelerator

_DECISIONS = Minibatch._fields[:7]  # the rest are the model's outputs
_ROUNDING = 1e-4  # another processor may sum in another order


class OwnLoss:
    def __init__(self, function: Loss) -> None:
        self._function = function
        self._has_taught = self._was_nonzero = False
        self._last: dict[str, Tensor] = {}

    def term(
        self, policy: FastPolicy, steps: Steps, decisions: Sequence[Tensor], found: Unrolled
    ) -> Tensor:
        """What it adds to a minibatch's loss. `found` is what the policy made of `steps`."""
        self._last = steps._asdict() | dict(zip(_DECISIONS, decisions, strict=True))
        term = self._called(policy, self._last, found)
        if not self._has_taught:
            self._has_taught = bool(_gradients(term, policy))
            self._was_nonzero |= bool(term != 0)
        return term

    def check_has_taught(self, is_finished: bool) -> None:
        """Before a checkpoint. A loss that has so far been zero may be waiting for its time."""
        if not self._has_taught and (self._was_nonzero or is_finished):
            raise InputError(
                "loss has had no gradient for the model, so it teaches nothing. Compute it from "
                "the batch's outputs or the model's parameters, with no detach, item, argmax or "
                "no_grad on the way"
            )

    def state(self, policy: FastPolicy) -> dict[str, Tensor]:
        """The last minibatch, and what the loss makes of it now."""
        return self._last | {"answer": self._answer(policy, self._last)}

    def resumes(self, policy: FastPolicy, state: Mapping[str, Tensor]) -> bool:
        """Whether it still makes the same of a `state`. Runs before 0.4.0 kept none."""
        self._has_taught = True  # it may have done its work before the checkpoint
        if not state:
            return True
        then = state["answer"]
        now = self._answer(policy, {name: one.to(policy.device) for name, one in state.items()})
        return bool((now - then).abs().max() <= _ROUNDING * then.abs().max())

    def _answer(self, policy: FastPolicy, batch: Mapping[str, Tensor]) -> Tensor:
        """Its value and the length of its gradient. The model stays as it was."""
        weights = {name: tensor.clone() for name, tensor in policy.state_dict().items()}
        policy.set_training_mode(False)
        coarse, policy.in_bfloat16 = policy.in_bfloat16, False  # as on any other processor
        seed_cpu(0)
        # cuDNN has no gradient for a recurrent layer in evaluation mode.
        with seeded_accelerator(policy.device, 0), torch.backends.cudnn.flags(enabled=False):
            found = policy.unroll(Steps(*(batch[name] for name in Steps._fields)))
            term = self._called(policy, batch, found)
            length = torch.nn.utils.get_total_norm(_gradients(term, policy))
        policy.load_state_dict(weights)
        policy.in_bfloat16 = coarse
        return torch.tensor([term.item(), length.item()])

    def _called(self, policy: FastPolicy, batch: Mapping[str, Tensor], found: Unrolled) -> Tensor:
        outputs = {"logits": found.logits, "values": found.values[-1], "memory": found.memory}
        minibatch = Minibatch(
            **{name: batch[name] for name in _DECISIONS}, **outputs, extras=found.extras
        )
        term = self._function(getattr(policy, "module", policy), minibatch)
        if not isinstance(term, Tensor) or term.ndim:
            is_tensor = isinstance(term, Tensor)
            got = f"the shape {tuple(term.shape)}" if is_tensor else type(term).__name__
            raise InputError(f"loss must return a tensor of one number, such as a mean, not {got}")
        if not term.isfinite():
            raise InputError(f"loss returned {term.item()}")
        return term


def _gradients(term: Tensor, model: torch.nn.Module) -> list[Tensor]:
    """Of those of the model's parameters that would learn from it."""
    learning = [one for one in model.parameters() if one.requires_grad]
    if not term.requires_grad:
        return []
    found = torch.autograd.grad(term, learning, retain_graph=True, allow_unused=True)
    return [one for one in found if one is not None]
