"""Who sits at the table, and with which pawn: as named on a command line or in a saved game."""

import difflib
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from ...agents.built_in import BUILT_IN
from ...agents.networks.run_files import names_weights
from ...agents.specs import Entrant, entrant, entrants, names_factory
from ...common.errors import InputError, brief, suggest
from ...envs.display import ink, plain
from ...envs.display.narrator import Words
from ...envs.display.scenes import Cast
from ...envs.engine.game import Game
from . import asking
from .output import say
from .screen import Screen

HUMAN = "human"
_LIKE_AN_AGENT = 0.8  # a name this near to an agent's is taken for a slip


def seats_named(game: Game, words: Sequence[str]) -> list[Entrant]:
    """A seat for each word, or one person for none, and bots in the rest."""
    seated = [_seat(word) for word in words] or [Entrant("you", HUMAN)]
    if len(seated) > game.num_players:
        raise InputError(
            f"{game.label} has {game.num_players} seats, but {len(seated)} are named: "
            f"add --set players={len(seated)}"
        )
    filler = ["random", *game.registration.yardsticks][-1]
    return seated + entrants([filler] * (game.num_players - len(seated)))


def seats_saved(game: Game, cast: Cast | None) -> list[Entrant]:
    """Those that `cast_of` wrote into the names. A file may not name code to import."""
    if cast is None:
        return seats_named(game, [])
    words = [name.partition(" (")[2].removesuffix(")") or name for name in cast.names]
    seated = [Entrant(word, HUMAN) if _is_a_name(word) else entrant(word) for word in words]
    for one in seated:
        if names_factory(one.source):
            raise InputError(
                f"this game has the agent {brief(one.source)}, and no code is run on a file's "
                "word. To go on, name every seat after the file"
            )
    return seated


def cast_of(game: Game, seated: Sequence[Entrant], looks: Sequence[int]) -> Cast:
    figures = Words(game).FIGURES
    names = [f"{figures[look]} ({_word(one)})" for look, one in zip(looks, seated, strict=True)]
    return Cast(names, list(looks))


def pawns_for(
    game: Game,
    seated: Sequence[Entrant],
    wishes: Sequence[str],
    dealer: np.random.Generator,
    screen: Screen,
) -> list[int]:
    """The people's wishes in order, and at a terminal their answers. The rest are dealt."""
    figures, chosen = Words(game).FIGURES, dict[int, int]()
    people = [seat for seat, one in enumerate(seated) if one.source == HUMAN]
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
        if (look := _ask_for_pawn(seated[seat].label, figures, free, screen)) is not None:
            chosen[seat] = look
    rest = (
        look for look in dealer.permutation(len(figures)).tolist() if look not in chosen.values()
    )
    return [chosen[seat] if seat in chosen else next(rest) for seat in range(len(seated))]


def _ask_for_pawn(who: str, figures: Sequence[str], free: list[int], screen: Screen) -> int | None:
    offers = (
        Text.assemble(f"{at}) ", ink.pawn(look), f" {figures[look]}")
        for at, look in enumerate(free, 1)
    )
    screen.write([Text("  ").join(offers)])
    while answer := asking.read(f"A pawn for {ink.short_name(who)} (Enter for any): "):
        if len(found := asking.matches(answer, [figures[look] for look in free])) == 1:
            return free[found[0]]
        say(f"Type a pawn's name, or a number from 1 to {len(free)}.")
    return None


def _seat(word: str) -> Entrant:
    if word == HUMAN or not _is_a_name(word):
        return entrant(word)
    if near := difflib.get_close_matches(word.lower(), [HUMAN, *BUILT_IN], 1, _LIKE_AN_AGENT):
        raise InputError(f"{brief(word)}: did you mean {near[0]!r}? For a person, add ={HUMAN}")
    return entrant(f"{word}={HUMAN}")


def _is_a_name(word: str) -> bool:
    """Whether it can only be a person's."""
    spec_like = any(mark in word for mark in "=:/\\@") or word.endswith((".safetensors", ".zip"))
    return bool(word) and not (spec_like or word in BUILT_IN or names_weights(word))


def _word(one: Entrant) -> str:
    """What would name this seat again."""
    alone = one.label == one.source or (one.source == HUMAN and _is_a_name(one.label))
    return one.label if alone else f"{one.label}={one.source}"
