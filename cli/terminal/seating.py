"""Who sits at the table, and with which pawn: as named on a command line or in a saved game."""

import difflib
import re
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from ...agents.built_in import BUILT_IN
from ...agents.networks.run_files import names_weights, weight_files
from ...agents.specs import FactorySpec, parse_agent, parse_spec
from ...common.errors import InputError, brief, suggest
from ...common.tensor_files import read_header
from ...envs.display import ink, plain
from ...envs.display.narrator import Words
from ...envs.display.replay import Replay, Seat
from ...envs.engine.game import Game
from ...evaluation.strongest import default_agent
from . import asking
from .output import say
from .screen import Screen

HUMAN = "human"
_LIKE_AN_AGENT = 0.8  # a name this near to an agent's is taken for a slip
_AFTER_THE_PAWN = re.compile(r"\s\((.+?)\)?\Z", re.DOTALL)  # as in "Fire (Ann)"


def seats_named(game: Game, words: Sequence[str]) -> Sequence[Seat]:
    """A seat for each word, or one person for none, and bots in the rest."""
    seated = [_seat(word) for word in words] or [Seat("you")]
    if len(seated) > game.num_players:
        raise InputError(
            f"{game.label} has {game.num_players} seats, but {len(seated)} are named: "
            f"add --set players={len(seated)}"
        )
    if len(seated) == game.num_players:
        return seated
    filler = default_agent(game)
    return seated + [Seat(filler, filler)] * (game.num_players - len(seated))


def seats_saved(saved: Replay) -> Sequence[Seat]:
    """Those who go on with a saved game. A file may not name code to import."""
    seated = seats_in(saved) or seats_named(saved.game, [])
    for one in seated:
        if one.agent is not None and _imports_code(one.agent):
            raise InputError(
                f"this game has the agent {brief(one.agent)}, and no code is run on a file's "
                "word. To go on, name every seat after the file"
            )
    return seated


def seats_in(saved: Replay) -> list[Seat]:
    """Who played, if it says. A file of version 1 says so only in the names that it shows."""
    if saved.seats is not None:
        return list(saved.seats)
    return [] if saved.cast is None else [_seat_shown_as(name) for name in saved.cast.names]


def pawns_for(
    game: Game,
    seated: Sequence[Seat],
    wishes: Sequence[str],
    dealer: np.random.Generator,
    screen: Screen,
    read: asking.Reader,
) -> list[int]:
    """The people's wishes in order, and at a terminal their answers. The rest are dealt."""
    figures, chosen = Words(game).FIGURES, dict[int, int]()
    people = [seat for seat, one in enumerate(seated) if one.person]
    if figures is plain.FIGURES:  # which only number the seats
        if wishes:
            raise InputError(f"{game.label} has no pawns to choose from")
        return list(range(len(seated)))
    if len(wishes) > len(people):
        raise InputError(f"--pawn is given {len(wishes)} times, for {len(people)} people")
    for seat, wish in zip(people, wishes, strict=False):
        if len(found := asking.matches(wish, figures)) != 1:
            raise InputError(
                f"unknown pawn {brief(wish)}; {suggest(wish, map(str.lower, figures))}"
            )
        if found[0] in chosen.values():
            raise InputError(f"the pawn {figures[found[0]]} is wished for twice")
        chosen[seat] = found[0]
    for seat in people[len(wishes) :] if screen.live else ():
        free = [look for look in range(len(figures)) if look not in chosen.values()]
        look = _ask_for_pawn(seated[seat].label, figures, free, screen, read)
        if look is not None:
            chosen[seat] = look
    rest = (
        look for look in dealer.permutation(len(figures)).tolist() if look not in chosen.values()
    )
    return [chosen[seat] if seat in chosen else next(rest) for seat in range(len(seated))]


def _ask_for_pawn(
    who: str, figures: Sequence[str], free: list[int], screen: Screen, read: asking.Reader
) -> int | None:
    offers = (
        Text.assemble(f"{at}) ", ink.pawn(look), f" {figures[look]}")
        for at, look in enumerate(free, 1)
    )
    screen.write([Text("  ").join(offers)])
    while answer := read(f"A pawn for {ink.short_name(who)} (Enter for any): "):
        if len(found := asking.matches(answer, [figures[look] for look in free])) == 1:
            return free[found[0]]
        say(f"Type a pawn's name, or a number from 1 to {len(free)}.")
    return None


def _seat(word: str) -> Seat:
    if word == HUMAN or _is_a_spec(word) or names_weights(word):
        return _seat_of_spec(word)
    if near := difflib.get_close_matches(word.lower(), [HUMAN, *BUILT_IN], 1, _LIKE_AN_AGENT):
        raise InputError(f"{brief(word)}: did you mean {near[0]!r}? For a person, add ={HUMAN}")
    return _seat_of_spec(f"{word}={HUMAN}")


def _seat_shown_as(name: str) -> Seat:
    word = found[1] if (found := _AFTER_THE_PAWN.search(name)) else name
    return _seat_of_spec(word) if _is_a_spec(word) or _holds_weights(word) else Seat(word)


def _seat_of_spec(text: str) -> Seat:
    spec = parse_agent(text)
    return Seat(spec.label, None if spec.text == HUMAN else spec.text)


def _is_a_spec(word: str) -> bool:
    """Whether it is more than a person's name, whatever files there are."""
    marked = any(mark in word for mark in "=:/\\@") or word.endswith((".safetensors", ".zip"))
    return not word or marked or word in BUILT_IN


def _holds_weights(word: str) -> bool:
    """Not so for a file or a folder that only shares a person's name."""
    try:
        return all(read_header(file) for file in weight_files(word))
    except InputError:
        return False


def _imports_code(text: str) -> bool:
    """Options count too, as a built-in agent may load one: `responder:to=module:factory`."""
    spec = parse_spec(text)
    return any(isinstance(one, FactorySpec) for one in (spec, *spec.all_parts()))
