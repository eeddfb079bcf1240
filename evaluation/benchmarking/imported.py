"""Rows that were measured elsewhere: the published baselines, and anybody's results."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...agents.spec_text import spec_of
from ...agents.specs import AgentSpec, ObjectSpec, distinctly_labelled
from ...common.errors import InputError
from . import publishing
from .methods import SUMMARY
from .summary import with_chances
from .summary_files import Row, rows_in
from .tasks import Setup


def imported_rows(
    entries: Sequence[AgentSpec], published: list[Row], setup: Setup, out: Path | None
) -> list[Row]:
    """Those of the entries, and then the published ones. A row that comes twice is given once."""
    theirs: list[Row] = []
    for row, is_copy in (found for entry in entries for found in _rows_of(entry, setup, out)):
        alike = [one["method"] for one in published + theirs if one["seeds"] == row["seeds"]]
        if not (alike and (is_copy or row["method"] in alike)):
            theirs.append(row)
    return theirs + published


def table_rows(measured: Sequence[Row], imported: Sequence[Row]) -> list[Row]:
    """One table's rows. An imported label that is taken gets a number."""
    named = [ObjectSpec(row["method"]) for row in imported]
    labels = distinctly_labelled(named, [row["method"] for row in measured])
    renamed = zip(imported, labels, strict=True)
    return with_chances([*measured, *(row | {"method": spec.label} for row, spec in renamed)])


def published_rows(setup: Setup) -> list[Row]:
    file = publishing.file_of(setup.name)
    try:
        return [row | {"published": True, "source": "published"} for row in rows_in(file, setup)]
    except InputError:
        if not setup.changes:
            raise
        raise InputError(
            f"the published rows are of the unchanged task, and this has {setup.changes[0]}. "
            "Leave out --games, --validation and --set, or name built-in agents in place of "
            "--baselines"
        ) from None


def _rows_of(entry: AgentSpec, setup: Setup, out: Path | None) -> Iterator[tuple[Row, bool]]:
    """Each row, and whether the entry had itself imported it."""
    path = Path(entry.what).expanduser()
    file = path / SUMMARY if path.is_dir() else path
    if entry.options:
        raise InputError(f"{path} holds results, which take no options")
    if not file.is_file():
        raise InputError(f"{path} has no {SUMMARY} yet: run its benchmark to the end")
    if out is not None and file.resolve() == (out / SUMMARY).resolve():
        raise InputError(
            f"{path} is an entry, and would be overwritten. Choose another --out, or name its "
            "agents in its place: they are not measured again"
        )
    rows = rows_in(file, setup)
    own = sum(not row.get("source") for row in rows)
    for row in rows:
        is_copy = bool(row.get("source"))
        if spec_of(entry.label) != entry.text and not is_copy:
            row["method"] = entry.label + f"/{row['method']}" * (own > 1)
        yield row | {"published": False, "source": entry.what}, is_copy
