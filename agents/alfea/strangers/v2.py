"""Version 2 of the strangers' task: the same partners, with responses that are near the best."""

import functools
import json
from pathlib import Path
from typing import Any

from ....common.errors import whole_number
from ....envs.engine.game import Game
from . import FOLDER, checked_name, shipped
from . import names_in as names_in

ANCHORS, TEAMMATE = FOLDER / "anchors-v2.json", FOLDER.parent / "teammate-v2.safetensors"


def response(game: Game, to: str = "", seats: int = 1) -> Any:
    """The best known response to a stranger, for one seat or for a pair."""
    return shipped(response_file(checked_name(to), whole_number("seats", seats, 1, 2)), game)


def teammate(game: Game, sample: bool = False) -> Any:
    return shipped(TEAMMATE, game, sample)


def response_file(name: str, seats: int) -> Path:
    return FOLDER / "responses-v2" / f"{name}-{seats}.safetensors"


@functools.cache
def anchors() -> dict[str, Any]:
    """By stranger and number of seats: the team wins of `random` and of the response."""
    stored: dict[str, Any] = json.loads(ANCHORS.read_text(encoding="utf-8"))["strangers"]
    return stored
