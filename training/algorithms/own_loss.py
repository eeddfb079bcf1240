"""A user's `loss(model, batch)`, and the checks that it teaches and has not been edited."""

from collections.abc import Mapping

import torch
from torch import Tensor

from ...common.errors import InputError
from ..minibatch import Loss, Minibatch
from ..models.policies import FastPolicy, Steps, Unrolled
from ..models.precision import bfloat16_matmuls
from .global_state import seed_cpu, seeded_accelerator, training_conditions

_ROUNDING = 1e-4  # another processor may sum in another order


class OwnLoss:
    def __init__(self, function: Loss, observation_size: int) -> None:
        self._function, self.observation_size = function, observation_size
        unwrapped = getattr(function, "func", function)  # its options make it a functools.partial
        self.reads_others = bool(getattr(unwrapped, "reads_others_observations", True))
        self._has_taught = self._was_nonzero = False
        self._sample: dict[str, Tensor] = {}  # of the first minibatch since the last checkpoint

    def term(
        self, policy: FastPolicy, steps: Steps, decisions: Mapping[str, Tensor], found: Unrolled
    ) -> Tensor:
        """What it adds to a minibatch's loss. `found` is what the policy made of `steps`."""
        batch = steps._asdict() | dict(decisions)
        if self._sample:
            term = self._called(policy, batch, found)
        else:
            weights = {f"weights.{name}": one for name, one in _copied_weights(policy).items()}
            term, answer = self._repeatably(policy, batch)
            self._sample = batch | weights | {"answer": answer}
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

    def state(self) -> dict[str, Tensor]:
        """For a checkpoint: a minibatch, the weights then, and what the loss made of those."""
        sample, self._sample = self._sample, {}
        return sample

    def resumes(self, policy: FastPolicy, state: Mapping[str, Tensor]) -> bool:
        """Whether it still makes the same of a `state`. Runs before 0.4.0 kept none."""
        self._has_taught = True  # it may have done its work before the checkpoint
        if not state:
            return True
        weights, then = _copied_weights(policy), state["answer"]
        policy.load_state_dict({name: state[f"weights.{name}"] for name in weights})
        _, now = self._repeatably(policy, {name: state[name].to(policy.device) for name in state})
        policy.load_state_dict(weights)
        return bool((now - then).abs().max() <= _ROUNDING * then.abs().max())

    def _repeatably(self, policy: FastPolicy, batch: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The term as any processor would give it, and its value and its gradient's length."""
        modes, policy.in_bfloat16 = (policy.training, policy.in_bfloat16), False
        policy.set_training_mode(False)
        with (
            training_conditions(),  # which gives the generators back
            seeded_accelerator(policy.device, 0),
            bfloat16_matmuls(False),
            torch.backends.cudnn.flags(enabled=False),  # it has no gradient for an RNN in this mode
        ):
            seed_cpu(0)
            found = policy.unroll(Steps(*(batch[name] for name in Steps._fields)))
            term = self._called(policy, batch, found)
            length = torch.nn.utils.get_total_norm(_gradients(term, policy))
        policy.set_training_mode(modes[0])
        policy.in_bfloat16 = modes[1]
        return term, torch.tensor([term.item(), length.item()])

    def _called(self, policy: FastPolicy, batch: Mapping[str, Tensor], found: Unrolled) -> Tensor:
        outputs = {"logits": found.logits, "values": found.values[-1], "memory": found.memory}
        decisions = {name: batch[name] for name in Minibatch._fields if name in batch}
        minibatch = Minibatch(**decisions | outputs, extras=found.extras)
        term = self._function(getattr(policy, "module", policy), minibatch)
        if not isinstance(term, Tensor) or term.ndim:
            is_tensor = isinstance(term, Tensor)
            got = f"the shape {tuple(term.shape)}" if is_tensor else type(term).__name__
            raise InputError(f"loss must return a tensor of one number, such as a mean, not {got}")
        if not term.isfinite():
            raise InputError(f"loss returned {term.item()}")
        return term


def _copied_weights(policy: FastPolicy) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in policy.state_dict().items()}


def _gradients(term: Tensor, model: torch.nn.Module) -> list[Tensor]:
    """Of those of the model's parameters that would learn from it."""
    learning = [one for one in model.parameters() if one.requires_grad]
    if not term.requires_grad:
        return []
    found = torch.autograd.grad(term, learning, retain_graph=True, allow_unused=True)
    return [one for one in found if one is not None]
