"""The LLVM code behind the functions of `intrinsics`."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from ...common.fingerprints import source_digest
from .compiler import STAND_INS, Function

COUNT_LANES = 8  # the length of every int8 array that is read whole
FLOAT_LANES = 16

_I1, _I8, _I32, _I64 = (ir.IntType(width) for width in (1, 8, 32, 64))
_FLOAT = ir.FloatType()
_EVERY_BYTE = 0x0101010101010101
_FLAGS_OF_BYTE = ir.ArrayType(_I64, 256)(
    [sum((byte >> bit & 1) << 8 * bit for bit in range(8)) for byte in range(256)]
)
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_HAS_BIT_DEPOSIT = "+bmi2" in _FEATURES.split(",")
# Before AVX-512 a masked store is missing or, on AMD's processors, far slower than a plain one.
_HAS_QUICK_MASKS = "+avx512bw" in _FEATURES.split(",")
_OWN_SOURCE = source_digest([sys.modules[__name__]])


def compiled_as(emit: Callable[..., Any], result: Any) -> Callable[[Function], Function]:
    """Compile each call to what `emit(builder, *arguments)` builds."""

    def unwrap(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        if isinstance(kind, types.Record):
            return value, kind.size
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
        STAND_INS[function] = lambda record_types: [emit, _OWN_SOURCE]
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


def _each_count(builder: Any, count: Any, most: int) -> Iterator[int]:
    """Build one branch for each value of `count` from 1. A constant count leaves only its own."""
    done = builder.append_basic_block()
    switch = builder.switch(count, done)
    for known in range(1, most + 1):
        branch = builder.append_basic_block()
        switch.add_case(known, branch)
        builder.position_at_end(branch)
        yield known
        builder.branch(done)
    builder.position_at_end(done)


def _store_floats(builder: Any, out: Any, at: Any, floats: Any, count: Any) -> None:
    lanes = floats.type.count
    if not _HAS_QUICK_MASKS:
        for known in _each_count(builder, count, lanes):
            first = ir.VectorType(_I32, known)(list(range(known)))
            part = builder.shuffle_vector(floats, floats, first)
            builder.store(part, _address(builder, out, at, part.type), align=4)
        return
    address = _address(builder, out, at, floats.type)
    wanted = _first_lanes(builder, count, lanes)
    name = f"llvm.masked.store.v{lanes}f32.p0"
    _call(builder, name, ir.VoidType(), floats, address, _I32(4), wanted)


def emit_nonzero_bits(builder: Any, counts: Any) -> Any:
    loaded = _load_counts(builder, counts)
    nonzero = builder.icmp_signed("!=", loaded, loaded.type(None))
    return builder.zext(builder.bitcast(nonzero, _I8), _I64)


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, COUNT_LANES)(None)
    first = builder.insert_element(empty, value, _I32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_I32, COUNT_LANES)(None))


def _store_scaled(builder: Any, out: Any, at: Any, integers: Any, count: Any, scale: Any) -> None:
    floats = builder.sitofp(integers, ir.VectorType(_FLOAT, COUNT_LANES))
    _store_floats(builder, out, at, builder.fmul(floats, _splat(builder, scale)), count)


def emit_write_counts(builder: Any, out: Any, at: Any, counts: Any, count: Any, scale: Any) -> None:
    _store_scaled(builder, out, at, _load_counts(builder, counts), count, scale)


def emit_write_bits(builder: Any, out: Any, at: Any, bits: Any, count: Any) -> None:
    flags = _lanes_of(builder, bits, COUNT_LANES)
    floats = builder.uitofp(flags, ir.VectorType(_FLOAT, COUNT_LANES))
    _store_floats(builder, out, at, floats, count)


def emit_copy_floats(builder: Any, out: Any, at: Any, source: Any, start: Any, count: Any) -> None:
    if not _HAS_QUICK_MASKS:
        ends = (builder.gep(array, [index]) for array, index in ((out, at), (source, start)))
        cgutils.raw_memcpy(builder, *ends, count, 4, align=4)
        return
    kind = ir.VectorType(_FLOAT, FLOAT_LANES)
    address = _address(builder, source, start, kind)
    wanted = _first_lanes(builder, count, FLOAT_LANES)
    name = f"llvm.masked.load.v{FLOAT_LANES}f32.p0"
    floats = _call(builder, name, kind, address, _I32(4), wanted, kind(None))
    _store_floats(builder, out, at, floats, count)


def emit_write_flags(builder: Any, out: Any, bits: Any, count: Any) -> None:
    if _HAS_QUICK_MASKS:
        flags = builder.zext(_lanes_of(builder, bits, 32), ir.VectorType(_I8, 32))
        address, wanted = (
            _address(builder, out, _I64(0), flags.type),
            _first_lanes(builder, count, 32),
        )
        _call(builder, "llvm.masked.store.v32i8.p0", ir.VoidType(), flags, address, _I32(1), wanted)
        return
    name = builder.module.get_unique_name("flags_of_byte")
    table = cgutils.global_constant(builder, name, _FLAGS_OF_BYTE)

    def store(at: Any, lanes: int) -> None:
        byte, kind = builder.and_(builder.lshr(bits, at), _I64(255)), ir.IntType(8 * lanes)
        flags = builder.trunc(builder.load(builder.gep(table, [_I64(0), byte])), kind)
        builder.store(flags, _address(builder, out, at, kind), align=1)

    # The widest stores that fit, the last of which overlaps the one before it.
    done = builder.append_basic_block()
    for least in (24, 16, 8, 4, 2, 1):
        fits, fewer, lanes = (
            builder.append_basic_block(),
            builder.append_basic_block(),
            min(least, 8),
        )
        builder.cbranch(builder.icmp_signed(">=", count, _I64(least)), fits, fewer)
        builder.position_at_end(fits)
        for at in (*map(_I64, range(0, least, lanes)), builder.sub(count, _I64(lanes))):
            store(at, lanes)
        builder.branch(done)
        builder.position_at_end(fewer)
    builder.branch(done)
    builder.position_at_end(done)


def _word_of(builder: Any, counts: Any) -> Any:
    return _address(builder, counts, _I64(0), _I64)


def emit_bin_of(builder: Any, counts: Any, index: Any) -> Any:
    # One multiplication leaves the running totals in the bytes of a word. After the subtraction,
    # a byte's top bit is still set where the index has reached its total.
    totals = builder.mul(builder.load(_word_of(builder, counts), align=1), _I64(_EVERY_BYTE))
    indices = builder.mul(builder.or_(index, _I64(0x80)), _I64(_EVERY_BYTE))
    return builder.ctpop(builder.and_(builder.sub(indices, totals), _I64(0x80 * _EVERY_BYTE)))


def emit_add_count(builder: Any, counts: Any, index: Any, change: Any) -> None:
    # As a whole word, since reading a word just after writing one of its bytes stalls.
    word, shift = _word_of(builder, counts), builder.shl(index, _I64(3))
    builder.store(
        builder.add(builder.load(word, align=1), builder.shl(change, shift)), word, align=1
    )


def emit_write_distances(
    builder: Any, out: Any, at: Any, sets: Any, kept: Any, start: Any, count: Any, scale: Any
) -> None:
    kind = ir.VectorType(_I64, COUNT_LANES)
    words = builder.load(_address(builder, sets, _I64(0), kind), align=8)
    words = builder.lshr(builder.and_(words, _splat(builder, kept)), _splat(builder, start))
    zeros = _call(builder, f"llvm.cttz.v{COUNT_LANES}i64", kind, words, _I1(0))
    distances = builder.trunc(
        builder.add(zeros, _splat(builder, _I64(1))), ir.VectorType(_I32, COUNT_LANES)
    )
    _store_scaled(builder, out, at, distances, count, scale)


def emit_write_four(builder: Any, out: Any, at: Any, *values: Any) -> None:
    floats = ir.VectorType(_FLOAT, len(values))(None)
    for lane, value in enumerate(values):
        floats = builder.insert_element(floats, value, _I32(lane))
    builder.store(floats, _address(builder, out, at, floats.type), align=4)


def emit_folded_product(builder: Any, first: Any, second: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(first, wide), builder.zext(second, wide))
    return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _I64)


def emit_clear_record(builder: Any, record: tuple[Any, int]) -> None:
    cgutils.memset(builder, record[0], _I64(record[1]), 0)


def emit_prefetch(builder: Any, array: Any, index: Any) -> None:
    address = _address(builder, array, index, _I8)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(1), _I32(3), _I32(1))


def emit_nth_bit(builder: Any, bits: Any, n: Any) -> Any:
    if _HAS_BIT_DEPOSIT:
        bits = _call(builder, "llvm.x86.bmi.pdep.64", _I64, builder.shl(_I64(1), n), bits)
    else:
        remaining = cgutils.alloca_once_value(builder, bits)
        with cgutils.for_range(builder, n):
            bits = builder.load(remaining)
            builder.store(builder.and_(bits, builder.sub(bits, _I64(1))), remaining)
        bits = builder.load(remaining)
    return builder.cttz(bits, _I1(0))


def emit_count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


def emit_lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, _I1(0))
