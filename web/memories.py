"""What the agents at a table of a series remember. It is stored with each move.

Playing the games to them again would be slow in a long series, and would not repeat their draws,
such as which member of a population sits in a seat.
"""

from collections.abc import Mapping
from sqlite3 import Row

import numpy as np

from ..agents.player import Player, as_ending
from ..envs.display.replay import Replay
from ..evaluation.advice.adviser import step_of
from ..evaluation.table.session import rng_for
from .store import Database

_FLOATS = np.dtype("<f4")


def keep_memories(store: Database, table: int, players: Mapping[int, Player]) -> None:
    for seat, player in players.items():
        if player.memory is not None:
            store.set_memory(table, seat, player.memory[0, seat].astype(_FLOATS).tobytes())


def recall(store: Database, table: Row, begun: Replay, players: Mapping[int, Player]) -> list[int]:
    """Give them their memories as of `begun`. Returns the seats that got one."""
    if begun.moves or table["previous"] is None:
        return _load(store, table["number"], players)
    seats, only_game = _load(store, table["previous"], players), np.zeros(1, int)
    ending = as_ending(step_of(store.replay(table["previous"]).state()))
    rng = rng_for(table["seed"], "ending", begun)
    for seat in seats:
        if table["keeps_memory"]:
            players[seat].see_ending(ending, only_game, np.array([seat]), rng)
        else:
            players[seat].start_afresh(only_game)
    return seats


def _load(store: Database, table: int, players: Mapping[int, Player]) -> list[int]:
    """A memory of another size is of an agent that has been replaced since, and is passed over."""
    loaded = []
    for seat, stored in store.memories(table).items():
        if (memory := players[seat].memory) is not None and memory[0, seat].nbytes == len(stored):
            memory[0, seat] = np.frombuffer(stored, _FLOATS)
            loaded.append(seat)
    return loaded
