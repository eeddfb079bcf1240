"""`spellrace puzzles`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import options
from ..terminal.output import print_json, quiet_output, say

_LINES, _PARQUET = ".jsonl", ".parquet"


def puzzles(
    game: options.GameName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .jsonl or a .parquet file.")],
    count: Annotated[int, typer.Option(help="How many puzzles to draw.")] = 100,
    seed: options.Seed = 0,
    boards: options.Boards = None,
    per_board: Annotated[
        int | None, typer.Option(help="The most puzzles from one of a generator's boards.")
    ] = None,
    least_cost: Annotated[
        float, typer.Option(help="What a puzzle's worst move must at least cost.")
    ] = 0.01,
    memory_limit: Annotated[
        float | None,
        typer.Option(metavar="GB", help="For a board's value tables: 2, or 0.05 for a generator."),
    ] = None,
    overwrite: options.Overwrite = False,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Write positions with their prompts, and the exact cost of each move."""
    from ... import evaluation
    from ...common.errors import InputError
    from ...common.files import replacing, user_path
    from .overwriting import check_replaceable

    with quiet_output(as_json):
        loaded, path = options.load_game(game, changes), user_path(out)
        if (kind := path.suffix.lower()) not in (_LINES, _PARQUET):
            raise InputError(f"{path}: the file must end in {_LINES} or {_PARQUET}")
        check_replaceable(path, None, overwrite)
        rows = evaluation.puzzles(
            loaded,
            count,
            seed,
            boards=boards or None,
            per_board=per_board,
            least_cost=least_cost,
            memory_limit_gb=memory_limit,
        )
        with replacing(path) as scratch:
            (_write_lines if kind == _LINES else _write_parquet)(scratch, rows)
    drawn_on = len({row["settings"] for row in rows})
    if as_json:
        written = {"puzzles": len(rows), "boards": drawn_on, "seed": seed, "out": str(path)}
        print_json({**loaded.identity(), **written})
    else:
        where = f"{drawn_on:,} boards of " * (drawn_on > 1) + loaded.label
        say(f"{path} has {len(rows):,} puzzle{'s' * (len(rows) > 1)} from {where}.")


def _write_lines(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _write_parquet(path: Path, rows: list[dict[str, Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with path.open("wb") as file:
        pq.write_table(pa.Table.from_pylist(rows), file, compression="zstd")
