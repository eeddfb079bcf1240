"""The outlines of pawns and symbols, each about one unit in radius."""

import math
from collections.abc import Sequence

Point = tuple[float, float]
Box = tuple[float, float, float, float]


def regular(corners: int, turn: float = 0, radii: Sequence[float] = (1,)) -> list[Point]:
    angles = (2 * math.pi * (corner + turn) / corners for corner in range(corners))
    return [
        (radii[at % len(radii)] * math.sin(angle), -radii[at % len(radii)] * math.cos(angle))
        for at, angle in enumerate(angles)
    ]


def crowd_spots(count: int) -> list[tuple[float, float, float]]:
    """The place and radius of each of so many pawns, on a tile whose own radius is 1."""
    if count == 1:
        return [(0.0, 0.0, 0.68)]
    return [(x, y, 0.38 if count > 4 else 0.5) for x, y in regular(count, 0.5, (0.62,))]


def _mirrored(*right_half: Point) -> list[Point]:
    return [*right_half, *((-x, y) for x, y in reversed(right_half))]


SHAPES = {
    "circle": regular(40),
    "square": regular(4, 0.5, (1.2,)),
    "diamond": regular(4, 0, (1.2,)),
    "triangle": [(x, y + 0.2) for x, y in regular(3, 0, (1.15,))],
    "pentagon": regular(5, 0, (1.12,)),
    "hexagon": regular(6, 0.5, (1.1,)),
    "star": regular(10, 0, (1.15, 0.48)),
    "spark": regular(8, 0, (1.15, 0.35)),
    "shield": _mirrored((0.9, -0.9), (0.9, 0.3), (0, 1.15)),
    "cross": _mirrored((0.33, -1), (0.33, -0.33), (1, -0.33), (1, 0.33), (0.33, 0.33), (0.33, 1)),
    "heart": _mirrored((0, -0.45), (0.3, -0.85), (0.7, -0.85), (1, -0.5), (0.95, 0), (0, 1)),
    "drop": _mirrored((0, -1.1), (0.62, 0), (0.72, 0.4), (0.55, 0.8), (0.2, 1)),
    "tree": _mirrored((0, -1.1), (0.6, -0.2), (0.3, -0.2), (0.85, 0.6), (0.18, 0.6), (0.18, 1)),
    "hourglass": _mirrored((0.75, -0.95), (0.12, 0), (0.75, 0.95)),
    "arrow": _mirrored((0, -1.1), (0.85, -0.1), (0.3, -0.1), (0.3, 1)),
    "bridge": _mirrored((0, -0.7), (1, -0.45), (1, 0.8), (0.55, 0.8), (0.45, 0.15), (0, -0.1)),
    "sword": _mirrored(
        (0, -1.2), (0.2, -0.9), (0.2, 0.35), (0.6, 0.35), (0.6, 0.6), (0.14, 0.6), (0.14, 1.1)
    ),
    "hat": _mirrored((0, -1.15), (0.5, 0.45), (1.05, 0.6), (1.05, 0.85)),
    "castle": _mirrored(
        (0, -1.15), (0.3, -0.55), (0.3, 0), (0.5, 0), (0.5, -0.3), (0.75, -0.8), (1, -0.3), (1, 0.9)
    ),
    "bolt": [(0.45, -1.1), (0.15, -0.2), (0.7, -0.2), (-0.45, 1.1), (-0.15, 0.2), (-0.7, 0.2)],
    "puddle": [(x, y * 0.6) for x, y in regular(14, 0, (1.1, 0.9))],
    "eye": _mirrored((0, -0.62), (0.55, -0.48), (1.1, 0), (0.55, 0.48), (0, 0.62)),
}
