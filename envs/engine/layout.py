"""Named fields of an observation: the one source for the writer, the bots and the docs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError


class Field(NamedTuple):
    """One named part of an observation.

    Attributes:
        name: What `Layout` knows it by.
        size: How many values it has.
        meaning: A phrase for the docs.
        low: The lowest that any of its values can be.
        high: The highest.
        names: What each of its values stands for, as the cards of a one-hot field do. People and
            language models are then told these.

    Examples:
        >>> envs.Field("lead", 1, "points ahead, / 10", low=-5, high=5).size
        1
    """

    name: str
    size: int
    meaning: str
    low: float = 0.0
    high: float = 1.0
    names: Sequence[str] = ()


class Layout(Mapping[str, slice]):
    """A mapping from the names of an observation's fields to their slices: `game.layout`.

    An observation is a header and then one block for each seat, the observer's first. `"name"` is a
    field of the header, and `"name[k]"` one in the block of the seat k after the observer.

    Args:
        header: The fields that come once.
        block: The fields that come once a seat.
        seats: How many blocks there are.

    Attributes:
        fields: Every `Field`, in order, under the name that the mapping knows it by.
        size: The length of an observation.
        low: (size,) float32, the lowest that each value can be.
        high: The highest, likewise.

    Examples:
        >>> envs.load("alfea").layout["position[1]"]
        slice(49, 50, None)
    """

    def __init__(self, header: Sequence[Field], block: Sequence[Field], seats: int) -> None:
        self.header, self.block, self.seats = tuple(header), tuple(block), seats
        self.header_size = sum(field.size for field in header)
        self.block_size = sum(field.size for field in block)
        self.size = self.header_size + seats * self.block_size
        fields = [*header]
        for seat in range(seats):
            fields += [field._replace(name=f"{field.name}[{seat}]") for field in block]
        for field in fields:
            if field.names and len(field.names) != field.size:
                raise InputError(f"the field {field.name} needs {field.size} names, or none")
        self.fields, sizes = tuple(fields), [field.size for field in fields]
        ends = np.cumsum(sizes).tolist()
        self._slices = {
            field.name: slice(end - field.size, end)
            for field, end in zip(fields, ends, strict=True)
        }
        self.low = np.repeat([field.low for field in fields], sizes).astype(np.float32)
        self.high = np.repeat([field.high for field in fields], sizes).astype(np.float32)

    def __getitem__(self, name: str) -> slice:
        return self._slices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slices)

    def __len__(self) -> int:
        return len(self._slices)

    def by_seat(self, observations: Array, name: str) -> Array:
        """A block field of (..., size) observations, as a (..., seats, field size) view."""
        blocks = observations[..., self.header_size :]
        blocks = blocks.reshape(*observations.shape[:-1], self.seats, self.block_size)
        own = self[f"{name}[0]"]
        return blocks[..., own.start - self.header_size : own.stop - self.header_size]

    def offsets(self) -> dict[str, int]:
        """What a board tells its kernels: where each field starts, in the header or in a block."""
        starts = {"header_size": self.header_size, "block_size": self.block_size}
        for field in self.header:
            starts[f"at_{field.name}"] = self[field.name].start
        for field in self.block:
            starts[f"at_{field.name}"] = self[f"{field.name}[0]"].start - self.header_size
        return starts
