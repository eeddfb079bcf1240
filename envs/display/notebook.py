"""States and games as a notebook shows them."""

import io

from PIL import Image

from ...common.showing import Part, Picture, TextTable, as_html
from ..engine.game import Game
from ..engine.state import State
from .narrator import drawn
from .rendering import scene_of
from .scenes import Scene


def picture_of(game: Game, scene: Scene) -> Picture:
    png, image = io.BytesIO(), drawn(game, scene)
    image.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png, "PNG")
    return Picture(png.getvalue(), f"The board of {game.label}")


def state_html(state: State) -> str:
    return as_html([picture_of(state.game, scene_of(state, None))])


def game_html(game: Game) -> str:
    rows = [
        [
            name,
            game.settings.as_word(name).replace(";", ", ")
            if isinstance(value, list)
            else str(value),
        ]
        for name, value in game.settings.plain().items()
    ]
    title = f"{game.label}: {game.summary}" if game.summary else game.label
    start = picture_of(game, scene_of(game.new_state(), None))
    parts: list[Part] = [start, TextTable(title, ["setting", "value"], rows)]
    return as_html(parts)
