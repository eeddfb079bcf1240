"""Where bfloat16 is both quick and fine enough."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

# Just below this its numbers are 1/16 apart. Near 1,000 they are 4 apart.
LARGEST_IN_BFLOAT16 = 16


def fits_bfloat16(space: spaces.Space[Any]) -> bool:
    """Whether a network's inputs from this space are small. Discrete ones are made one-hot."""
    if isinstance(space, spaces.Dict):
        return all(map(fits_bfloat16, space.values()))
    if isinstance(space, spaces.Box):
        return bool(np.abs([space.low, space.high], dtype=float).max() <= LARGEST_IN_BFLOAT16)
    return True


@functools.cache
def has_bfloat16(device: torch.device) -> bool:
    """Emulated, it is far slower than float32. A cap on torch's instruction set is respected."""
    if device.type != "cpu":
        return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"
    usable = torch._C._has_mkldnn and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return bool(allowed and usable and torch.cpu._is_avx512_bf16_supported())


def matmul_type(device: torch.device) -> torch.dtype:
    """Bfloat16 where `bfloat16_matmuls` now allows it. Tensors of that type need no conversion."""
    mkldnn: Any = torch.backends.mkldnn
    is_quick = mkldnn.matmul.fp32_precision == "bf16" and has_bfloat16(device)
    return torch.bfloat16 if is_quick else torch.float32


@contextlib.contextmanager
def bfloat16_matmuls(allowed: bool) -> Iterator[None]:
    """Let those of float32 tensors use bfloat16 where the processor has it, or else forbid it."""
    mkldnn: Any = torch.backends.mkldnn
    matmul = mkldnn.matmul
    before, matmul.fp32_precision = matmul.fp32_precision, "bf16" if allowed else "ieee"
    try:
        yield
    finally:
        matmul.fp32_precision = before
