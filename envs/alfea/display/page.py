"""Alfea in the browser."""

import functools

from ...display.panels import Card, Icon, Outlook, Panel, Token, pawn_of
from ...display.scenes import Beat, Scene, View
from ..game import Alfea
from ..settings import COLOUR_NAMES
from . import drawing
from .narration import magic_chips, turn_of

draw_course = drawing.draw_course


def icons(game: Alfea) -> dict[str, Icon]:
    chips: dict[str, Icon] = {
        _chip(colour).icon: functools.partial(drawing.draw_chip, colour=colour)
        for colour in (None, *range(game.settings.colours))
    }
    return chips | {"trix": drawing.draw_trix, "magic": drawing.draw_magic}


def legend(game: Alfea) -> list[Token]:
    named = {_chip(one).icon: COLOUR_NAMES[one] for one in range(game.settings.colours)}
    named |= {"trix": "the Trix", "magic": "magic chip"}
    return [Token(icon, "", words) for icon, words in named.items()]


def panel(game: Alfea, scene: Scene, beat: Beat | None, last: Panel | None) -> Panel:
    view, shown = scene.view, (scene.highlight or scene.view)["shown"]
    revealing = beat is not None and beat.before["phase"] == "choose"
    if view["phase"] in ("draw", "choose") and not any(view["played"]):  # a new round
        shown = [None] * len(shown)
    cards = [
        Card(
            pawn_of(seat),
            name,
            "clash" if chip is not None and shown.count(chip) > 1 else "",
            [*map(_chip, scene.hand_of(seat)), _magic(view["magic"][seat])],
            [] if chip is None else [_chip(chip, motion="flip" * revealing)],
        )
        for seat, (name, chip) in enumerate(zip(scene.cast.names, shown, strict=True))
    ]
    sides = [
        Card("", "The fairies", held=[_magic(sum(view["magic"]))]),
        Card("", "On Alfea", held=[_magic(view["prizes_left"])]),
        Card("trix", "The Trix", held=[_magic(view["trix_magic"])]),
    ]
    pawns = {pawn_of(seat): at for seat, at in enumerate(view["positions"])}
    told = beat.before if beat and revealing and view["phase"] in ("draw", "tie") else view
    return Panel(_title(game, told), cards, pawns | {"trix": view["trix"]}, {}, sides)


def outlook(game: Alfea, view: View, seat: int, action: int) -> Outlook:
    return Outlook(_chip(action).icon, [game.landing(view, seat, action)])


def tips(game: Alfea, view: View, seat: int) -> list[str]:
    return [
        "You and the other fairies are one team, in a race to Alfea. Pick a chip: it flies you to "
        "the next free tile of its colour.",
        "All pick in secret. Fairies who show the same colour clash, and do not move. So think of "
        "what the others need.",
        "The Trix move one tile a turn. When they reach Alfea, they take the magic chips that are "
        "left there, and the round ends.",
        "The first fairies on Alfea take the magic chips for the whole team. So it can pay to "
        "leave the leader her best colour.",
        "The team wins if it has more magic chips than the Trix after the last round.",
    ]


def _title(game: Alfea, view: View) -> str:
    which, turns = f"Round {view['round']} of {game.settings.rounds}", turn_of(game, view)
    if view["phase"] in ("round_over", "over"):
        return f"{which} is over"
    return f"{which}, turn {turns} of {game.alfea - game.settings.fountain}"


def _chip(colour: int | None, motion: str = "") -> Token:
    name = "hidden" if colour is None else COLOUR_NAMES[colour]
    return Token(f"chip-{name}", f"{name} chip", motion=motion)


def _magic(count: int) -> Token:
    return Token("magic", magic_chips(count), str(count))
