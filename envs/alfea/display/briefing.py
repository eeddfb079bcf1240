"""What a fairy observes, in words for a language model."""

from ....common.arrays import Array
from ...display.scenes import View, view_from
from ..game import Alfea
from ..settings import COLOUR_NAMES
from .narration import magic_chips, place, turn_of


def briefing(game: Alfea, observation: Array, legal: list[int]) -> tuple[list[str], list[str]]:
    (view, seat), settings = view_from(game, observation), game.settings
    course = (f"{tile} {COLOUR_NAMES[colour]}" for tile, colour in enumerate(settings.course, 1))
    turns = game.alfea - view["trix"]
    lines = [
        f"The tiles are {', '.join(course)}. Start is position 0, and Alfea is {game.alfea}.",
        f"This is turn {turn_of(game, view)} of round {view['round']} of {settings.rounds}. "
        f"The Trix are on tile {view['trix']}, so {turns} "
        f"turn{'s are' if turns > 1 else ' is'} left, this one included.",
        f"Magic chips: the fairies have {sum(view['magic'])}, the Trix have {view['trix_magic']}, "
        f"and on Alfea lie {view['prizes_left']}.",
        f"A loss pays you 0. A win pays {1 - settings.glory:g}, and the most courageous fairies "
        f"share {settings.glory:g} more.",
        f"Chips played in this round: {_counted(view['played'])}.",
        *(_fairy(game, view, one, one == seat) for one in range(game.num_players)),
    ]
    return lines, [_flight(game, view, seat, action) for action in legal]


def _fairy(game: Alfea, view: View, seat: int, is_observer: bool) -> str:
    position, shown, held = view["positions"][seat], view["shown"][seat], view["held"][seat]
    facts = [f"on {place(game, position)}", f"has {magic_chips(view['magic'][seat])}"]
    facts.append(
        f"holds {_counted(view['hands'][seat]) if is_observer else f'{held} hidden chips'}"
    )
    if shown is not None:
        facts.append(f"last showed {COLOUR_NAMES[shown]}")
    if not is_observer and position < game.alfea:
        colours = enumerate(COLOUR_NAMES[: game.settings.colours])
        flights = (f"{name} to {game.landing(view, seat, colour)}" for colour, name in colours)
        facts.append(f"would fly with {', '.join(flights)}")
    return f"Fairy {seat}{' (you)' * is_observer}: {'; '.join(facts)}."


def _flight(game: Alfea, view: View, seat: int, action: int) -> str:
    if action == game.idle_action:
        return ""
    landing = game.landing(view, seat, action)
    return f"flies {landing - view['positions'][seat]} forward, to {place(game, landing)}"


def _counted(chips: list[int]) -> str:
    counts = (f"{count} {name}" for name, count in zip(COLOUR_NAMES, chips, strict=False) if count)
    return ", ".join(counts) or "none"
