"""Where a board's tiles lie, and how arrows find their way between them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...common.arrays import Array
from .shapes import Box, Point

_CELL, _ROUNDING = 3, 0.4  # of the grid on which ways are found, and of their corners in radii
_STEPS = [(0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)]
_MOST_ROUTED = 16  # the rest are straight, as they would find no free way
_TILE_COST, _ARROW_COST = 60, 14  # of a step across one, where a step on open ground costs 1


class Winding:
    """Places along a path that winds up from the bottom left, and a radius that suits them."""

    def __init__(self, count: int, box: Box) -> None:
        left, top, right, bottom = box
        self._box, width, height = box, right - left, bottom - top

        def pitch(columns: int) -> float:
            return min(width / (columns + 0.6), height / -(-count // columns) / 1.15)

        self._columns = columns = max(range(2, count + 1), key=pitch)
        across, down = width / (columns + 0.6), height / -(-count // columns)
        self.radius, self._bulge = min(0.4 * pitch(columns), 46), 0.62 * across
        self.places: list[Point] = []
        for index in range(count):
            row, column = divmod(index, columns)
            column = columns - 1 - column if row % 2 else column
            sway = 0.06 * down * math.sin(column * 1.3 + row)
            self.places.append((left + across * (column + 0.8), bottom - down * (row + 0.5) + sway))

    def draw_path(self, canvas: Any, colour: str) -> None:
        points = [self.places[0]]
        for index, (x, y) in enumerate(self.places[1:], start=1):
            if index % self._columns == 0:  # a bend up to the next row
                side, below = 1 if index // self._columns % 2 else -1, points[-1][1]
                points += [
                    (
                        x + side * self._bulge * math.sin(turn),
                        (below + y + (below - y) * math.cos(turn)) / 2,
                    )
                    for turn in np.linspace(0, math.pi, 16)
                ]
            points.append((x, y))
        canvas.line(points, colour, self.radius * 0.55)

    def routes(
        self, ends: Sequence[tuple[int, int]], radius: float, badged: Sequence[int]
    ) -> Iterator[list[Point]]:
        """A curve between each pair of tiles, clear of the rest, their badges and earlier ones."""
        from scipy.ndimage import gaussian_filter1d
        from scipy.spatial import KDTree

        left, top, right, bottom = self._box
        grid = np.dstack(np.meshgrid(np.arange(left, right, _CELL), np.arange(top, bottom, _CELL)))
        spots, tiles = grid.reshape(-1, 2), np.array(self.places)

        def near(points: Array, reach: float) -> Array:
            distances = KDTree(points.reshape(-1, 2)).query(spots, distance_upper_bound=reach)[0]
            return np.asarray(np.maximum(1 - distances / reach, 0))

        badges = [
            np.add(self.badge(tile), (x * radius, 0)) for tile in badged for x in (-0.5, 0, 0.5)
        ]
        taken = 1 + _TILE_COST * near(np.array(badges), 0.7 * radius)
        for start, end in ends[:_MOST_ROUTED]:
            costs = taken + _TILE_COST * near(np.delete(tiles, [start, end], 0), 1.3 * radius)
            first, last = (np.hypot(*(spots - tiles[at]).T).argmin() for at in (start, end))
            curve = spots[_cheapest_way(costs.reshape(grid.shape[:2]), first, last)]
            curve = gaussian_filter1d(curve, _ROUNDING * radius / _CELL, axis=0, mode="nearest")
            taken += _ARROW_COST * near(curve, 0.45 * radius)
            yield _clear_of(curve, tiles[[start, end]], radius)
        for start, end in ends[_MOST_ROUTED:]:
            yield _clear_of(np.linspace(tiles[start], tiles[end], 100), tiles[[start, end]], radius)

    def badge(self, tile: int) -> Point:
        x, y = self.places[tile]
        return x, y - self.radius * 0.95


def _clear_of(curve: Array, tiles: Array, radius: float) -> list[Point]:
    clear = np.linalg.norm(curve[:, None] - tiles, axis=2).min(axis=1) > 0.8 * radius
    return [(x, y) for x, y in curve[clear].tolist()]


def _cheapest_way(costs: Array, first: int, last: int) -> list[int]:
    """The cells from one to another, numbered row by row."""
    from scipy.sparse import coo_array, csgraph

    cells = np.arange(costs.size).reshape(costs.shape)
    inner = cells[2:-2, 2:-2].ravel()
    there = np.array([inner + down * costs.shape[1] + across for down, across in _STEPS])
    here = np.broadcast_to(inner, there.shape)
    lengths = np.hypot(*np.transpose(_STEPS))[:, None] * (costs.flat[here] + costs.flat[there])
    ends = here.ravel().astype(np.int32), there.ravel().astype(np.int32)  # as SciPy 1.13 needs
    steps = coo_array((lengths.ravel(), ends), (costs.size, costs.size))
    _, (onward,) = csgraph.dijkstra(steps.tocsr(), False, [last], return_predecessors=True)
    way = [first]
    while way[-1] != last:
        way.append(onward[way[-1]])
    return way
