"""A tournament's folder. Each unit is kept as it finishes, and all are joined at the end."""

import contextlib
import dataclasses
import itertools
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...agents.answers import Answers, as_plain, by_label, from_plain
from ...common.errors import InputError, differences, errors_in, whole_number
from ...common.files import PathLike, check_format, replacing, user_path
from ...common.folders import FolderKind
from ...envs.display.replay import Replay
from ...envs.engine import registry
from . import units
from .move_log import replay_of
from .plan import Plan, Unit

FOLDER = FolderKind(
    "tournament.json",
    "spellrace-tournament",
    2,
    (
        "games.parquet",
        "summary.json",
        "summary.csv",
        "report.html",
        "unfinished",
        "failed_game.json",
    ),
    other_versions=(1,),
)
GAMES_FORMAT, GAMES_VERSIONS = "spellrace-games", (1, 2)
_METADATA_KEY = b"spellrace"
_ROWS_AT_ONCE = 1024
# Small pages, read as they are needed, so that long games are held in memory only once.
_WRITING: dict[str, Any] = {
    "use_dictionary": False,
    "write_statistics": False,
    "write_page_checksum": True,
}
_WRITING |= {"write_batch_size": 128}
_READING = {"page_checksum_verification": True, "buffer_size": 2**20, "pre_buffer": False}


class Edits(NamedTuple):
    """The numbers of the agents that differ from what a folder says of them."""

    code: set[int]
    attributes: set[int]
    are_known: bool = True  # an older folder says nothing of attributes


class TournamentStore:
    def __init__(self, folder: PathLike) -> None:
        self.folder = user_path(folder)
        self.description = self.folder / FOLDER.description
        self.games = self.folder / "games.parquet"
        self.summary = self.folder / "summary.json"
        self.standings = self.folder / "summary.csv"
        self.report = self.folder / "report.html"
        self.failed_game = self.folder / "failed_game.json"
        self._set_aside = self.folder / "games.damaged.parquet"
        self._parts = self.folder / "unfinished"

    def begin(self, plan: Plan, stored: dict[str, Any] | None) -> tuple[Plan, Edits]:
        """The plan as it was begun here. Refuses the description of another tournament."""
        if stored is None:
            return plan, Edits(set(), set())
        plan = dataclasses.replace(plan, pooled=plan.pooled and int(stored["version"]) > 1)

        def unlike(key: str, digests: list[str]) -> set[int]:
            before, now = _pairs(stored.get(key, [])), zip(plan.labels, digests, strict=True)
            return {at for at, (label, one) in enumerate(now) if before.get(label, one) != one}

        with errors_in(self.description):
            edited = unlike("code", plan.code), unlike("attributes", plan.attributes)
            edits = Edits(*edited, "attributes" in stored)
            changed = _changes(stored | {"agents": _pairs(stored.get("agents"))}, plan)
        if changed:
            raise InputError(
                f"{self.folder} holds another tournament: {'; '.join(changed)}. {FOLDER.cure}"
            )
        return plan, edits

    def describe(self, plan: Plan) -> None:
        # Lists of pairs, as reading a file respells keys, and labels must stay as they are.
        known_by = {"agents": plan.descriptions, "code": plan.code, "attributes": plan.attributes}
        pairs = {key: list(zip(plan.labels, one, strict=True)) for key, one in known_by.items()}
        FOLDER.describe(self.folder, {"version": plan.version} | plan.identity() | pairs)

    def stored(self, plan: Plan) -> Iterator[tuple[Unit, pa.Table]]:
        """The units that are kept here. Damaged ones are left out, to be played again."""
        if self.games.exists():
            try:
                for _ in _tables(self.games, plan, list(plan.units())):
                    pass
            except _DamagedError:
                self.games.replace(self._set_aside)
            else:
                yield from _tables(self.games, plan, list(plan.units()))
                return
        names = {path.name for path in self._parts.glob("*.parquet")}
        for unit in plan.units() if names else ():
            if self._part(unit).name in names:
                with contextlib.suppress(_DamagedError):
                    yield from _tables(self._part(unit), plan, [unit])

    def keep(self, plan: Plan, unit: Unit, table: pa.Table, answers: dict[str, Answers]) -> None:
        with _writer(self._part(unit), plan, answers, "none") as out:
            out.write_table(table)

    def answers(self, plan: Plan) -> dict[str, Answers]:
        """The counts of text agents' answers, once every unit is kept."""
        tallies = []
        for file in [self.games] if self.games.exists() else map(self._part, plan.units()):
            with _opened(file) as (_, header):
                tallies.append(_answers_in(header))
        return dict(sorted(by_label(tallies).items()))

    def finish(
        self, plan: Plan, answers: dict[str, Answers], join: bool
    ) -> Iterator[tuple[Unit, pa.Table]]:
        """Yield every unit's rows in order, and with `join` gather them in one file on the way."""
        parts = itertools.chain.from_iterable(
            _tables(self._part(unit), plan, [unit]) for unit in plan.units()
        )
        if self.games.exists():
            yield from _tables(self.games, plan, list(plan.units()))
        elif not join:
            yield from parts
        else:
            with _writer(self.games, plan, answers, "zstd") as out:
                for unit, table in parts:
                    out.write_table(table)
                    yield unit, table
        shutil.rmtree(self._parts, ignore_errors=True)
        self.failed_game.unlink(missing_ok=True)

    def _part(self, unit: Unit) -> Path:
        return self._parts / f"{unit.rounds.start:010d}-{unit.seatings.start:04d}.parquet"


