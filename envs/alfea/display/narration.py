"""Alfea in words."""

from collections.abc import Iterator

from ...display.scenes import Beat, View, with_hands_hidden
from ..game import Alfea
from ..settings import COLOUR_NAMES

NOUN = "Fairy"
FIGURES = ("Dawn", "Brook", "Meadow", "Dusk", "Amber", "Frost")

seen_by = with_hands_hidden


def is_routine(view: View) -> bool:
    return bool(view["phase"] == "draw")


def tell(game: Alfea, beat: Beat) -> Iterator[str]:
    before, names = beat.before, beat.names
    if before["phase"] == "draw":
        if not any(map(any, before["hands"])) and not any(before["played"]):
            yield f"Round {before['round']} of {game.settings.rounds} begins."
        seen = beat.viewer in (None, before["drawer"])
        yield f"{names[before['drawer']]} draws {COLOUR_NAMES[beat.move] if seen else 'a chip'}."
        return
    if before["phase"] == "tie":
        yield f"The lot falls on {names[beat.move]}."
    else:
        yield f"Turn {turn_of(game, before)}:"
        yield from _flights(game, beat)
    yield from _prizes(beat)
    if beat.after["round"] > before["round"]:
        yield f"Round {before['round']} is over."
    if beat.after["phase"] == "over":
        yield _outcome(beat)


def highlight(game: Alfea, beat: Beat, last: View | None) -> View | None:
    """The chips last shown, which stay in sight while the next round is dealt."""
    if beat.before["phase"] != "choose":
        return last
    return {"shown": [chip if chip < game.settings.colours else None for chip in beat.move]}


def interlude(game: Alfea, beat: Beat) -> View | None:
    """Where all stood when a round ended, before they were put back for the next."""
    before, after = beat.before, beat.after
    if after["round"] == before["round"]:
        return None
    positions = list(before["positions"])
    for seat, chip in enumerate(beat.move if before["phase"] == "choose" else ()):
        if chip != game.idle_action and beat.move.count(chip) == 1:
            positions[seat] = game.landing(before, seat, chip)
    trix = game.alfea if after["trix_magic"] > before["trix_magic"] else before["trix"]
    stood = {"positions": positions, "trix": trix, "prizes_left": 0}
    return {"phase": "round_over", "round": before["round"], **stood}


def moment(game: Alfea, view: View, seat: int) -> str:
    where = place(game, view["positions"][seat])
    return f"Round {view['round']}, turn {turn_of(game, view)}, on {where}"


def turn_of(game: Alfea, view: View) -> int:
    """Within the round, from 1."""
    return int(view["trix"] - game.settings.fountain + 1)


def explain_action(game: Alfea, view: View, names: list[str], seat: int, action: int) -> str:
    if action == game.idle_action:
        return "pass"
    return f"{COLOUR_NAMES[action]} (to {place(game, game.landing(view, seat, action))})"


def place(game: Alfea, position: int) -> str:
    if position == 0:
        return "Start"
    if position == game.settings.fountain:
        return "the Red Fountain"
    return "Alfea" if position == game.alfea else f"tile {position}"


def _flights(game: Alfea, beat: Beat) -> Iterator[str]:
    for seat, (name, chip) in enumerate(zip(beat.names, beat.move, strict=True)):
        if chip == game.idle_action:
            yield f"{name} passes."
        elif beat.move.count(chip) > 1:
            yield f"{name} shows {COLOUR_NAMES[chip]}, clashes and stays."
        else:
            landing = place(game, game.landing(beat.before, seat, chip))
            yield f"{name} shows {COLOUR_NAMES[chip]} and flies to {landing}."


def _prizes(beat: Beat) -> Iterator[str]:
    before, after = beat.before, beat.after
    gains = [now - then for now, then in zip(after["magic"], before["magic"], strict=True)]
    by_lot = beat.move if before["phase"] == "tie" else None
    for seat in sorted(range(len(gains)), key=lambda at: (at != by_lot, -before["positions"][at])):
        if gains[seat]:
            yield f"{beat.names[seat]} takes {magic_chips(gains[seat])}."
    if lost := after["trix_magic"] - before["trix_magic"]:
        yield f"The Trix reach Alfea and take {magic_chips(lost)}."
    elif after["phase"] == "tie":
        yield "A tie for the next prize: lots are drawn."
    elif after["round"] == before["round"] and after["trix"] > before["trix"]:
        yield f"The Trix move to tile {after['trix']}."


def magic_chips(count: int) -> str:
    return f"{count} magic chip{'s' * (count != 1)}"


def _outcome(beat: Beat) -> str:
    magic, theirs = beat.after["magic"], beat.after["trix_magic"]
    if sum(magic) <= theirs:
        return f"The Trix win, {theirs} magic chips to {sum(magic)}."
    bravest = [name for name, own in zip(beat.names, magic, strict=True) if own == max(magic)]
    return f"The fairies win, {sum(magic)} to {theirs}. Most courageous: {', '.join(bravest)}."
