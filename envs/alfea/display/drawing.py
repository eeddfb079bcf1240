"""Alfea as a picture. Every colour has a symbol of its own."""

import functools

from PIL import Image

from ...display.canvas import (
    BOARD_BOX,
    FAINT,
    GOLD,
    INK,
    PANEL_LEFT,
    PANEL_RIGHT,
    WHITE,
    Canvas,
)
from ...display.paths import Winding
from ...display.scenes import Scene
from ...display.shapes import Box, Point
from ..game import Alfea

_CHIPS = (
    ("#e5534b", "heart"),
    ("#f59a3c", "triangle"),
    ("#f3d64e", "star"),
    ("#63bd6b", "tree"),
    ("#5aa5e8", "drop"),
    ("#a982d9", "diamond"),
    ("#f3a5cb", "cross"),
    ("#fbfbfb", "square"),
)
_SKY, _CLOUD, _FOUNTAIN, _TRIX = "#e2eef7", "#ffffff", "#a3161c", "#2c1a3d"


def draw(game: Alfea, scene: Scene) -> Image.Image:
    background, path = empty_board(game)
    canvas, view, radius = Canvas(background), scene.view, path.radius
    over = " is over" * (view["phase"] == "round_over")
    title = f"Alfea: round {view['round']} of {game.settings.rounds}{over}"
    canvas.headings(title, scene.lines, running=True)
    x, y = path.places[game.alfea]
    chips = sum(game.settings.prizes)
    for chip in range(view["prizes_left"]):
        across = (chip - (chips - 1) / 2) * radius * min(0.6, 2 / chips)
        draw_magic(canvas, (x + across, y - radius * 1.1), radius * 0.28)
    for position in sorted(set(view["positions"])):
        seats = [seat for seat, at in enumerate(view["positions"]) if at == position]
        if 0 < position < game.alfea:  # so that no scrap of its symbol shows between them
            fill = _CHIPS[game.settings.course[position - 1]][0]
            canvas.shape("circle", path.places[position], radius * 0.85, fill, INK)
        canvas.crowd(scene, seats, path.places[position], radius * 0.85)
    x, y = path.places[view["trix"]]
    draw_trix(canvas, (x + radius * 0.7, y - radius * 0.75), radius * 0.5)
    _panel(canvas, game, scene)
    return canvas.finished()


@functools.lru_cache(maxsize=4)
def empty_board(game: Alfea) -> tuple[Image.Image, Winding]:
    path = draw_course(canvas := Canvas(), game, BOARD_BOX)
    return canvas.image, path


def draw_course(canvas: Canvas, game: Alfea, box: Box) -> Winding:
    path = Winding(game.alfea + 1, box)
    canvas.box(box, _SKY)
    path.draw_path(canvas, _CLOUD)
    radius = path.radius * 0.85
    for position, (x, y) in enumerate(path.places):
        label, colour = str(position), FAINT
        if position == 0:
            label = "Start"
            canvas.shape("circle", (x, y), radius, _CLOUD, FAINT)
        elif position == game.alfea:
            label = "Alfea"
            canvas.shape("castle", (x, y), radius, "#f0c6dc", INK)
        else:
            if position == game.settings.fountain:
                label, colour = f"{position} Fountain", _FOUNTAIN
                canvas.shape("circle", (x, y), radius * 1.16, _FOUNTAIN)
            draw_chip(canvas, (x, y), radius, game.settings.course[position - 1])
        canvas.text((x, y + radius * 1.16 + 7), label, min(13, radius * 0.55), colour, "mm")
    return path


def draw_chip(canvas: Canvas, at: Point, radius: float, colour: int | None) -> None:
    if colour is None:
        canvas.shape("circle", at, radius, "#c3c8cf", FAINT)
        canvas.text(at, "?", radius * 1.2, INK, "mm")
    else:
        canvas.shape("circle", at, radius, _CHIPS[colour][0], INK)
        canvas.shape(_CHIPS[colour][1], at, radius * 0.48, INK)


def draw_trix(canvas: Canvas, at: Point, radius: float) -> None:
    canvas.shape("hexagon", at, radius, _TRIX, WHITE)
    canvas.shape("bolt", at, radius * 0.7, "#d9c2ff")


def draw_magic(canvas: Canvas, at: Point, radius: float) -> None:
    canvas.shape("spark", at, radius, GOLD, INK)


def _panel(canvas: Canvas, game: Alfea, scene: Scene) -> None:
    view, left = scene.view, PANEL_LEFT
    shown = (scene.highlight or view)["shown"]
    canvas.text((left + 12, 38), "in hand", 12, FAINT)
    canvas.text((PANEL_RIGHT - 30, 38), "shown", 12, FAINT, "mm")
    for seat, name in enumerate(scene.cast.names):
        top = 52 + 82 * seat
        canvas.box((left, top, PANEL_RIGHT, top + 74), WHITE)
        canvas.figure(scene, seat, (left + 22, top + 20), 11)
        canvas.text((left + 42, top + 20), name, 15, room=110)
        _magic(canvas, (left + 164, top + 20), view["magic"][seat])
        for index, chip in enumerate(scene.hand_of(seat)):
            draw_chip(canvas, (left + 24 + 31 * index, top + 53), 13, chip)
        if shown[seat] is not None:
            draw_chip(canvas, (PANEL_RIGHT - 30, top + 31), 19, shown[seat])
            if shown.count(shown[seat]) > 1:
                canvas.text((PANEL_RIGHT - 30, top + 62), "clash", 12, _FOUNTAIN, "mm")
    top = 52 + 82 * game.num_players
    canvas.box((left, top, PANEL_RIGHT, top + 40), WHITE)
    draw_trix(canvas, (left + 22, top + 20), 12)
    canvas.text((left + 42, top + 20), "The Trix", 15)
    _magic(canvas, (left + 164, top + 20), view["trix_magic"])


def _magic(canvas: Canvas, at: Point, count: int) -> None:
    draw_magic(canvas, at, 8)
    canvas.text((at[0] + 13, at[1]), str(count), 15)
