"""Simple shapes on an image, and the parts of a picture that both games have."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from .scenes import Scene, paragraphs
from .shapes import SHAPES, Box, Point, crowd_spots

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

_CAPTION_ROWS, _CAPTION_SIZE, _FACT_HEIGHT = 4, 13, 24
_SMOOTHING = 2  # drawn this many times larger, then scaled down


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

    def polygon(self, corners: Sequence[Point], fill: str, edge: str | None = None) -> None:
        self._draw.polygon(_scaled(corners), fill)
        if edge:
            self.line([*corners, *corners[:2]], edge, 1.5)

    def box(self, box: Box, fill: str, edge: str | None = None) -> None:
        corners = _scaled([box[:2], box[2:]])
        self._draw.rounded_rectangle(corners, 6 * _SMOOTHING, fill, edge, _SMOOTHING * 2)

    def line(self, points: Sequence[Point], colour: str, width: float) -> None:
        self._draw.line(_scaled(points), colour, round(width * _SMOOTHING), "curve")

    def letters(self, at: Point, text: str, size: int, colour: str, anchor: str) -> None:
        self._draw.text(_scaled([at])[0], text, colour, _font(size), anchor)

    # All below is drawn with those four, so it serves `SvgCanvas` too.

    def shape(
        self, name: str, at: Point, radius: float, fill: str, edge: str | None = None
    ) -> None:
        corners = [(at[0] + radius * x, at[1] + radius * y) for x, y in SHAPES[name]]
        self.polygon(corners, fill, edge)

    def arrow(self, curve: Sequence[Point], size: float, colour: str) -> None:
        """Its head is this large, and ends where the curve does."""
        points = [complex(*point) for point in curve]
        tip = points[-1]
        shaft = [point for point in points if abs(point - tip) > 0.7 * size]
        heading = (tip - shaft[-1]) / abs(tip - shaft[-1])
        head = [tip, tip - heading * size * (1 + 0.5j), tip - heading * size * (1 - 0.5j)]
        for paint, width in ((WHITE, 5.5), (colour, 3)):
            self.line([(point.real, point.imag) for point in shaft], paint, width)
        self.polygon([(point.real, point.imag) for point in head], colour, WHITE)

    def tag(self, at: Point, text: str, size: float) -> None:
        """A few white letters on a patch of their own."""
        across, down = _font(max(round(size), 6)).getlength(text) / _SMOOTHING / 2 + 4, size * 0.65
        self.box((at[0] - across, at[1] - down, at[0] + across, at[1] + down), INK)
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
        font = _font(size := max(round(size), 6))
        text = "".join(letter if letter.isprintable() else " " for letter in text[:200])
        while len(text) > 4 and font.getlength(text) > room * _SMOOTHING:
            text = f"{text[:-4]}..."
        self.letters(at, text, size, colour, anchor)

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
        self.pawn(at, radius, scene.cast.looks[seat], seat)

    def pawn(self, at: Point, radius: float, look: int, seat: int) -> None:
        colour, shape = FIGURE_LOOKS[look % len(FIGURE_LOOKS)]
        self.shape(shape, at, radius, colour, WHITE)
        self.text(at, str(seat), radius * 1.35, WHITE, "mm")

    def crowd(self, scene: Scene, seats: Sequence[int], at: Point, radius: float) -> None:
        """The figures that stand on one tile of this radius."""
        for seat, (x, y, size) in zip(seats, crowd_spots(len(seats)), strict=True):
            self.figure(scene, seat, (at[0] + radius * x, at[1] + radius * y), radius * size)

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


def _scaled(points: Sequence[Point]) -> list[Point]:
    return [(x * _SMOOTHING, y * _SMOOTHING) for x, y in points]
