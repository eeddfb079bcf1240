"""Machine instructions that Numba does not emit by itself.

Each function's Python body says what it does, and is what runs when compilation is off.
None checks bounds. Arrays are one-dimensional and contiguous.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from .compiler import Array, Function, rule

COUNT_LANES = 8  # the length of every int8 array that is read whole
FLOAT_LANES = 16

_I1, _I8, _I32, _I64 = (ir.IntType(width) for width in (1, 8, 32, 64))
_FLOAT = ir.FloatType()
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_HAS_BIT_DEPOSIT = "+bmi2" in _FEATURES.split(",")


def _compiled_as(emit: Callable[..., Any], result: Any) -> Callable[[Function], Function]:
    """Compile each call to what `emit(builder, *arguments)` builds."""

    def unwrap(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        wanted = types.float32 if isinstance(kind, types.Float) else types.int64
        return context.cast(builder, value, kind, wanted)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        emitted = emit(builder, *(unwrap(context, builder, *pair) for pair in pairs))
        return context.get_dummy_value() if result is types.none else emitted

    def register(function: Function) -> Function:
        class Template(AbstractTemplate):  # type: ignore[misc]
            key = function

            def generic(self, arguments: Any, keywords: Any) -> Any:
                return result(*arguments)

        infer_global(function, types.Function(Template))
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def _lanes_of(builder: Any, bits: Any, lanes: int) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(lanes)), ir.VectorType(_I1, lanes))


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    return _lanes_of(builder, builder.sub(builder.shl(_I64(1), count), _I64(1)), lanes)


def _load_counts(builder: Any, counts: Any) -> Any:
    return builder.load(
        _address(builder, counts, _I64(0), ir.VectorType(_I8, COUNT_LANES)), align=1
    )


def _store_floats(builder: Any, out: Any, at: Any, floats: Any, count: Any) -> None:
    lanes = floats.type.count
    address = _address(builder, out, at, floats.type)
    wanted = _first_lanes(builder, count, lanes)
    name = f"llvm.masked.store.v{lanes}f32.p0"
    _call(builder, name, ir.VoidType(), floats, address, _I32(4), wanted)


def _emit_nonzero_bits(builder: Any, counts: Any) -> Any:
    loaded = _load_counts(builder, counts)
    nonzero = builder.icmp_signed("!=", loaded, loaded.type(None))
    return builder.zext(builder.bitcast(nonzero, _I8), _I64)


def _emit_write_counts(
    builder: Any, out: Any, at: Any, counts: Any, count: Any, scale: Any
) -> None:
    kind = ir.VectorType(_FLOAT, COUNT_LANES)
    scales = builder.shuffle_vector(
        builder.insert_element(kind(None), scale, _I32(0)),
        kind(None),
        ir.VectorType(_I32, COUNT_LANES)(None),
    )
    floats = builder.fmul(builder.sitofp(_load_counts(builder, counts), kind), scales)
    _store_floats(builder, out, at, floats, count)


def _emit_write_bits(builder: Any, out: Any, at: Any, bits: Any, count: Any) -> None:
    flags = _lanes_of(builder, bits, FLOAT_LANES)
    _store_floats(
        builder, out, at, builder.uitofp(flags, ir.VectorType(_FLOAT, FLOAT_LANES)), count
    )


def _emit_copy_floats(builder: Any, out: Any, at: Any, source: Any, start: Any, count: Any) -> None:
    kind = ir.VectorType(_FLOAT, FLOAT_LANES)
    address = _address(builder, source, start, kind)
    wanted = _first_lanes(builder, count, FLOAT_LANES)
    name = f"llvm.masked.load.v{FLOAT_LANES}f32.p0"
    floats = _call(builder, name, kind, address, _I32(4), wanted, kind(None))
    _store_floats(builder, out, at, floats, count)


def _emit_write_four_flags(builder: Any, out: Any, at: Any, bits: Any) -> None:
    kind = ir.VectorType(_I8, 4)
    flags = builder.zext(_lanes_of(builder, bits, 4), kind)
    builder.store(flags, _address(builder, out, at, kind), align=1)


def _emit_nth_bit(builder: Any, bits: Any, n: Any) -> Any:
    if _HAS_BIT_DEPOSIT:
        bits = _call(builder, "llvm.x86.bmi.pdep.64", _I64, builder.shl(_I64(1), n), bits)
    else:
        remaining = cgutils.alloca_once_value(builder, bits)
        with cgutils.for_range(builder, n):
            bits = builder.load(remaining)
            builder.store(builder.and_(bits, builder.sub(bits, _I64(1))), remaining)
        bits = builder.load(remaining)
    return builder.cttz(bits, _I1(0))


@_compiled_as(lambda builder, bits: builder.ctpop(bits), types.int64)
def count_bits(bits: int) -> int:
    return int(bits).bit_count()


@_compiled_as(lambda builder, bits: builder.cttz(bits, _I1(0)), types.int64)
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit, or 64 if there is none."""
    return int(bits & -bits).bit_length() - 1 if bits else 64


@_compiled_as(_emit_nth_bit, types.int64)
def nth_bit(bits: int, n: int) -> int:
    """The index of set bit number `n`, counting from 0."""
    return bit_indices(bits)[n]


@_compiled_as(_emit_nonzero_bits, types.int64)
def nonzero_bits(counts: Array) -> int:
    """One bit for each of `COUNT_LANES` counts, set where the count is not zero."""
    return sum(1 << index for index in range(COUNT_LANES) if counts[index])


@_compiled_as(_emit_write_counts, types.none)
def write_counts(out: Array, at: int, counts: Array, count: int, scale: float) -> None:
    out[at : at + count] = counts[:count].astype(out.dtype) * out.dtype.type(scale)


@_compiled_as(_emit_write_bits, types.none)
def write_bits(out: Array, at: int, bits: int, count: int) -> None:
    """Write up to `FLOAT_LANES` bits as floats."""
    out[at : at + count] = [bits >> index & 1 for index in range(count)]


@_compiled_as(_emit_copy_floats, types.none)
def copy_floats(out: Array, at: int, source: Array, start: int, count: int) -> None:
    """Copy up to `FLOAT_LANES` floats."""
    out[at : at + count] = source[start : start + count]


@_compiled_as(_emit_write_four_flags, types.none)
def _write_four_flags(out: Array, at: int, bits: int) -> None:
    out[at : at + 4] = [bits >> index & 1 for index in range(4)]


@rule
def write_flags(out: Array, bits: int) -> None:
    """Fill an array of bools or bytes with the low bits of `bits`."""
    last = len(out) - 4
    at = 0
    while at < last:
        _write_four_flags(out, at, bits >> at)
        at += 4
    if last >= 0:
        _write_four_flags(out, last, bits >> last)
    else:
        for index in range(len(out)):
            out[index] = bits >> index & 1


def bit_indices(bits: int) -> list[int]:
    return [index for index in range(int(bits).bit_length()) if bits >> index & 1]
