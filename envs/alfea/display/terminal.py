"""Alfea at a terminal: the board in colour, and the rules."""

from rich.text import Text

from ...display import ink
from ...display.scenes import Scene
from ..game import Alfea
from ..settings import COLOUR_NAMES
from .narration import magic_chips, place

_CHIP_STYLES = [
    f"color(16) on color({number})" for number in (203, 215, 227, 114, 75, 141, 218, 255)
]
_CELL, _TRIX = 6, Text("T", "bold reverse")
_PLACES = ("first", "second", "third")


def screen(game: Alfea, scene: Scene, width: int, rows: int) -> list[Text]:
    view = scene.view
    title = Text.assemble(
        (f"Round {view['round']} of {game.settings.rounds}", "bold"),
        f"   Magic chips: fairies {sum(view['magic'])}, Trix {view['trix_magic']}, "
        f"on Alfea {view['prizes_left']}",
    )
    key = Text.assemble(
        _TRIX, (" the Trix   * the Red Fountain   a tile's letter is its colour", "dim")
    )
    seats = [_seat(game, scene, seat, label) for seat, label in enumerate(ink.seat_labels(scene))]
    cells = [_cell(game, scene, position) for position in range(game.alfea + 1)]
    ahead = [position + game.settings.colours for position in view["positions"]]
    foci = [*view["positions"], *ahead, view["trix"]]
    return [title, *ink.track(cells, _CELL, width, rows - 2 - len(seats), foci), key, *seats]


def _cell(game: Alfea, scene: Scene, position: int) -> tuple[Text, Text]:
    if position in (0, game.alfea):
        tile = Text("Alfea" if position else "Start", "bold")
    else:
        colour, mark = game.settings.course[position - 1], " *"[position == game.settings.fountain]
        tile = Text.assemble(
            (f"{position:>2}{mark}{COLOUR_NAMES[colour][0].upper()} ", _CHIP_STYLES[colour])
        )
    here = ink.pawns(scene, (s for s, at in enumerate(scene.view["positions"]) if at == position))
    if scene.view["trix"] == position:
        here = _TRIX + here
    return tile, Text(" " * (len(here) < _CELL - 2)) + here


def _seat(game: Alfea, scene: Scene, seat: int, label: Text) -> Text:
    position = scene.view["positions"][seat]
    where = "Fountain" if position == game.settings.fountain else place(game, position)
    chips = [
        Text("?") if chip is None else Text(COLOUR_NAMES[chip], _CHIP_STYLES[chip])
        for chip in scene.hand_of(seat)
    ]
    hand = Text(", holds ") + Text(" ").join(chips) if chips else ""
    return Text.assemble(label, f" {where:<8} {scene.view['magic'][seat]:>2} magic", hand)


def rules(game: Alfea) -> list[str]:
    settings = game.settings
    prizes = ", ".join(
        f"the {rank} takes {magic_chips(prize)}"
        for rank, prize in zip(_PLACES, settings.prizes, strict=False)
    )
    return [
        "You are fairies, and you race the Trix witches to the school Alfea. You win or lose "
        f"together: after {settings.rounds} round{'s' * (settings.rounds > 1)} the team must hold "
        "more magic chips than the Trix. Whoever has the most is then the most courageous fairy.",
        f"Each turn, everyone secretly picks one of her {settings.hand_size} flight chips, and all "
        "are shown at once. A chip flies you to the next free tile of its colour, or to Alfea if "
        "there is none. A tile is free unless a fairy or the Trix stand on it; the Red Fountain "
        "always is.",
        "Fairies who show the same colour clash, and stay where they are. So think of what the "
        "others need. Then each draws a new chip, while the pile lasts: it has "
        f"{settings.chips_per_colour} of each of the {settings.colours} colours.",
        f"Of the fairies who reach Alfea, {prizes}. With the last prize the round ends. Of those "
        "who arrive together, the one who set out nearer is earlier, and lots settle a tie.",
        f"The Trix start on the Red Fountain, tile {settings.fountain}, and move one tile a turn. "
        f"In turn {game.alfea - settings.fountain} they reach Alfea, take all that is left there, "
        "and end the round. Each round begins afresh, with all on Start and new hands from a full "
        "pile.",
    ]
