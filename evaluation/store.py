"""A tournament's folder. Each unit is kept as it finishes, and all are joined at the end."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..agents.weights import differences
from ..envs import catalogue
from ..envs.errors import InputError, whole_number
from ..envs.files import PathLike, check_format, read_json, replacing, write_json
from ..envs.replay import Replay
from .chronicle import replay_of
from .plan import Plan, Unit

FORMAT, VERSION = "spellrace-tournament", 1
GAMES_FORMAT, GAMES_VERSION = "spellrace-games", 1
_METADATA_KEY = b"spellrace"
_MAX_JSON_BYTES = 2**20
_PARQUET = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}


class Store:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).expanduser()
        self.description = self.folder / "tournament.json"
        self.games = self.folder / "games.parquet"
        self.summary = self.folder / "summary.json"
        self.standings = self.folder / "summary.csv"
        self.report = self.folder / "report.html"
        self.failed_game = self.folder / "failed_game.json"
        self._parts = self.folder / "unfinished"

    def begin(self, plan: Plan) -> None:
        """Take the folder for `plan`, unless it holds the results of anything else."""
        if self.description.exists():
            stored = read_json(self.description, _MAX_JSON_BYTES)
            check_format(stored, FORMAT, VERSION, self.description)
            if changed := differences(_flattened(stored), _flattened(_described(plan))):
                raise InputError(
                    f"{self.folder} holds another tournament: {'; '.join(changed)}. "
                    "Choose another --out"
                )
            return
        for path in (self.games, self.summary, self.standings, self.report, self._parts):
            if path.exists():
                raise InputError(f"{path} exists and would be overwritten. Choose another --out")
        write_json(self.description, _described(plan))

    def missing(self, plan: Plan) -> list[Unit]:
        """The units still to play. Damaged results count as missing."""
        if _rows_in(self.games) == plan.games:
            return []
        self.games.unlink(missing_ok=True)
        return [unit for unit in plan.units() if _rows_in(self._part(unit)) != len(unit.deals)]

    def keep(self, plan: Plan, unit: Unit, table: pa.Table) -> None:
        header = {"format": GAMES_FORMAT, "version": GAMES_VERSION, **plan.identity()}
        with replacing(self._part(unit)) as scratch:
            labelled = table.replace_schema_metadata({_METADATA_KEY: json.dumps(header)})
            pq.write_table(labelled, scratch, compression="none", **_PARQUET)

    def finish(self, plan: Plan, join: bool) -> Iterator[tuple[Unit, pa.Table]]:
        """Yield every unit's rows in order, and with `join` gather them in one file on the way."""
        units = plan.units()
        parts = ((unit, _read(self._part(unit))) for unit in units)
        if self.games.exists():
            with pq.ParquetFile(self.games) as file:
                yield from ((unit, file.read_row_group(at)) for at, unit in enumerate(units))
        elif not join:
            yield from parts
        else:
            schema = pq.read_schema(self._part(units[0]))
            with (
                replacing(self.games) as scratch,
                pq.ParquetWriter(scratch, schema, compression="zstd", **_PARQUET) as out,
            ):
                for unit, table in parts:
                    out.write_table(table)
                    yield unit, table
        shutil.rmtree(self._parts, ignore_errors=True)
        self.failed_game.unlink(missing_ok=True)

    def _part(self, unit: Unit) -> Path:
        return self._parts / f"{unit.deals.start:010d}-{unit.seating:04d}.parquet"


def stored_replay(path: PathLike, row: int) -> Replay:
    """One game of a tournament: a row of its folder's table, or of any of its Parquet files."""
    file = Store(path).games if Path(path).is_dir() else Path(path)
    if not file.exists():
        raise InputError(f"{file}: no such file. Is that a finished tournament?")
    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as table:
            header = json.loads((table.schema_arrow.metadata or {}).get(_METADATA_KEY, "{}"))
            check_format(header, GAMES_FORMAT, GAMES_VERSION, file)
            left = whole_number("row", row, 0, table.metadata.num_rows - 1)
            group = 0
            while left >= (rows := table.metadata.row_group(group).num_rows):
                group, left = group + 1, left - rows
            moves = table.read_row_group(group, ["moves"])["moves"][left].as_py()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file}: damaged, or not a Parquet file ({error})") from None
    return replay_of(catalogue.named(header["game"], header["settings"]), moves)


def _described(plan: Plan) -> dict[str, Any]:
    # Agents as a list: reading a file respells keys, and labels must stay as they are.
    agents = [list(pair) for pair in plan.identity()["agents"].items()]
    return {"format": FORMAT, "version": VERSION, **plan.identity(), "agents": agents}


def _flattened(described: dict[str, Any]) -> dict[str, Any]:
    agents = {f"agent {label!r}": what for label, what in described.get("agents", [])}
    return {
        **described,
        **described.get("settings", {}),
        **agents,
        "settings": None,
        "agents": None,
    }


def _read(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


def _rows_in(path: Path) -> int | None:
    """How many rows a results file has, or None if it is absent or damaged."""
    if path.exists():
        with (
            contextlib.suppress(pa.ArrowException, OSError),
            pq.ParquetFile(path, page_checksum_verification=True) as file,
        ):
            return sum(file.read_row_group(at).num_rows for at in range(file.num_row_groups))
    return None
