"""The sizes past which a request is refused at once, and the check that one fits in memory."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from .errors import InputError, whole_number


class Limit(NamedTuple):
    most: int
    what: str  # for the table in the docs

    def check(self, name: str, value: object, lowest: int = 1) -> int:
        """`value` as an int, if it is a whole number from `lowest` up to the limit."""
        return whole_number(name, value, lowest, self.most)


GAMES = Limit(10**10, "games in a match or a tournament")
SERIES = Limit(1000, "games in a `series`")
KEPT_GAMES = Limit(10**9, "games in `random_playouts`, or to measure a learned response on")
BOARDS = Limit(400, "boards in one sweep of `balance`, in a list of `boards`, or in `draw_boards`")
BOARD_GAMES = Limit(5 * 10**6, "games on each board of a sweep")
PUZZLES = Limit(10**6, "`puzzles` that are drawn at once")
BATCH = Limit(2**24, "games side by side in a batch or a vector env")
THREADS = Limit(256, "threads of a batch")
UNIT_ACTIONS = Limit(2**26, "actions in one unit of a tournament, which has up to 4,096 games")
TOURNAMENT_AGENTS = Limit(64, "agents in a tournament")
AGENTS = Limit(4096, "agents in any other list")
SPEC = Limit(8192, "characters that name an agent, with its label and options")
MEMORY_SIZE = Limit(2**20, "numbers in an agent's `memory_size`")
SIMULATIONS = Limit(10**6, "`simulations` of `search`")
SEARCH_DEALS = Limit(1728, "`deals` of a guided `search`")
SEARCH_DEPTH = Limit(4, "its `depth`")
TREE_NODES = Limit(10**6, "nodes of a game tree that is walked exactly")
WORKERS = Limit(4096, "worker processes")
SEEDS = Limit(4096, "seeds in one `train --seeds`")
SEED_BITS = Limit(1024, "bits in a seed")
ROLLOUT = Limit(2**25, "decisions between updates in training: `streams` times `rollout`")
TOML_BYTES = Limit(2**18, "bytes in a TOML file, or in a value of `--set` or `-o`")
BOARD_NAME = Limit(80, "characters in a board's `name`")
NESTING = Limit(32, "levels of brackets or dotted keys in TOML and JSON")
JSON_BYTES = Limit(2**24, "bytes in a replay, `run.json`, `tournament.json` or `summary.json`")
ARRAY_BYTES = Limit(2**28, "bytes in one part of a zip or `.npz` file that is imported")
WEIGHT_BYTES = Limit(2**32, "bytes in a weight file")
SHIPPED_BYTES = Limit(2**26, "bytes of your own modules that are sent to a Ray cluster")
REQUEST_BYTES = Limit(2**18, "bytes in a request to `serve`, such as one that opens a replay")
REQUESTS = Limit(1200, "requests in a minute for one token, or from one address with no good token")
NEW_TABLES = Limit(300, "tables, replays or participants that one address begins in a minute")
OPEN_TABLES = Limit(1000, "unfinished tables that were played at in the last hour")
STORED_TABLES = Limit(200_000, "tables, and also participants, in one store")
WAITING_HINTS = Limit(256, "hints and reviews that wait to be worked out")
SHOWN_MOVES = Limit(10_000, "moves of a replay that is opened in the browser")
PERSONS_NAME = Limit(24, "characters in a person's name in the browser")
ANSWER = Limit(4000, "characters in an answer to a questionnaire, or in the query of a link")
SEATS = Limit(7, "seats in any game, which has at least 2")
ACTIONS = Limit(31, "actions in any game")
OUTCOMES = Limit(256, "outcomes of a chance node")
TICKETS = Limit(2**16, "the sum of the weights of a chance node")
OBSERVATION = Limit(2**20, "values in one seat's observation")

_ALWAYS_FITS = 2**27
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(what: str, needed: float, cure: str, *, in_this_process: bool = True) -> None:
    """Refuse work that is within its limit, but needs more bytes than could ever be had here."""
    if needed <= _ALWAYS_FITS:
        return
    room = min(_machines_memory(), _address_space_left() if in_this_process else float("inf"))
    if needed > room:
        raise InputError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and the limit here is "
            f"{room / 1e9:,.1f} GB. {cure}"
        )


def _machines_memory() -> float:
    import psutil

    sizes = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            sizes.append(int(Path(file).read_text()))
    return min(sizes)


def _address_space_left() -> float:
    """What `ulimit -v` leaves, on the systems that have it."""
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):
        return float("inf")
    process = psutil.Process()
    cap, _ = process.rlimit(psutil.RLIMIT_AS)
    return float("inf") if cap == psutil.RLIM_INFINITY else max(cap - process.memory_info().vms, 0)
