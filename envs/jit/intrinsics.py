"""Machine instructions that Numba does not emit by itself.

Each function's Python body says what it does, and is what runs when compilation is off.
None checks bounds. Arrays are one-dimensional and contiguous.
"""

import numpy as np
from numba import types

from ...common.arrays import Array
from . import llvm
from .compiler import Record, rule
from .llvm import COUNT_LANES, compiled_as


@compiled_as(llvm.emit_count_bits, types.int64)
def count_bits(bits: int) -> int:
    return int(bits).bit_count()


@compiled_as(llvm.emit_lowest_bit, types.int64)
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit, or 64 if there is none."""
    return int(bits & -bits).bit_length() - 1 if bits else 64


@compiled_as(llvm.emit_nth_bit, types.int64)
def nth_bit(bits: int, n: int) -> int:
    """The index of set bit number `n`, counting from 0."""
    return bit_indices(bits)[n]


@compiled_as(llvm.emit_nonzero_bits, types.int64)
def nonzero_bits(counts: Array) -> int:
    """One bit for each of `COUNT_LANES` counts, set where the count is not zero."""
    return sum(1 << index for index in range(COUNT_LANES) if counts[index])


@compiled_as(llvm.emit_write_counts, types.none)
def write_counts(out: Array, at: int, counts: Array, count: int, scale: float) -> None:
    out[at : at + count] = counts[:count].astype(out.dtype) * out.dtype.type(scale)


@compiled_as(llvm.emit_write_bits, types.none)
def write_bits(out: Array, at: int, bits: int, count: int) -> None:
    """Write up to `COUNT_LANES` bits as floats."""
    out[at : at + count] = [bits >> index & 1 for index in range(count)]


@compiled_as(llvm.emit_copy_floats, types.none)
def copy_floats(out: Array, at: int, source: Array, start: int, count: int) -> None:
    """Copy up to `FLOAT_LANES` floats."""
    out[at : at + count] = source[start : start + count]


@compiled_as(llvm.emit_write_flags, types.none)
def write_flags(out: Array, bits: int, count: int) -> None:
    """Write up to 32 bits as bools or bytes."""
    out[:count] = [bits >> index & 1 for index in range(count)]


@compiled_as(llvm.emit_bin_of, types.int64)
def bin_of(counts: Array, index: int) -> int:
    """Which of `COUNT_LANES` counts item number `index` falls in. They sum to at most 128."""
    return int((counts.cumsum() <= index).sum())


@compiled_as(llvm.emit_add_count, types.none)
def add_count(counts: Array, index: int, change: int) -> None:
    """Change one of `COUNT_LANES` counts, which must not go below zero."""
    counts[index] += change


@compiled_as(llvm.emit_write_distances, types.none)
def write_distances(
    out: Array, at: int, sets: Array, kept: int, start: int, count: int, scale: float
) -> None:
    """For each bit set, how many bits from `start` it takes to reach one that is also `kept`."""
    distances = [lowest_bit((bits & kept) >> start) + 1 for bits in sets[:count]]
    write_counts(out, at, np.array(distances), count, scale)


@compiled_as(llvm.emit_write_four, types.none)
def write_four(
    out: Array, at: int, first: float, second: float, third: float, fourth: float
) -> None:
    out[at : at + 4] = first, second, third, fourth


@compiled_as(llvm.emit_folded_product, types.uint64)
def folded_product(first: np.uint64, second: np.uint64) -> np.uint64:
    """The two halves of a 128-bit product, xored."""
    high, low = divmod(int(first) * int(second), 2**64)
    return np.uint64(high ^ low)


@compiled_as(llvm.emit_clear_record, types.none)
def clear_record(record: Record) -> None:
    for name in record.dtype.names:
        record[name] = 0


@compiled_as(llvm.emit_prefetch, types.none)
def prefetch(array: Array, index: int) -> None:
    """Say that an element will soon be written. Any index is safe."""


@rule
def few(count: int) -> range:
    """`range(count)` for a count below 8. Told that, LLVM leaves the loop small."""
    return range(count & 7)


def bit_indices(bits: int) -> list[int]:
    return [index for index in range(int(bits).bit_length()) if bits >> index & 1]
