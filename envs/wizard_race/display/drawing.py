"""The race as a picture. Every event has a symbol of its own."""

import functools
from collections.abc import Sequence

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
from ...display.scenes import Scene, View
from ...display.shapes import Box, Point
from .. import effects
from ..game import WizardRace
from .narration import fighters, place

# Tile colour, symbol and legend.
_EVENTS = {
    "forest_path": ("#9bd48a", "arrow", "forest path"),
    "water_spirit": ("#8fcdf2", "drop", "water spirit"),
    "spirits": ("#d6f09a", "spark", "spirits"),
    "ill_wind": ("#f2a39a", "bolt", "ill wind"),
    "swamp": ("#b9ad7c", "puddle", "swamp"),
    "vines": ("#7fc7b0", "hourglass", "vines"),
    "trees": ("#69ad78", "tree", "trees"),
    "troll": ("#c6c2bb", "bridge", "troll"),
    "rival": ("#f5bd7a", "sword", "old rival"),
    "omen": ("#cfb3ef", "eye", "omen"),
}
_ARROWS = {"forest_path": "#2b8040", "water_spirit": "#1f6fc0", "ill_wind": "#c8372d"}
_MEADOW, _ROAD, _HURT = "#e6efd9", "#d5c39a", "#c8372d"
_TILE_SIZE = 0.92  # of the path's radius


def draw(game: WizardRace, scene: Scene) -> Image.Image:
    background, path = empty_board(game)
    canvas, view = Canvas(background), scene.view
    canvas.headings(title_of(game, view), scene.lines)
    tiles = [int(game.board["tile"][0, position]) for position in view["positions"]]
    for tile in sorted(set(tiles)):
        seats = [seat for seat, at in enumerate(tiles) if at == tile]
        (x, y), radius = path.places[tile], max(path.radius, 15)
        if tile < game.settings.tiles:  # its number moves out from under the pawns
            event = effects.EVENT_NAMES[game.board["event"][0, tile]]
            fill = _EVENTS[event][0] if event in _EVENTS else WHITE
            canvas.shape("circle", (x, y), path.radius * _TILE_SIZE, fill, INK)
        canvas.crowd(scene, seats, (x, y), radius)
        if tile < game.settings.tiles:
            canvas.tag((x, y + radius * 1.25), str(tile or "Start"), max(radius * 0.45, 9))
    top = _wizards(canvas, game, scene)
    if fight := scene.highlight or view["fight"]:
        _fight(canvas, game, scene, fight, top)
    elif view.get("dice"):
        canvas.text(
            (PANEL_LEFT + 12, top + 18), f"Foresight: {' or '.join(map(str, view['dice']))}", 16
        )
    return canvas.finished()


def title_of(game: WizardRace, view: View) -> str:
    name = "Spellbook" if game.hand_limit else "The Wizard Race"
    return f"{name}: turn {min(view['turns'] + 1, game.settings.max_turns):,}"


