"""Pictures of states and boards, for notebooks, reports and files."""

import io
from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from ...common.errors import InputError
from ...common.showing import Part, Picture, TextTable, as_html
from ..engine.game import Game
from ..engine.state import State
from .narrator import Words, drawn
from .rendering import scene_of
from .scenes import Scene

_PICTURE_KINDS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".pdf": "PDF"}


def picture_of(game: Game, scene: Scene) -> Picture:
    return _picture(game, drawn(game, scene))


def board_picture(
    game: Game, notes: Mapping[int | str, str] | None = None, caption: str = ""
) -> Picture:
    """The board with nobody on it, and with `notes` on its tiles and cards."""
    return _picture(game, Words(game, "design").draw_board(game, notes or {}, caption))


def board_picture_file(path: Path, game: Game) -> bytes:
    """What a file of that name would hold. A PDF has no dates, so that one board gives one file."""
    if (kind := _PICTURE_KINDS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: a picture's name must end in {', '.join(_PICTURE_KINDS)}")
    image, file = Words(game, "design").draw_board(game, {}, ""), io.BytesIO()
    image.save(file, kind, creationDate=None, modDate=None)
    return file.getvalue()


def _picture(game: Game, image: Image.Image) -> Picture:
    png = io.BytesIO()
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
    parts: list[Part] = [board_picture(game), TextTable(title, ["setting", "value"], rows)]
    return as_html(parts)