def stored_replay(path: PathLike, row: int) -> Replay:
    """One game of a tournament that was kept.

    Args:
        path: The tournament's folder, or any of its Parquet files.
        row: Which row of that table, from 0.

    Raises:
        InputError: If there is no such row, or the file is damaged.

    Examples:
        >>> _ = evaluation.tournament("alfea", ["greedy"], games=10, out="results")
        >>> evaluation.stored_replay("results", 3).state().kind
        'terminal'
    """
    file = TournamentStore(path).games if user_path(path).is_dir() else user_path(path)
    if not file.exists():
        raise InputError(f"{file}: no such file. Is that a finished tournament?")
    with _opened(file) as (table, header):
        left, group = whole_number("row", row, 0, table.metadata.num_rows - 1), 0
        while left >= (rows := table.metadata.row_group(group).num_rows):
            group, left = group + 1, left - rows
        column = table.read_row_group(group, ["moves"], use_threads=False)["moves"]
        column.validate(full=True)
        moves = bytes(memoryview(column[left].as_py()))
    with errors_in(file):
        return replay_of(registry.named(header.get("game"), header.get("settings")), moves)


class _DamagedError(InputError):
    pass


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tuple[pq.ParquetFile, dict[str, Any]]]:
    """A results file and its header. Damage shows as almost any exception, so all are caught."""
    try:
        with path.open("rb") as raw, pq.ParquetFile(raw, **_READING) as file:
            header = json.loads(file.schema_arrow.metadata[_METADATA_KEY])
            if header["format"] != GAMES_FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            check_format(header, GAMES_FORMAT, GAMES_VERSIONS, path)
            yield file, header
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise _DamagedError(f"{path}: damaged, or no {GAMES_FORMAT} file ({cause})") from None


def _tables(path: Path, plan: Plan, held: list[Unit]) -> Iterator[tuple[Unit, pa.Table]]:
    """The rows of a file that should hold these units of `plan`, one row group each."""
    with _opened(path) as (file, header):
        try:
            foreign = _changes(header, plan)
        except InputError as error:
            foreign = [str(error)]
        if foreign or file.num_row_groups != len(held):
            raise ValueError(f"it is not of this tournament; {'; '.join(foreign)}")
        _answers_in(header)  # raises if they are damaged
        schema = units.schema(plan)
        for group, unit in enumerate(held):
            yield unit, _checked_rows(file, group, unit.games, schema)


def _answers_in(header: dict[str, Any]) -> dict[str, Answers]:
    return from_plain(header.get("answers", {}))


def _checked_rows(file: pq.ParquetFile, group: int, rows: int, schema: pa.Schema) -> pa.Table:
    batches = file.iter_batches(_ROWS_AT_ONCE, [group], use_threads=False)
    table = pa.Table.from_batches(batches, file.schema_arrow)
    table.validate(full=True)
    if len(table) != rows or table.schema != schema:
        raise ValueError("its rows or columns are not this tournament's")
    return table


@contextlib.contextmanager
def _writer(
    path: Path, plan: Plan, answers: dict[str, Answers], compression: str
) -> Iterator[pq.ParquetWriter]:
    header = {"format": GAMES_FORMAT, "version": plan.version, **plan.identity()}
    header["answers"] = as_plain(answers)
    schema = units.schema(plan).with_metadata({_METADATA_KEY: json.dumps(header)})
    with (
        replacing(path, sweep=False) as scratch,  # the parts are many, and all go in the end
        scratch.open("wb") as raw,
        pq.ParquetWriter(raw, schema, compression=compression, **_WRITING) as out,
    ):
        yield out


def _pairs(listed: Any) -> dict[str, Any]:
    try:
        return {str(label): what for label, what in listed}
    except (TypeError, ValueError):
        raise InputError("damaged: what it says of the agents is no list of pairs") from None


def _changes(stored: dict[str, Any], plan: Plan) -> list[str]:
    """How a stored header differs from `plan`, in words."""

    def flattened(header: dict[str, Any]) -> dict[str, Any]:
        agents = {f"agent {label!r}": what for label, what in header["agents"].items()}
        return {name: header.get(name) for name in plain} | agents

    wanted = plan.identity()
    plain = [name for name in (*wanted, "cross_play_only") if name not in ("settings", "agents")]
    changed = differences(flattened(stored), flattened(wanted))
    if stored.get("game") == wanted["game"]:
        changed += plan.game.settings.changes_from(stored.get("settings"))
    return changed
