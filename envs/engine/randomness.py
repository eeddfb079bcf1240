"""Random streams. Game number i of seed s has a stream of its own, whatever else is played."""

import hashlib
import secrets

import numpy as np

from ...common import limits
from ...common.errors import InputError, whole_number
from ..jit.compiler import Record, rule
from ..jit.intrinsics import folded_product

# A stream starts at a SplitMix64 hash (Steele, Lea and Flood), and runs as wyrand (Wang Yi).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_DRAW_STEP, _DRAW_TWIST = np.uint64(0xA0761D6478BD642F), np.uint64(0xE7037ED1A0B428DB)


def derive_seed(*parts: object) -> int:
    """A 63-bit seed that depends on every part, the same in any process."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def checked_seed(seed: object) -> int:
    number = whole_number("seed", seed, 0)
    if number.bit_length() > limits.SEED_BITS.most:
        raise InputError(f"seed is longer than the limit of {limits.SEED_BITS.most:,} bits")
    return number


def seed_key(seed: int | None) -> int:
    """The hashed form of a user's seed, which kernels take. None gives a fresh one."""
    return secrets.randbits(63) if seed is None else derive_seed(checked_seed(seed))


def branch_key(seed: int | None) -> int:
    """The same for games that are only tried out. It is no seed's `seed_key`."""
    return derive_seed(seed_key(seed), "branch")


@rule
def mix(value: np.uint64) -> np.uint64:
    # Ufuncs wrap around silently when compilation is off; operators warn.
    value = np.multiply(value ^ (value >> np.uint64(30)), _FIRST_MULTIPLIER)
    value = np.multiply(value ^ (value >> np.uint64(27)), _SECOND_MULTIPLIER)
    return np.uint64(value ^ (value >> np.uint64(31)))


@rule
def stream_of(key: int, number: int) -> np.uint64:
    return mix(np.add(np.uint64(key), np.multiply(np.uint64(number), _STEP)))


@rule
def scaled_below(random: np.uint64, count: int) -> int:
    return int(np.int64((random >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)))


@rule
def draw_below(source: Record, count: int) -> int:
    """A uniform integer below `count`, for a rule that must draw by itself, as `imagine` does.

    Args:
        source: The rule's `state`, whose `stream` field moves on.
        count: How many outcomes there are.

    Examples:
        >>> state = envs.batch_env("alfea", 1).records.view(np.recarray)[0]
        >>> envs.draw_below(state, 1)
        0
    """
    source.stream = counter = np.add(source.stream, _DRAW_STEP)
    return scaled_below(folded_product(counter, counter ^ _DRAW_TWIST), count)
