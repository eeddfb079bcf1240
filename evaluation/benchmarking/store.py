"""A benchmark's measurements, each kept in a file that is named by all that decides it."""

import contextlib
import hashlib
import json
import math
from pathlib import Path
from typing import Any

from ...agents.answers import Answers
from ...agents.specs import AgentSpec
from ...common.errors import InputError
from ...common.files import check_format, write_json
from ...common.reading import read_json
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..agent_cache import AgentCache
from ..fingerprint import rules_digest
from ..results import Payoff, trial_games
from ..statistics import Statistic
from .jobs import Among, AtTable, Cell, Found, InSeries, Job, OnBoard, OnPuzzles, ranges_of

FORMAT, VERSION = "spellrace-benchmark-result", 2
_MEASURING = "0.1.0"  # in every name: change it only if all stored measurements have become wrong
_SOLVERS_ERROR = 1e-5


class ResultStore:
    def __init__(self, folder: Path, payoff: Payoff, cache: AgentCache) -> None:
        self._folder, self._payoff, self._cache = folder, payoff, cache
        self._rules = [_MEASURING, payoff.game.identity(), rules_digest(payoff.game)]

    def kept(self, job: Job) -> Found | None:
        """A result that is damaged counts as missing, and is measured again."""
        if found := self._read(self._file(job, VERSION), job, VERSION):
            return found
        old = self._file(job, 1)
        if old and (found := self._read(old, job, 1)) and self._wins_are_the_payoff():
            self.keep(job, found)
            old.unlink()  # its name would not notice a change in a built-in bot
            return found
        return None

    def keep(self, job: Job, found: Found) -> None:
        if file := self._file(job, VERSION):
            header = {"format": FORMAT, "version": VERSION, "agent": job.agent.label}
            stored = found._asdict()
            write_json(file, header | {"readings": stored.pop("stats"), **stored})

    def _file(self, job: Job, version: int) -> Path | None:
        """None if an agent cannot be recognised again."""

        def key(seed: AgentSpec, board: Game | None = None) -> str | None:
            fingerprint = self._cache.fingerprint(seed, board)
            return fingerprint.key if version > 1 else fingerprint.released_key

        def described(cell: Cell) -> list[Any]:
            if isinstance(cell, OnBoard | OnPuzzles):  # it may play otherwise on another board
                return [key(job.agent, cell.board), repr(cell)]
            if isinstance(cell, AtTable):
                board = registry.load(self._payoff.game, players=cell.players)
                return [key(job.agent, board), key(cell.co_players, board), *cell[1:]]
            if isinstance(cell, Among | InSeries):
                return [key(cell.co_players), *cell[1:]]
            return [repr(cell)]

        cells = [*map(described, job.cells)]
        if None in (key(job.agent), *(cell[0] for cell in cells)):
            return None
        parts = [self._rules, key(job.agent), cells, *[self._payoff.figure] * (version > 1)]
        text = json.dumps(parts, sort_keys=True)
        return self._folder / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.json"

    def _read(self, file: Path | None, job: Job, version: int) -> Found | None:
        if file is None or not file.exists():
            return None
        with contextlib.suppress(InputError, KeyError, TypeError, ValueError):
            stored = read_json(file)
            check_format(stored, FORMAT, version, file)
            stats = [Statistic(*map(float, stat)) for stat in stored["readings"]]
            shares = [float(stored.get(name, 0)) for name in ("drawn", "cut_off")]
            answers = Answers(*map(int, stored.get("answers", ())))
            pairs = zip(stats, ranges_of(self._payoff, job.cells), strict=True)
            if all(0 <= share <= 1 for share in shares) and all(
                low - _SOLVERS_ERROR <= value <= high and 0 <= noise < math.inf
                for (value, noise), (low, high) in pairs
            ):
                return Found(stats, shares[0], shares[1], answers)
        return None

    def _wins_are_the_payoff(self) -> bool:
        """Version 1 counted outright wins alone, and neither draws nor stakes."""
        game, (returns, _, truncated) = self._payoff.game, trial_games(self._payoff.game)
        return not truncated.any() and bool(
            (self._payoff.of(returns) == game.scoring.wins(returns)).all()
        )
