"""A stack of dense layers, run forwards and backwards with no autograd graph."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

# For each activation: how to apply it in place, and how to take a gradient back through its output.
ACTIVATIONS: dict[type[nn.Module], tuple[Callable[[Tensor], Tensor], Callable[..., Tensor]]] = {
    nn.ReLU: (
        torch.relu_,
        lambda slope, out: torch.ops.aten.threshold_backward.grad_input(
            slope, out, 0, grad_input=slope
        ),
    ),
    nn.Tanh: (
        torch.tanh_,
        lambda slope, out: torch.ops.aten.tanh_backward.grad_input(slope, out, grad_input=slope),
    ),
}


def padding(width: int, dtype: torch.dtype) -> int:
    """How many columns to add: bfloat16 products are quickest on rows of a multiple of 32."""
    return 0 if dtype == torch.float32 else -width % 32


class Stack:
    """Works on a policy's own parameters, or on copies if the inputs are narrower or padded.

    Outputs are (outputs, rows), as sums over a few actions are far quicker along the first axis.
    """

    def __init__(
        self,
        linears: Sequence[nn.Linear],
        activation: type[nn.Module],
        width: int,
        dtype: torch.dtype,
    ) -> None:
        self.parameters = [part for linear in linears for part in (linear.weight, linear.bias)]
        self._activate, self._slope_before = ACTIVATIONS[activation]
        self._inputs = linears[0].in_features
        # It reads only the first columns of wider inputs, and as many more as make them padded.
        self._width = width = min(width, self._inputs + padding(self._inputs, dtype))
        self._copied = dtype != torch.float32 or width != self._inputs
        working = [part.detach() for part in self.parameters]
        if self._copied:
            working = [torch.zeros_like(part, dtype=dtype) for part in working]
            working[0] = working[0].new_zeros(len(working[0]), width)
        self._working = working
        self._targets = [working[0][:, : self._inputs], *working[1:]]
        self._weights, self._transposed = working[::2], [weight.T for weight in working[::2]]
        self._biases = [*working[1:-1:2], working[-1][:, None]]
        self.refresh()

    def refresh(self) -> None:
        """Call it after the parameters have changed."""
        if self._copied:
            torch._foreach_copy_(self._targets, [part.detach() for part in self.parameters])

    def forward(self, inputs: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The float32 outputs, and each layer's inputs for `backward`."""
        layers = [inputs[:, : self._width]]
        for weight, bias in zip(self._transposed[:-1], self._biases, strict=False):
            layers.append(self._activate(torch.addmm(bias, layers[-1], weight)))
        return torch.addmm(self._biases[-1], self._weights[-1], layers[-1].T).float(), layers

    def backward(self, slope: Tensor, layers: list[Tensor]) -> list[Tensor]:
        """The gradient of each parameter, from the loss's slope at the outputs."""
        slope = slope.to(layers[0].dtype)
        gradients = [slope.sum(1), slope @ layers[-1]]
        slope = slope.T
        for at in reversed(range(len(layers) - 1)):
            slope = self._slope_before(slope @ self._weights[at + 1], layers[at + 1])
            gradients += [slope.sum(0), slope.T @ layers[at]]
        gradients[-1] = gradients[-1][:, : self._inputs]
        return gradients[::-1]
