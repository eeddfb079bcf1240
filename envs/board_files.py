"""Writing a game as a TOML file to start a board of one's own from."""

import json
import textwrap
from typing import Any

from .engine.game import Game
from .engine.registry import BOARD_VERSION

_PER_ROW = 9


def board_file(game: Game) -> str:
    name, kind = game.identity()["game"], type(game.settings)
    lines = [f'game = "{name}"', f"version = {BOARD_VERSION}  # of this file's format"]
    for name, value in game.settings.spelled_out().items():
        meaning = kind.model_fields[name].description or name
        note = meaning[0].upper() + meaning[1:] + f". Allowed: {kind.allowed(name)}"
        lines += ["", *(f"# {line}" for line in textwrap.wrap(note, 96))]
        entry = f"{name} = {_as_toml(value)}".splitlines()
        # Left as a comment, it keeps following the other settings.
        follows = name in kind.following and name not in game.given
        lines += [f"# {line}" for line in entry] if follows else entry
    return "\n".join(lines) + "\n"


def _as_toml(value: Any) -> str:
    if not isinstance(value, list) or (len(value) <= _PER_ROW and dict not in map(type, value)):
        return _on_one_line(value)
    if any(isinstance(item, dict) for item in value):
        rows = [f"{_on_one_line(item)}," for item in value]
    else:
        rows = [
            ", ".join(map(_on_one_line, value[at : at + _PER_ROW])) + ","
            for at in range(0, len(value), _PER_ROW)
        ]
    return "\n".join(["[", *(f"    {row}" for row in rows), "]"])


def _on_one_line(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_on_one_line(item)}' for key, item in value.items())} }}"
    return json.dumps(value)
