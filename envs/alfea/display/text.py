"""Alfea as plain text."""

from ...display.scenes import Scene
from ..game import Alfea
from ..settings import COLOUR_NAMES

_PER_ROW = 13


def describe(game: Alfea, scene: Scene) -> str:
    view, course = scene.view, game.settings.course
    labels = ["Start", *(COLOUR_NAMES[colour] for colour in course), "Alfea"]
    cells = [
        (
            f"{position}{'*' * (position == game.settings.fountain)}",
            label,
            "".join(str(seat) for seat, at in enumerate(view["positions"]) if at == position)
            + "T" * (view["trix"] == position),
        )
        for position, label in enumerate(labels)
    ]
    lines = [
        f"Round {view['round']} of {game.settings.rounds}. Magic chips: fairies "
        f"{sum(view['magic'])}, Trix {view['trix_magic']}, on Alfea {view['prizes_left']}."
    ]
    for first in range(0, len(cells), _PER_ROW):
        numbers, colours, pieces = zip(*cells[first : first + _PER_ROW], strict=True)
        lines.append("".join(f"{number:<7}" for number in numbers))
        lines.append("".join(f"{colour:<7}" for colour in colours))
        lines.append("".join(f"{piece or '.':<7}" for piece in pieces))
    lines.append("Digits are fairies, T is the Trix, * is the Red Fountain.")
    shown = (scene.highlight or view)["shown"]
    for seat, name in enumerate(scene.cast.names):
        chips = ["?" if chip is None else COLOUR_NAMES[chip] for chip in scene.hand_of(seat)]
        showed = "" if shown[seat] is None else f"; showed {COLOUR_NAMES[shown[seat]]}"
        holds = " ".join(chips) or "nothing"
        lines.append(f"{seat} {name}: {view['magic'][seat]} magic; holds {holds}{showed}")
    return "\n".join(line.rstrip() for line in lines)
