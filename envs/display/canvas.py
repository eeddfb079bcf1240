"""Simple shapes on an image, and the parts of a picture that both games have."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .scenes import Scene, paragraphs

Point = tuple[float, float]
Box = tuple[float, float, float, float]

WIDTH, HEIGHT = 1024, 640
BOARD_BOX = (16, 52, 736, 540)
PANEL_LEFT, PANEL_RIGHT = 756, 1008
INK, FAINT, PAPER, WHITE, GOLD = "#26303b", "#6b7480", "#f6f2e8", "#ffffff", "#f2b632"
# Each figure has a shape of its own as well as a colour.
FIGURE_LOOKS = (
    ("#c8372d", "circle"),
    ("#1f6fc0", "square"),
    ("#2b8040", "diamond"),
    ("#7a45b5", "pentagon"),
    ("#8a5a22", "hexagon"),
    ("#157f88", "shield"),
)

# An arrow's bow and its S-bend, in tile radii, the gentlest first.
_BENDS = sorted(
    itertools.product(np.linspace(-2.4, 2.4, 17), np.linspace(-1.8, 1.8, 9)),
    key=lambda bend: abs(bend[0]) + abs(bend[1]),
)
_LENGTH_COST = 0.4  # of an arrow, against covering tiles
_CAPTION_ROWS, _CAPTION_SIZE, _FACT_HEIGHT = 4, 13, 24
_SMOOTHING = 2  # drawn this many times larger, then scaled down


def _regular(corners: int, turn: float = 0, radii: Sequence[float] = (1,)) -> list[Point]:
    angles = (2 * math.pi * (corner + turn) / corners for corner in range(corners))
    return [
        (radii[at % len(radii)] * math.sin(angle), -radii[at % len(radii)] * math.cos(angle))
        for at, angle in enumerate(angles)
    ]


def _mirrored(*right_half: Point) -> list[Point]:
    return [*right_half, *((-x, y) for x, y in reversed(right_half))]


_SHAPES = {
    "circle": _regular(40),
    "square": _regular(4, 0.5, (1.2,)),
    "diamond": _regular(4, 0, (1.2,)),
    "triangle": [(x, y + 0.2) for x, y in _regular(3, 0, (1.15,))],
    "pentagon": _regular(5, 0, (1.12,)),
    "hexagon": _regular(6, 0.5, (1.1,)),
    "star": _regular(10, 0, (1.15, 0.48)),
    "spark": _regular(8, 0, (1.15, 0.35)),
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
    "puddle": [(x, y * 0.6) for x, y in _regular(14, 0, (1.1, 0.9))],
    "eye": _mirrored((0, -0.62), (0.55, -0.48), (1.1, 0), (0.55, 0.48), (0, 0.62)),
}


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size * _SMOOTHING)


class Canvas:
    def __init__(self, background: Image.Image | None = None) -> None:
        size = WIDTH * _SMOOTHING, HEIGHT * _SMOOTHING
        self.image = Image.new("RGB", size, PAPER) if background is None else background.copy()
        self._draw = ImageDraw.Draw(self.image)

    def finished(self) -> Image.Image:
        return self.image.reduce(_SMOOTHING)

    def shape(
        self, name: str, at: Point, radius: float, fill: str, edge: str | None = None
    ) -> None:
        corners = [(at[0] + radius * x, at[1] + radius * y) for x, y in _SHAPES[name]]
        self._draw.polygon(_scaled(corners), fill)
        if edge:
            self.line([*corners, *corners[:2]], edge, 1.5)

    def box(self, box: Box, fill: str, edge: str | None = None) -> None:
        corners = _scaled([box[:2], box[2:]])
        self._draw.rounded_rectangle(corners, 6 * _SMOOTHING, fill, edge, _SMOOTHING * 2)

    def line(self, points: Sequence[Point], colour: str, width: float) -> None:
        self._draw.line(_scaled(points), colour, round(width * _SMOOTHING), "curve")

    def arrow(
        self, places: Sequence[Point], start: int, end: int, radius: float, colour: str
    ) -> None:
        """An arrow from one tile to another, bent so that it covers the least of the rest."""
        tiles = np.array([complex(*place) for place in places])
        first, last, others = tiles[start], tiles[end], np.delete(tiles, [start, end])
        along = np.linspace(0, 1, 120)
        sideways = 1j * (last - first) / abs(last - first) * radius
        bow, wave = np.sin(np.pi * along) ** 0.5, np.sin(2 * np.pi * along)
        curves = [
            first + along * (last - first) + sideways * (a * bow + b * wave) for a, b in _BENDS
        ]

        def covering(curve: Any) -> float:
            depth = np.maximum(1.2 - abs(curve[:, None] - others) / radius, 0)
            return float((depth**2).sum() + _LENGTH_COST * abs(np.diff(curve)).sum() / radius)

        curve = min(curves, key=covering)
        curve = curve[(abs(curve - first) > 0.9 * radius) & (abs(curve - last) > 0.8 * radius)]
        tip, heading = curve[-1], (curve[-1] - curve[-3]) / abs(curve[-1] - curve[-3])
        size = min(13, 0.9 * radius)
        head = [tip, tip - heading * size * (1 + 0.5j), tip - heading * size * (1 - 0.5j)]
        shaft = [(z.real, z.imag) for z in curve if abs(z - tip) > 0.7 * size]
        self.line(shaft, WHITE, 5.5)
        self.line(shaft, colour, 3)
        self._draw.polygon(_scaled([(z.real, z.imag) for z in head]), colour, WHITE, _SMOOTHING)

    def tag(self, at: Point, text: str, size: float, fill: str = INK) -> None:
        """A few white letters on a patch of their own."""
        across, down = _font(max(round(size), 6)).getlength(text) / _SMOOTHING / 2 + 4, size * 0.65
        self.box((at[0] - across, at[1] - down, at[0] + across, at[1] + down), fill)
        self.text(at, text, size, WHITE, "mm")

    def text(
        self,
        at: Point,
        text: str,
        size: float,
        colour: str = INK,
        anchor: str = "lm",
        room: float = WIDTH,
    ) -> None:
        """One line, cut short where it has no room."""
        font = _font(max(round(size), 6))
        text = "".join(letter if letter.isprintable() else " " for letter in text[:200])
        while len(text) > 4 and font.getlength(text) > room * _SMOOTHING:
            text = f"{text[:-4]}..."
        self._draw.text(_scaled([at])[0], text, colour, font, anchor)

    def facts(self, values: Mapping[str, object], top: float = BOARD_BOX[1]) -> float:
        """A card of names and values beside the board. Returns where the room below it begins."""
        bottom = top + 12 + _FACT_HEIGHT * len(values)
        self.box((PANEL_LEFT, top, PANEL_RIGHT, bottom), WHITE)
        for row, (name, value) in enumerate(values.items()):
            y = top + 6 + _FACT_HEIGHT * (row + 0.5)
            self.text((PANEL_LEFT + 12, y), name, 14, FAINT)
            self.text((PANEL_RIGHT - 12, y), str(value), 14, INK, "rm")
        return bottom + 8

    def figure(self, scene: Scene, seat: int, at: Point, radius: float) -> None:
        colour, shape = FIGURE_LOOKS[scene.cast.looks[seat]]
        self.shape(shape, at, radius, colour, WHITE)
        self.text(at, str(seat), radius * 1.35, WHITE, "mm")

    def crowd(self, scene: Scene, seats: Sequence[int], at: Point, radius: float) -> None:
        """The figures that stand on one tile of this radius."""
        spots = _regular(len(seats), 0.5, (0.62 * radius,)) if len(seats) > 1 else [(0.0, 0.0)]
        for seat, (x, y) in zip(seats, spots, strict=True):
            self.figure(
                scene, seat, (at[0] + x, at[1] + y), radius * (0.68 if len(seats) < 2 else 0.5)
            )

    def captions(self, scene: Scene, title: str, running: bool = False) -> None:
        self.headings(title, scene.lines, running)

    def headings(self, title: str, sentences: Sequence[str], running: bool = False) -> None:
        """The title above the board, and the last sentences below it: a row each, or `running`."""
        left, right = BOARD_BOX[0], BOARD_BOX[2]
        room = right - left - 24
        self.text((left + 8, 28), title, 20, room=room)
        self.box((left, 548, right, HEIGHT - 10), WHITE)
        rows = list(sentences)
        while running and len(rows := _run_together(sentences, room)) > _CAPTION_ROWS:
            sentences = sentences[1:]
        for index, row in enumerate(rows := rows[-_CAPTION_ROWS:]):
            colour = INK if running or index == len(rows) - 1 else FAINT
            self.text((left + 12, 561 + 18.5 * index), row, _CAPTION_SIZE, colour, room=room)


def _run_together(sentences: Sequence[str], room: float) -> list[str]:
    rows: list[str] = []
    for first, *rest in paragraphs(sentences):
        rows.append(first)
        for sentence in rest:
            joined = f"{rows[-1]}  {sentence}"
            fits = _font(_CAPTION_SIZE).getlength(joined) <= room * _SMOOTHING
            rows[-1:] = [joined] if fits else [rows[-1], sentence]
    return rows


class Winding:
    """Places along a path that winds up from the bottom left, and a radius that suits them."""

    def __init__(self, count: int) -> None:
        left, top, right, bottom = BOARD_BOX
        width, height = right - left, bottom - top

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

    def draw_path(self, canvas: Canvas, colour: str) -> None:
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


def _scaled(points: Sequence[Point]) -> list[Point]:
    return [(x * _SMOOTHING, y * _SMOOTHING) for x, y in points]
