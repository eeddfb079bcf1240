"""The race's board as its designer sees it: its pieces, and a picture with their worths."""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from ....common.arrays import Array
from ...display.canvas import Canvas
from ...traits.registration import Piece
from .. import effects
from .. import records as r
from ..game import WizardRace
from .drawing import empty_board

_KEY = (
    "The first wizard to reach the Golden Hat wins. An arrow shows where an event carries you.",
)


def pieces(game: WizardRace) -> list[Piece]:
    """Each event, and each card that the deck has."""
    events, found = game.settings.plain()["events"], []
    for event in events:
        name = f"{event['tile']} {event['event'].replace('_', ' ')}"
        name += f" to {event['to']}" if "to" in event else ""
        found.append(Piece(name, event["tile"], {"events": [e for e in events if e is not event]}))
    deck = getattr(game.settings, "deck", ())
    for card, weight in enumerate(deck):
        if weight:
            name, rest = effects.CARD_NAMES[card], [*deck[:card], 0, *deck[card + 1 :]]
            found.append(Piece(name, name, {"deck": rest}))
    return found


def meetings(game: WizardRace, piece: Piece, records: Array) -> tuple[Array, Array, Array]:
    """From a turn's start: a die that lands on the tile, or the card in a hand that has room."""
    starting, each = records["phase"] == r.SPELL_CHOICE, np.arange(len(records))
    if isinstance(piece.place, str):
        rows = np.flatnonzero(
            starting & (records["held"][each, records["mover"]] < game.hand_limit)
        )
        met, spared = records[rows], records[rows]
        holders = np.arange(len(rows)), met["mover"]
        met["hands"][(*holders, effects.CARD_NAMES.index(piece.place))] += 1
        met["held"][holders] += 1
        return rows, met, spared
    positions = records["positions"][each, records["mover"]].astype(int)
    faces = (piece.place - positions) % game.settings.tiles
    in_reach = (faces >= 1) & (faces <= r.FACES) & (positions + faces < game.settings.hat)
    met = records[rows := np.flatnonzero(starting & in_reach)]
    met["phase"], met["face"] = r.TAKING_DIE, faces[rows]
    spared = met.copy()
    spared["warded"] = True  # which leaves the event out
    return rows, met, spared


def draw_board(game: WizardRace, notes: Mapping[int | str, str], caption: str) -> Image.Image:
    badged = tuple(place for place in notes if isinstance(place, int))
    settings, (background, path) = game.settings, empty_board(game, badged)
    canvas = Canvas(background)
    canvas.headings(game.label, caption.splitlines() or _KEY)
    for tile in badged:
        canvas.tag(path.badge(tile), notes[tile], max(min(path.radius * 0.5, 14), 9))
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
