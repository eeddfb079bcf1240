"""The race in the browser."""

import functools
from collections.abc import Mapping, Sequence

from ...display.canvas import FAINT, INK, WHITE, Canvas
from ...display.panels import Card, Icon, Outlook, Panel, Token, pawn_of
from ...display.scenes import Beat, Scene, View
from ...display.shapes import Point
from .. import effects
from .. import records as r
from ..game import WizardRace
from . import drawing
from .narration import card_and_target, fighters, landing_of, place, way_of

draw_course = drawing.draw_course

_CORNERS, _SIDES = [(-1, -1), (1, 1), (1, -1), (-1, 1)], [(-1, 0), (1, 0)]
_CARD_SYMBOLS = dict(
    zip(effects.CARD_NAMES, ("arrow", "bolt", "hourglass", "eye", "shield"), strict=True)
)
_TIPS = {
    "spell_choice": [
        "The first wizard to reach the Golden Hat wins. Roll the die, and move that far.",
        "A tile with a symbol holds an event. An arrow shows where it carries you, and the key "
        "names the rest.",
        "If you end on another wizard's tile, you duel.",
    ],
    "dice_choice": ["Pick a die. The board shows where each would take you."],
    "troll_die": ["An odd roll throws you back. After an even one you may advance."],
    "troll_choice": ["The troll lets you pass. You may advance, or stay where you are."],
    "duel_choice": ["A duel! Choose who strikes first. The winner goes forward, the loser back."],
    "attack": ["Both sides roll. The defender loses as many hearts as the attack is stronger."],
    "defence": ["Roll to defend. A strong counter keeps your hearts. Then you swap."],
}
_CASTING = "You hold a spell. You may cast one before you roll, or keep it for a better moment."


def icons(game: WizardRace) -> dict[str, Icon]:
    found: dict[str, Icon] = {
        event: functools.partial(drawing.draw_event, event=event)
        for event in {*drawing.legend_of(game), "rival", "vines"}
    }
    for face in range(1, r.FACES + 1):
        found[f"die-{face}"] = functools.partial(_draw_die, face=face)
    for card in (None, *range(effects.CARDS)):
        found[_card(card).icon] = functools.partial(_draw_card, card=card)
    for whole in (False, True):
        found[_heart(whole).icon] = functools.partial(drawing.draw_heart, whole=whole)
    return found


def legend(game: WizardRace) -> list[Token]:
    return [Token(event, "", words) for event, words in drawing.legend_of(game).items()]


def panel(game: WizardRace, scene: Scene, beat: Beat | None, last: Panel | None) -> Panel:
    view, dice = scene.view, _dice(beat, last)
    lit = view["winner"] if view["phase"] == "over" else view["subject"]
    cards = [
        Card(
            pawn_of(seat),
            name,
            f"on {place(game, view['positions'][seat])}",
            [*map(_card, scene.hand_of(seat))]
            + [Token("vines", "", "misses a turn")] * view["misses_turn"][seat],
            dice.get(seat, ()),
            seat == lit and not view["fight"],
        )
        for seat, name in enumerate(scene.cast.names)
    ]
    pawns = _on_tiles(game, dict(enumerate(view["positions"])))
    stops = _on_tiles(game, landing_of(game, beat) if beat else {})
    return Panel(drawing.title_of(game, view), cards, pawns, stops, _fight(game, scene, beat))


def outlook(game: WizardRace, view: View, seat: int, action: int) -> Outlook:
    places = [int(game.board["tile"][0, at]) for at in way_of(game, view, seat, action)]
    if action in (r.TAKE_LOWER, r.TAKE_HIGHER):
        return Outlook(f"die-{view['dice'][action - r.TAKE_LOWER]}", places)
    if action >= r.CAST_AT:
        return Outlook(pawn_of(card_and_target(game, seat, action)[1]), places)
    if action in (r.CAST_FORESIGHT, r.CAST_WARD):
        return Outlook(_card(int(r.ACTION_CARDS[action])).icon, places)
    return Outlook(f"die-{r.FACES}" if action == r.ROLL else "", places)


def tips(game: WizardRace, view: View, seat: int) -> list[str]:
    holds_a_spell = view["phase"] == "spell_choice" and "hands" in view and any(view["hands"][seat])
    return [_CASTING] * holds_a_spell + _TIPS.get(view["phase"], [])


def _on_tiles(game: WizardRace, positions: Mapping[int, int]) -> dict[str, int]:
    return {pawn_of(seat): int(game.board["tile"][0, at]) for seat, at in positions.items()}


def _dice(beat: Beat | None, last: Panel | None) -> dict[int, Sequence[Token]]:
    """Each wizard's latest throw stays in sight."""
    dice: dict[int, Sequence[Token]] = {
        seat: [Token(die.icon, die.label) for die in card.shown]
        for seat, card in enumerate(last.cards if last else ())
    }
    if beat is not None and beat.before["phase"].endswith("die"):
        first = [_die(face) for face in beat.before.get("dice", ())]
        thrower = beat.before["subject" if beat.before["phase"] == "troll_die" else "mover"]
        dice[thrower] = [*first, _die(beat.move + 1, rolling=True)]
    return dice


def _fight(game: WizardRace, scene: Scene, beat: Beat | None) -> list[Card]:
    if not (fight := scene.highlight or scene.view["fight"]):
        return []
    attacker, dice, notes = fight["attacker"], dict[int, Token](), {fight["attacker"]: "strikes"}
    if beat is not None and beat.before["phase"] == "attack":
        dice = {attacker: _die(beat.move + 1, rolling=True)}
    elif beat is not None and beat.before["phase"] == "defence":
        dice = {attacker: _die(beat.previous_move + 1), 1 - attacker: _die(beat.move + 1, True)}
    if "winner" in fight:
        notes = {fight["winner"]: "wins"}
    return [
        Card(
            "rival" if wizard is None else pawn_of(wizard),
            name,
            notes.get(side, ""),
            [
                _heart(point < fight["hit_points"][side])
                for point in range(game.settings.hit_points)
            ],
            [dice[side]] if side in dice else [],
            side in notes,
        )
        for side, (wizard, name) in enumerate(
            zip(fight["sides"], fighters(fight, scene.cast.names), strict=True)
        )
    ]


def _card(card: int | None) -> Token:
    if card is None:
        return Token("card-hidden", "a hidden card")
    return Token(f"card-{card}", "", effects.CARD_NAMES[card])


def _die(face: int, rolling: bool = False) -> Token:
    return Token(f"die-{face}", f"a roll of {face}", motion="roll" * rolling)


def _heart(whole: bool) -> Token:
    return Token("heart", "a hit point") if whole else Token("heart-lost", "a lost hit point")


def _draw_die(canvas: Canvas, at: Point, radius: float, face: int) -> None:
    x, y = at
    canvas.box((x - radius, y - radius, x + radius, y + radius), WHITE, INK)
    for across, down in [*(_CORNERS + _SIDES)[: face - face % 2], *[(0, 0)] * (face % 2)]:
        canvas.shape("circle", (x + across * radius / 2, y + down * radius / 2), radius / 6, INK)


def _draw_card(canvas: Canvas, at: Point, radius: float, card: int | None) -> None:
    x, y = at
    fill = "#c3c8cf" if card is None else "#e6dbf7"
    canvas.box((x - 0.8 * radius, y - radius, x + 0.8 * radius, y + radius), fill, FAINT)
    if card is None:
        canvas.text(at, "?", radius * 1.2, INK, "mm")
    else:
        canvas.shape(_CARD_SYMBOLS[effects.CARD_NAMES[card]], at, radius * 0.52, INK)
