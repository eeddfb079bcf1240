"""Alfea's board as its designer sees it."""

from collections.abc import Mapping

from PIL import Image

from ...display.canvas import Canvas
from ..game import Alfea
from .drawing import empty_board

_KEY = (
    "A chip flies a fairy to the next free tile of its colour.",
    "The Trix set out from the Red Fountain, and move one tile a turn.",
)


def draw_board(game: Alfea, notes: Mapping[int | str, str], caption: str) -> Image.Image:
    settings, canvas = game.settings, Canvas(empty_board(game)[0])
    canvas.headings(game.label, caption.splitlines() or _KEY)
    canvas.facts(
        {
            "fairies": settings.players,
            "rounds": settings.rounds,
            "turns before the Trix arrive": game.alfea - settings.fountain,
            "prizes": ", ".join(map(str, settings.prizes)),
            "colours": settings.colours,
            "chips of each": settings.chips_per_colour,
            "chips in a hand": settings.hand_size,
            "glory": f"{settings.glory:g}",
        }
    )
    return canvas.finished()
