"""Muon (Jordan and others, 2024) for the hidden layers' weights, and Adam for all else.

Muon steps equally far in every direction of a weight matrix's momentum, which learns much more
from each decision here. Torch's own does its products in bfloat16, which is very slow on the many
processors without it, and needs a second optimiser beside it.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from .precision import matmul_type

_QUINTIC = (3.4445, -4.775, 2.0315)  # pushes every singular value of a small matrix towards 1
_ITERATIONS = 4


class Muon(torch.optim.Adam):
    """An optimiser for `policy_kwargs`: Muon for the hidden layers, and Adam for all else.

    A weight matrix counts as hidden if it is at least `narrowest` long on both sides.

    Args:
        params: What to optimise.
        lr: Adam's rate.
        ratio: Muon's rate, as a multiple of Adam's.
        momentum: Of Muon.
        narrowest: By default the output layers of games with up to 31 actions are left to Adam.
        **options: Passed to `torch.optim.Adam`. `maximize` and `weight_decay` hold for the hidden
            layers too, where the decay is decoupled, as in AdamW, and at Muon's rate.

    Examples:
        >>> options = {"optimizer_class": training.Muon}
        >>> model = training.FastPPO("MlpPolicy", training.vec_env("alfea"), policy_kwargs=options)
        >>> [len(group["params"]) for group in model.policy.optimizer.param_groups]
        [8, 4]
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 3e-3,
        ratio: float = 12.0,
        momentum: float = 0.95,
        narrowest: int = 32,
        **options: Any,
    ) -> None:
        parts = list(params)
        hidden = [part for part in parts if part.ndim == 2 and min(part.shape) >= narrowest]
        rest = [part for part in parts if not any(part is matrix for matrix in hidden)]
        groups: Any = [{"params": rest}, {"params": hidden, "ratio": ratio, "momentum": momentum}]
        super().__init__(groups, lr, **options)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Move every parameter that has a gradient."""
        groups = self.param_groups
        self.param_groups = [group for group in groups if "ratio" not in group]  # all Adam sees
        try:
            loss = super().step(closure)
        finally:
            self.param_groups = groups
        for group in groups:
            for matrix in group["params"] if "ratio" in group else []:
                if matrix.grad is not None:
                    self._move(matrix, -matrix.grad if group["maximize"] else matrix.grad, group)
        return loss

    def _move(self, matrix: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state, keep, rate = self.state[matrix], group["momentum"], group["lr"] * group["ratio"]
        if not state:
            state["step"], state["momentum"] = torch.zeros(()), torch.zeros_like(matrix)
        if group["weight_decay"]:
            matrix.mul_(1 - rate * group["weight_decay"])
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - keep), keep)
        matrix.sub_(_orthogonalised(ahead), alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration, on the matrix's shorter side."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = (matrix / (matrix.norm() + 1e-7)).to(matmul_type(matrix.device))
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        powers = torch.addmm(square, square, square, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, powers, matrix, beta=linear)
    return matrix
