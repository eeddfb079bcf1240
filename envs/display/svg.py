"""A canvas that writes SVG, so that the browser's boards are the pictures' own."""

import html
from collections.abc import Sequence

from .canvas import Canvas
from .shapes import Box, Point

_ANCHORS = {"l": "start", "m": "middle", "r": "end"}


class SvgCanvas(Canvas):
    def __init__(self) -> None:
        self._elements: list[str] = []

    def document(self, box: Box) -> str:
        """What has been drawn within this box."""
        left, top, right, bottom = box
        view = f'viewBox="{left} {top} {right - left} {bottom - top}"'
        return f'<svg xmlns="http://www.w3.org/2000/svg" {view}>{"".join(self._elements)}</svg>'

    def polygon(self, corners: Sequence[Point], fill: str, edge: str | None = None) -> None:
        self._add("polygon", points=_listed(corners), fill=fill, **_stroke(edge, 1.5))

    def box(self, box: Box, fill: str, edge: str | None = None) -> None:
        left, top, right, bottom = box
        place = {"x": left, "y": top, "width": right - left, "height": bottom - top}
        self._add("rect", **place, rx=6, fill=fill, **_stroke(edge, 2))

    def line(self, points: Sequence[Point], colour: str, width: float) -> None:
        self._add("polyline", points=_listed(points), fill="none", **_stroke(colour, width))

    def letters(self, at: Point, text: str, size: int, colour: str, anchor: str) -> None:
        placed = {"text_anchor": _ANCHORS[anchor[0]], "dominant_baseline": "central"}
        self._add("text", text, x=at[0], y=at[1], font_size=size, fill=colour, **placed)

    def shape(
        self, name: str, at: Point, radius: float, fill: str, edge: str | None = None
    ) -> None:
        if name == "circle":
            self._add("circle", cx=at[0], cy=at[1], r=radius, fill=fill, **_stroke(edge, 1.5))
        else:
            super().shape(name, at, radius, fill, edge)

    def _add(self, tag: str, text: str = "", /, **attributes: object) -> None:
        written = "".join(
            f' {name.replace("_", "-")}="{_written(value)}"' for name, value in attributes.items()
        )
        self._elements.append(f"<{tag}{written}>{html.escape(text)}</{tag}>")


def _written(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else html.escape(str(value))


def _listed(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _stroke(colour: str | None, width: float) -> dict[str, object]:
    return {"stroke": colour, "stroke_width": width, "stroke_linejoin": "round"} if colour else {}
