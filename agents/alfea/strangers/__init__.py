"""Frozen partners that no agent is trained with, and the best known responses to them."""

import functools
import json
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from ....common.errors import InputError, brief, suggest, whole_number
from ....envs.engine.game import Game
from ...networks.weights import load_weights
from ...population import Population
from . import habits

SPLITS = ("validation", "test")
FOLDER = Path(str(resources.files(__name__)))
TEAMMATE = FOLDER.parent / "teammate.safetensors"
TEAMMATE_V2, TEAMMATE_V3 = TEAMMATE.with_stem("teammate-v2"), TEAMMATE.with_stem("teammate-v3")
_GENTLE = "-o optimiser=adam -o critic=[] -o streams=1024 -o batch_size=2048 -o epochs=2"


class Stranger(NamedTuple):
    split: str
    summary: str
    habit: Callable[[Game], Any] | None = None
    training: str = ""  # of a network: the options of `spellrace train alfea`
    sample: bool = False


def _network(split: str, summary: str, seed: int, steps: int, options: str = "") -> Stranger:
    training = f"--seed {seed} --steps {steps} -o hidden=[64,64] {options}".strip()
    return Stranger(split, summary, None, training, sample=steps < 500_000)


STRANGERS = {
    "modest": Stranger(
        "validation", "keeps her best colour back when third or last", habits.Modest
    ),
    "territorial": Stranger("validation", "favours the colours of her seat", habits.Territorial),
    "hoarder": Stranger("validation", "the colour that she holds most of", habits.Hoarder),
    "apprentice": _network("validation", "a short self-play run", 101, 1_000_000, _GENTLE),
    "ruby": _network(
        "validation", "likes red and orange", 102, 4_000_000, "-o likes={red=0.06,orange=0.06}"
    ),
    "wallflower": _network(
        "validation", "dislikes hard-won ground", 103, 4_000_000, "-o likes={'position[0]'=-0.015}"
    ),
    "rainbow": Stranger("test", "her first colour in the rainbow's order", habits.Rainbow),
    "echo": Stranger("test", "repeats the next seat's last chip, else greedy", habits.Echo),
    "deputy": Stranger("test", "races in seats 2 and 3, dawdles in 0 and 1", habits.Deputy),
    "jealous": Stranger("test", "takes the colour that is best for the next seat", habits.Jealous),
    "thrifty": Stranger("test", "favours colours that have been played most", habits.Thrifty),
    "quitter": Stranger("test", "greedy, but dawdles once four tiles behind", habits.Quitter),
    "novice": _network("test", "barely trained, and draws her action", 104, 300_000, _GENTLE),
    "veteran": _network("test", "a long self-play run", 105, 10_000_000),
    "sapphire": _network(
        "test", "likes blue, shuns yellow", 106, 4_000_000, "-o likes={blue=0.1,yellow=-0.1}"
    ),
    "diva": _network(
        "test",
        "plays for the title, and likes to be far ahead",
        107,
        4_000_000,
        "-o team_reward=false -o likes={'position[0]'=0.04}",
    ),
}


def names_in(split: str) -> list[str]:
    return [name for name, one in STRANGERS.items() if one.split == split]


def stranger(game: Game, name: str = "validation", strict: bool = True) -> Any:
    """One of them, or a whole set as a population."""
    if name in SPLITS:
        return Population([stranger(game, one, strict) for one in names_in(name)])
    one = STRANGERS[_checked_name(name, *SPLITS)]
    return one.habit(game) if one.habit else _shipped(network_file(name), game, one.sample, strict)


def response(game: Game, to: str = "", seats: int = 1, strict: bool = True) -> Any:
    """The response to a stranger that anchors version 1, for one seat or for a pair."""
    return _response(game, to, seats, strict, version=1)


def response_v2(game: Game, to: str = "", seats: int = 1, strict: bool = True) -> Any:
    """The best known response, which anchors version 2."""
    return _response(game, to, seats, strict, version=2)


def teammate(game: Game, sample: bool = False, strict: bool = True) -> Any:
    return _shipped(TEAMMATE, game, sample, strict)


def teammate_v2(game: Game, sample: bool = False, strict: bool = True) -> Any:
    return _shipped(TEAMMATE_V2, game, sample, strict)


def teammate_v3(game: Game, sample: bool = False, strict: bool = True) -> Any:
    return _shipped(TEAMMATE_V3, game, sample, strict)


def network_file(name: str) -> Path:
    return FOLDER / "networks" / f"{name}.safetensors"


def response_file(name: str, seats: int, version: int = 1) -> Path:
    return FOLDER / _versioned("responses", version) / f"{name}-{seats}.safetensors"


def anchors_file(version: int) -> Path:
    return FOLDER / f"{_versioned('anchors', version)}.json"


@functools.cache
def anchors(version: int = 1) -> dict[str, Any]:
    """By stranger and number of seats: the team wins of `random` and of the response."""
    return dict(json.loads(anchors_file(version).read_bytes())["strangers"])


# This module itself serves version 1 of the task.
VERSION_2 = SimpleNamespace(names_in=names_in, anchors=functools.partial(anchors, 2))


def _versioned(name: str, version: int) -> str:
    return name if version == 1 else f"{name}-v{version}"


def _response(game: Game, to: str, seats: int, strict: bool, version: int) -> Any:
    file = response_file(_checked_name(to), whole_number("seats", seats, 1, 2), version)
    return _shipped(file, game, strict=strict)


def _checked_name(name: Any, *more: str) -> str:
    if not isinstance(name, str) or name not in STRANGERS:
        raise InputError(f"unknown stranger {brief(name)}; {suggest(name, [*STRANGERS, *more])}")
    return name


def _shipped(file: Path, game: Game, sample: bool = False, strict: bool = True) -> Any:
    try:
        return load_weights(file, game, sample, strict)
    except InputError as error:
        cause = str(error).removeprefix(f"{file}: ")
        raise InputError(f"{file.stem!r} plays alfea at its default settings; {cause}") from None
