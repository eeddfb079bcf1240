"""Writing a game as a TOML file to start a board of one's own from."""

import json
import textwrap
from typing import Any

from ..alfea.settings import COLOUR_NAMES
from .game import Game
from .registry import BOARD_VERSION

_FOLLOWERS = ("course", "max_turns")  # left as comments, they keep following other settings


def board_file(game: Game) -> str:
    lines = [f'game = "{game.name}"', f"version = {BOARD_VERSION}  # of this file's format"]
    kind = type(game.settings)
    for name, value in game.settings.plain().items():
        note = f"{kind.model_fields[name].description}. Allowed: {kind.allowed(name)}"
        lines += ["", *(f"# {line}" for line in textwrap.wrap(note[0].upper() + note[1:], 96))]
        entry = f"{name} = {_as_toml(name, value)}".splitlines()
        follows = name in _FOLLOWERS and name not in game.given
        lines += [f"# {line}" for line in entry] if follows else entry
    return "\n".join(lines) + "\n"


def _as_toml(name: str, value: Any) -> str:
    if name == "course":
        names = ", ".join(json.dumps(COLOUR_NAMES[colour]) for colour in value)
        rows = textwrap.wrap(f"{names},", 90)
    elif name == "events":
        tables = (
            ", ".join(f"{key} = {json.dumps(item)}" for key, item in one.items()) for one in value
        )
        rows = [f"{{ {table} }}," for table in tables]
    else:
        return json.dumps(value)
    return "\n".join(["[", *(f"    {row}" for row in rows), "]"])