@functools.lru_cache(maxsize=4)
def empty_board(game: WizardRace, badged: tuple[int, ...] = ()) -> tuple[Image.Image, Winding]:
    path = draw_course(canvas := Canvas(), game, BOARD_BOX, badged)
    for index, (event, words) in enumerate(legend_of(game).items()):
        x, y = PANEL_LEFT + 14 + 128 * (index % 2), 520 + 24 * (index // 2)
        draw_event(canvas, (x, y), 10, event)
        canvas.text((x + 16, y), words, 13)
    return canvas.image, path


def draw_course(canvas: Canvas, game: WizardRace, box: Box, badged: Sequence[int] = ()) -> Winding:
    """Arrows leave room for a badge on each of the tiles that are `badged`."""
    settings = game.settings
    path = Winding(settings.tiles + 1, box)
    canvas.box(box, _MEADOW)
    path.draw_path(canvas, _ROAD)
    events, radius = {event.tile: event for event in settings.events}, path.radius * _TILE_SIZE
    for tile, (x, y) in enumerate(path.places):
        if tile == settings.tiles:
            canvas.shape("circle", (x, y), radius * 1.15, INK)
            canvas.shape("hat", (x, y), radius * 0.75, GOLD)
        elif tile in events:
            colour, symbol, _ = _EVENTS[events[tile].event]
            canvas.shape("circle", (x, y), radius, colour, INK)
            canvas.shape(symbol, (x, y - radius * 0.25), radius * 0.42, INK)
            canvas.text((x, y + radius * 0.58), str(tile), radius * 0.52, INK, "mm")
        else:
            canvas.shape("circle", (x, y), radius, WHITE, FAINT)
            canvas.text((x, y), str(tile or "Start"), radius * 0.66, FAINT, "mm")
    carrying = [event for event in settings.events if event.to is not None]
    ends = [(event.tile, event.to) for event in carrying if event.to is not None]
    for event, curve in zip(carrying, path.routes(ends, radius, badged), strict=True):
        canvas.arrow(curve, min(13, 0.6 * radius), _ARROWS[event.event])
    return path


def legend_of(game: WizardRace) -> dict[str, str]:
    """A few words for each kind of event that the board has."""
    used = {event.event for event in game.settings.events}
    return {
        event: words + _effect(event) for event, (*_, words) in _EVENTS.items() if event in used
    }


def _effect(event: str) -> str:
    row = effects.EVENTS[effects.EVENT_NAMES.index(event)]
    if row.decided != effects.AT_ONCE:
        return ""
    return f" {row.effect.steps:+}" * bool(row.effect.steps) + ": wait" * row.effect.misses_turn


def draw_event(canvas: Canvas, at: Point, radius: float, event: str) -> None:
    colour, symbol, _ = _EVENTS[event]
    canvas.shape("circle", at, radius, colour, INK)
    canvas.shape(symbol, at, radius * 0.6, INK)


def draw_heart(canvas: Canvas, at: Point, radius: float, whole: bool) -> None:
    canvas.shape("heart", at, radius, _HURT if whole else WHITE, _HURT)


def _wizards(canvas: Canvas, game: WizardRace, scene: Scene) -> float:
    """Draw a card for each wizard, and return where the room below them begins."""
    view, left, height = scene.view, PANEL_LEFT, 62 if game.hand_limit else 44
    for seat, name in enumerate(scene.cast.names):
        top = 52 + (height + 6) * seat
        lit = view["winner"] if view["phase"] == "over" else view["mover"]
        canvas.box((left, top, PANEL_RIGHT, top + height), WHITE, GOLD if seat == lit else None)
        canvas.figure(scene, seat, (left + 22, top + 21), 11)
        canvas.text((left + 42, top + 21), name, 15, room=115)
        canvas.text(
            (PANEL_RIGHT - 10, top + 21), place(game, view["positions"][seat]), 13, FAINT, "rm"
        )
        if view["misses_turn"][seat]:
            canvas.shape("hourglass", (left + 166, top + 21), 8, _HURT)
        for index, card in enumerate(scene.hand_of(seat)):
            x = left + 8 + 60 * index
            canvas.box((x, top + 37, x + 57, top + 56), "#c3c8cf" if card is None else "#e6dbf7")
            canvas.text(
                (x + 28.5, top + 47),
                "?" if card is None else effects.CARD_NAMES[card],
                11,
                INK,
                "mm",
            )
    return 52 + (height + 6) * game.num_players


def _fight(canvas: Canvas, game: WizardRace, scene: Scene, fight: View, top: float) -> None:
    left = PANEL_LEFT
    over = "winner" in fight
    title, edge = "The old rival" if None in fight["sides"] else "Duel", FAINT if over else _HURT
    canvas.box((left, top, PANEL_RIGHT, top + 106), WHITE, edge)
    canvas.text((left + 12, top + 17), title + ": the fight is over" * over, 15, edge)
    for side, name in enumerate(fighters(fight, scene.cast.names)):
        y = top + 41 + 22 * side
        if side == fight.get("winner"):
            canvas.shape("star", (left + 18, y), 8, GOLD, INK)
        elif side == fight["attacker"]:
            canvas.shape("sword", (left + 18, y), 8, INK)
        points = game.settings.hit_points
        pitch = min(22, 120 / points)
        canvas.text((left + 32, y), name, 14, room=200 - pitch * points)
        for point in range(points):
            at = PANEL_RIGHT - 10 - pitch * (points - point - 0.5), y
            draw_heart(canvas, at, pitch * 0.38, point < fight["hit_points"][side])
    canvas.text((left + 12, top + 89), fight.get("exchange", ""), 13, room=PANEL_RIGHT - left - 20)
