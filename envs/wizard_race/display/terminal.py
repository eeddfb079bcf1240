"""The race at a terminal: the board in colour, and the rules."""

from rich.text import Text

from ....common.showing import printable
from ...display import ink
from ...display.scenes import Scene, View
from .. import effects
from ..game import WizardRace
from .narration import ATTACKS, fighters, place

_GOOD, _BAD, _DELAY, _RISK = (f"color({number})" for number in (35, 167, 136, 135))
_RISK_MARKS = {effects.TROLL: "Tr", effects.RIVAL: "Rv", effects.OMEN: "?"}
_KEY = Text.assemble(
    *((">", _GOOD), " ", ("<", _BAD), " carried to   "),
    *(("+3", _GOOD), " ", ("-3", _BAD), " moved   "),
    *(("zz", _DELAY), " miss a turn   ", ("Tr", _RISK), " troll   ", ("Rv", _RISK), " rival"),
)


def screen(game: WizardRace, scene: Scene, width: int, rows: int) -> list[Text]:
    view, settings = scene.view, game.settings
    turn = min(view["turns"] + 1, settings.max_turns)
    laps = f" on lap {settings.laps}" * (settings.laps > 1)
    title = Text.assemble((f"Turn {turn:,}", "bold"), f"   The Hat is on {settings.tiles}{laps}")
    below = [_seat(game, scene, seat, label) for seat, label in enumerate(ink.seat_labels(scene))]
    if view["fight"]:
        below.append(_fight(game, scene, scene.highlight or view["fight"]))
    if rows > len(below) + 3:
        omens = any(event.number == effects.OMEN for event in settings.events)
        below.insert(0, _KEY + Text.assemble("   ", ("?", _RISK), " omen") if omens else _KEY)
    tiles = [int(game.board["tile"][0, position]) for position in view["positions"]]
    cells = [_cell(game, scene, tile, tiles) for tile in range(settings.tiles + 1)]
    own = tiles[view["mover"] if view["subject"] is None else view["subject"]]
    foci, cell_width = [own, own + 8, *tiles], len(str(settings.tiles)) + 2
    return [title, *ink.track(cells, cell_width, width, rows - 1 - len(below), foci), *below]


def _cell(game: WizardRace, scene: Scene, tile: int, tiles: list[int]) -> tuple[Text, Text]:
    here = ink.pawns(scene, (seat for seat, at in enumerate(tiles) if at == tile))
    event, carry = (int(game.board[name][0, tile]) for name in ("event", "carry"))
    steps = carry or effects.EVENTS[event].effect.steps
    if tile in (0, game.settings.tiles):
        mark = Text("HAT", "bold color(178)") if tile else Text("go", "bold")
    elif event in _RISK_MARKS:
        mark = Text(_RISK_MARKS[event], _RISK)
    elif steps:
        words = f"{'<>'[carry > 0]}{tile + carry}" if carry else f"{steps:+}"
        mark = Text(words, _GOOD if steps > 0 else _BAD)
    else:
        mark = Text("zz", _DELAY) if event else Text("·", "dim")
    return here or Text(str(tile), "" if event else "dim"), mark


def _seat(game: WizardRace, scene: Scene, seat: int, label: Text) -> Text:
    view = scene.view
    cards = ["?" if card is None else effects.CARD_NAMES[card] for card in scene.hand_of(seat)]
    moving = seat == view["mover"] and view["phase"] != "over"
    return Text.assemble(
        "> " if moving else "  ",
        label,
        f" on {place(game, view['positions'][seat])}",
        (" zz" * view["misses_turn"][seat], _DELAY),
        f", holds {' '.join(cards)}" * bool(cards),
    )


def _fight(game: WizardRace, scene: Scene, fight: View) -> Text:
    names = [printable(name).partition(" (")[0] for name in fighters(fight, scene.cast.names)]
    sides = [
        Text.assemble(f"{name} ", ("♥" * points, _BAD), "·" * (game.settings.hit_points - points))
        for name, points in zip(names, fight["hit_points"], strict=True)
    ]
    coming = f"   {fight['exchange']}" if scene.view["phase"] == "defence" else ""
    return Text.assemble(("Fight: ", "bold"), Text(" against ").join(sides), coming)


def rules(game: WizardRace) -> list[str]:
    settings = game.settings
    laps = f", after {settings.laps} laps" * (settings.laps > 1)
    attacks = zip(ATTACKS, settings.strengths, strict=True)
    paragraphs = [
        f"The first wizard to reach the Golden Hat on tile {settings.tiles}{laps} wins. In your "
        "turn you roll a die, move that far, and meet the event of the tile that you reach.",
        *_event_rules(game),
        "If you end on another wizard's tile, you duel. The one who was there chooses who strikes "
        f"first. The winner goes forward {settings.duel_steps}, and the loser back as far.",
        f"In a fight each side has {settings.hit_points} hit point{'s' * (settings.hit_points > 1)}"
        ". Both roll, and the defender loses as many as the attack is stronger. Then they swap. "
        f"Strengths by face: {', '.join(f'{name} {strength}' for name, strength in attacks)}.",
    ]
    return paragraphs + (_card_rules(game) if game.hand_limit else [])


def _event_rules(game: WizardRace) -> list[str]:
    troll, rival = game.settings.troll_steps, game.settings.rival_steps
    decided = {
        effects.TROLL: f"an odd roll throws you back {troll}, and after an even one you may "
        f"advance {troll}",
        effects.RIVAL: f"a fight, in which the rival strikes first. Win and go forward {rival}, or "
        f"go back {rival} and miss a turn",
        effects.OMEN: "one of troll, swamp, vines, trees, spirits and rival happens",
    }
    tiles: dict[int, list[str]] = {}
    for event in game.settings.events:
        tiles.setdefault(event.number, []).append(
            f"{event.tile}{f' to {event.to}' * bool(event.to)}"
        )
    lines = []
    for number in {*tiles, *(effects.FORETOLD.tolist() if effects.OMEN in tiles else ())}:
        name, steps = (
            effects.EVENT_NAMES[number].replace("_", " "),
            effects.EVENTS[number].effect.steps,
        )
        moved = f"you go {'forward' if steps > 0 else 'back'} {abs(steps)}"
        at_once = (
            "it carries you"
            if effects.EVENTS[number].carries
            else moved
            if steps
            else "you miss a turn"
        )
        where = f" ({', '.join(tiles[number])})" if number in tiles else ""
        lines.append((number, f"{name.capitalize()}{where}: {decided.get(number, at_once)}."))
    heading = "These are the events, with their tiles. A move made by one sets off no other."
    return ["\n".join([heading, *(line for _, line in sorted(lines))])] * bool(lines)


def _card_rules(game: WizardRace) -> list[str]:
    effects_in_words = (
        "Tailwind moves any wizard forward 2, into that tile's event.",
        "Gust moves any wizard back 2, into that tile's event.",
        "Entangle makes any wizard miss a turn.",
        "Foresight lets you roll two dice and pick one.",
        "Ward spares you this turn's event. While you hold it, it blocks one spell cast at you.",
    )
    in_deck = zip(effects_in_words, game.draw_chances, strict=True)
    return [
        f"If you move by a 1, 2 or 3 and hold fewer than {game.hand_limit}, you draw a card"
        f"{'' if game.open_hands else ', which only you see'}. You may cast one before you roll.",
        "\n".join(words for words, chance in in_deck if chance),
    ]
