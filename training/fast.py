"""`FastPPO`, for trainers that build on Stable-Baselines3."""

import sys
from typing import Any, Self

from sb3_contrib import MaskablePPO

from ..common.errors import InputError, check_known
from .algorithms.global_state import unchecked_distributions
from .models import muon, policies
from .models.precision import bfloat16_matmuls, fits_bfloat16

# The first zips that it saved name these modules.
sys.modules |= {f"{__name__}.muon": muon, f"{__name__}.policy": policies}


class FastPPO(MaskablePPO):
    """MaskablePPO, with torch set up for small networks and many envs while it learns.

    It takes MaskablePPO's arguments and makes its update, and either class loads the other's zips.

    Args:
        *args: Those of `sb3_contrib.MaskablePPO`.
        precision: Of the matrix multiplications. `"auto"` and `"bfloat16"` use bfloat16 where the
            processor has instructions for it, and `"float32"` never does. Weights and outputs are
            always in float32. Bfloat16 is too coarse for large numbers, so it is not used if the
            observation space goes beyond -16 to 16.
        **kwargs: Those of `sb3_contrib.MaskablePPO`.

    Raises:
        InputError: If `precision` is unknown, or later if the policy's numbers become NaN.

    Examples:
        >>> env = training.vec_env("alfea", num_games=64, shaping=0.3)
        >>> model = training.FastPPO("MlpPolicy", env, n_steps=16, batch_size=2048, n_epochs=2)
        >>> model.learn(4096).num_timesteps
        4096
    """

    def __init__(self, *args: Any, precision: str = "auto", **kwargs: Any) -> None:
        check_known("precision", ("auto", "float32", "bfloat16"), precision)
        self.precision = precision
        super().__init__(*args, **kwargs)

    def learn(self, *args: Any, **kwargs: Any) -> Self:
        """As MaskablePPO's."""
        coarse = self.precision != "float32" and fits_bfloat16(self.observation_space)
        with bfloat16_matmuls(coarse), unchecked_distributions():
            return super().learn(*args, **kwargs)

    def train(self) -> None:
        """Update the policy from the buffer."""
        super().train()
        if not all(weight.isfinite().all() for weight in self.policy.parameters()):
            raise InputError("the policy's weights are no longer finite")

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: Any = None) -> None:
        told = [at for at, info in enumerate(infos) if info]  # most streams have nothing to say
        super()._update_info_buffer(
            [infos[at] for at in told], None if dones is None else dones[told]
        )
