"""The race's board as its designer sees it: its pieces, and a picture with their worths."""

from collections.abc import Mapping

from PIL import Image

from ...display.canvas import Canvas
from ...traits.registration import Piece
from .. import effects
from ..game import WizardRace
from .drawing import empty_board


def pieces(game: WizardRace) -> list[Piece]:
    """Each event, and each card unless it is the only kind in the deck."""
    events, found = game.settings.plain()["events"], []
    for event in events:
        name = f"{event['tile']} {event['event'].replace('_', ' ')}"
        name += f" to {event['to']}" if "to" in event else ""
        found.append(Piece(name, event["tile"], {"events": [e for e in events if e is not event]}))
    deck = getattr(game.settings, "deck", ())
    for card, weight in enumerate(deck):
        if 0 < weight < sum(deck):
            name, rest = effects.CARD_NAMES[card], [*deck[:card], 0, *deck[card + 1 :]]
            found.append(Piece(name, name, {"deck": rest}))
    return found


def draw_board(game: WizardRace, notes: Mapping[int | str, str], caption: str) -> Image.Image:
    settings, (background, path) = game.settings, empty_board(game)
    canvas = Canvas(background)
    canvas.headings(game.label, caption.splitlines())
    for tile, note in notes.items():
        if isinstance(tile, int):
            x, y = path.places[tile]
            canvas.tag((x, y - path.radius * 1.1), note, max(min(path.radius * 0.6, 14), 9))
    top = canvas.facts(
        {
            "wizards": settings.players,
            "laps": settings.laps,
            "hit points": settings.hit_points,
            "strengths": " ".join(map(str, settings.strengths)),
            "steps for a duel": settings.duel_steps,
            "steps for the rival": settings.rival_steps,
            "steps for the troll": settings.troll_steps,
        }
    )
    if game.hand_limit:
        cards = {
            f"{name}, {chance:.0%} of draws": notes.get(name, "")
            for name, chance in zip(effects.CARD_NAMES, game.draw_chances, strict=True)
        }
        hands = f"{game.hand_limit}, {'open' if game.open_hands else 'hidden'}"
        canvas.facts({"cards in a hand": hands, **cards}, top)
    return canvas.finished()
