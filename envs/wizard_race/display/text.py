"""The race as plain text."""

from ...display.scenes import Scene
from .. import effects
from ..game import WizardRace
from .narration import fight_in_words, place

_PER_ROW, _WIDTH = 8, 10
_SHORT_NAMES = {"forest_path": "path", "ill_wind": "wind", "water_spirit": "water"}


def describe(game: WizardRace, scene: Scene) -> str:
    view, settings, names = scene.view, game.settings, scene.cast.names
    labels = {settings.tiles: "HAT"} | {
        event.tile: _SHORT_NAMES.get(event.event, event.event)
        + (f">{event.to}" if event.to else "")
        for event in settings.events
    }
    tiles = [game.board["tile"][0, position] for position in view["positions"]]
    lines = []
    for first in range(1, settings.tiles + 1, _PER_ROW):
        row = range(first, min(first + _PER_ROW, settings.tiles + 1))
        here = ["".join(str(seat) for seat, at in enumerate(tiles) if at == tile) for tile in row]
        cells = [
            f"{tile}[{who}]" if who else str(tile) for tile, who in zip(row, here, strict=True)
        ]
        lines.append("".join(f"{cell:<{_WIDTH}}" for cell in cells))
        lines.append("".join(f"{labels.get(tile, '.'):<{_WIDTH}}" for tile in row))
    for seat, name in enumerate(names):
        cards = ["?" if card is None else effects.CARD_NAMES[card] for card in scene.hand_of(seat)]
        facts = [f"at {place(game, view['positions'][seat])}"]
        facts += [f"holds {', '.join(cards)}"] * bool(cards)
        facts += ["misses a turn"] * view["misses_turn"][seat]
        facts += ["to move"] * (seat == view["mover"] and view["phase"] != "over")
        lines.append(f"[{seat}] {name}: {'; '.join(facts)}")
    if fight := scene.highlight or view["fight"]:
        lines.append(fight_in_words(fight, names))
    return "\n".join(line.rstrip() for line in lines)
