"""The race's generators of boards: any course, events, fights and deck, and any wizards."""

from typing import Any

import numpy as np

from ..boards import some_changed
from ..engine import registry
from ..engine.game import Game
from ..engine.playouts import random_playouts
from . import effects
from .records import MAX_WIZARDS

_OTHER_RULES: dict[str, list[Any]] = {
    "hit_points": [1, 2, 4, 5],
    "strengths": [[1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 2, 2], [0, 1, 1, 1, 1, 4]],
    "duel_steps": [1, 2, 4, 6],
    "rival_steps": [2, 3, 4, 7],
    "troll_steps": [1, 2, 4, 5],
    "hand_limit": [1, 1, 3, 4],
}
_CHANGED = 0.25  # how often each of those, and the deck, is not the default
_TILES, _EVENTS_A_TILE, _CARRY = (12, 100), (0.15, 0.45), (3, 16)
_SHORT_LAP, _LAPS = 30, [1, 1, 1, 1, 1, 2, 3]
_TRIAL_GAMES, _MOST_EDGE, _MOST_DECISIONS_A_TILE = 256, 0.2, 1.0  # in random play, for each seat


def varied(game: Game, rng: np.random.Generator) -> dict[str, Any] | None:
    settings: dict[str, Any] = {"tiles": round(np.exp(rng.uniform(*np.log(_TILES))))}
    if settings["tiles"] <= _SHORT_LAP:
        settings["laps"] = int(rng.choice(_LAPS))
    settings |= some_changed(game, _OTHER_RULES, _CHANGED, rng)
    if "deck" in type(game.settings).model_fields and rng.random() < _CHANGED:
        settings["deck"] = rng.integers(0, 4, effects.CARDS).tolist()
    tiles = int((settings | game.given)["tiles"])
    settings["events"] = _events(game.settings.usual_events, tiles, rng)
    return settings if _is_a_race(registry.load(game, **settings | game.given)) else None


def tables(game: Game, rng: np.random.Generator) -> dict[str, Any] | None:
    """Any number of wizards, on the game's own board or, as often, on a varied one."""
    players = {"players": int(rng.integers(2, MAX_WIZARDS + 1))}
    if rng.random() < 0.5:
        return players
    settings = varied(registry.load(game, **players | game.given), rng)
    return settings and settings | players


def _events(usual: Any, tiles: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each kind is as common as on the default board."""
    count, events = round(tiles * rng.uniform(*_EVENTS_A_TILE)), []
    for tile in sorted(rng.choice(np.arange(1, tiles), count, replace=False).tolist()):
        name = usual[rng.integers(len(usual))]["event"]
        way = effects.EVENTS[effects.EVENT_NAMES.index(name)].carries
        carry = min(int(rng.integers(*_CARRY)), tiles // 3)
        to = min(max(tile + way * carry, 1), tiles - 1)
        if not way or to != tile:
            events.append({"tile": tile, "event": name, "to": to if way else None})
    return events


def _is_a_race(board: Game) -> bool:
    """No seat has it won from the start, and no trap holds the wizards for long."""
    played, seats = random_playouts(board, _TRIAL_GAMES), board.num_players
    edges = (played.returns > 0).mean(axis=0) - 1 / seats
    longest = _MOST_DECISIONS_A_TILE * seats * board.settings.hat
    return bool(np.abs(edges).max() <= _MOST_EDGE and played.decisions.mean() <= longest)
