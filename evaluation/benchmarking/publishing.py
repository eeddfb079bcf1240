"""The published results that ship in `published/TASK.json`, and writing rows to them."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...common.errors import InputError, brief, check_known, differences
from ...common.files import check_format, write_text
from ...common.reading import read_json
from .summary import FORMAT, STORED_DIGITS, VERSION, with_chances

FOLDER = Path(__file__).with_name("published")
_ABSOLUTE_PATH = re.compile(r"""(^|[\s="',\[(<>])(~?/|[A-Za-z]:\\)\S+""")
_ROW_DEPTH = 2  # in a summary


def file_of(task: str) -> Path:
    if not (file := FOLDER / f"{task}.json").is_file():
        others = ", ".join(sorted(one.stem for one in FOLDER.glob("*.json"))) or "none"
        raise InputError(
            f"{task} has no published baselines, so leave out --baselines. Tasks that do: {others}"
        )
    return file


def publish(summary: dict[str, Any], commands: Mapping[str, str], folder: Path | None) -> Path:
    if folder is None and summary["changes"]:
        raise InputError(f"only standard tasks are published, and this has {summary['changes'][0]}")
    if not (isinstance(commands, Mapping) and commands):
        raise InputError(f"give the rows to publish as {{method: command}}, not {brief(commands)}")
    measured = {row["method"]: row for row in summary["methods"] if not row.get("source")}
    check_known("measured method", measured, *commands)
    file, rows = (folder or FOLDER) / f"{summary['task']}.json", {}
    if file.exists():
        check_format(stored := read_json(file, spell=str), FORMAT, VERSION, file)
        keys = "task", "games", "changes"
        for change in differences(
            *({key: one.get(key) for key in keys} for one in (stored, summary))
        ):
            raise InputError(f"{file} holds another benchmark: {change}")
        rows = {row["method"]: row for row in stored["methods"]}
    rows |= {name: _portable(measured[name], command) for name, command in commands.items()}
    digits = STORED_DIGITS + 3 * (not summary["games"])  # tables show more of an exact score
    methods = [_rounded(row, digits) | {"published": True} for row in rows.values()]
    write_text(
        file, _laid_out(_rounded(summary | {"methods": with_chances(methods)}, digits)) + "\n"
    )
    return file


def _portable(row: dict[str, Any], command: str) -> dict[str, Any]:
    """With its command, and with no folder in the names of its seeds."""
    if not (isinstance(command, str) and command.strip()):
        raise InputError(f"{brief(row['method'])} needs the command that made it, as text")
    seeds, cautions = [], row["cautions"]
    for seed in row["seeds"]:
        name = re.split(r"[/\\]", seed["agent"])[-1]
        seeds.append(seed | {"agent": name})
        cautions = [caution.replace(seed["agent"], name) for caution in cautions]
    for found in filter(None, map(_ABSOLUTE_PATH.search, [row["method"], command, *cautions])):
        raise InputError(
            f"{brief(found[0].strip())} is a path of this machine: give the method a label, and "
            "write its command with relative paths"
        )
    return (
        {"method": row["method"], "command": command} | row | {"seeds": seeds, "cautions": cautions}
    )


def _rounded(value: Any, digits: int) -> Any:
    def short(text: str) -> float:
        number = round(float(text), digits)
        return int(number) if number.is_integer() else number  # as it is read back

    return json.loads(json.dumps(value), parse_float=short)


def _laid_out(value: Any, depth: int = 0, key: str = "") -> str:
    """A line for each key of a row, each seed and each point of a curve, so diffs read well."""
    if depth in (0, _ROW_DEPTH) and isinstance(value, dict):
        lines = [f'"{name}": {_laid_out(one, depth + 1, name)}' for name, one in value.items()]
    elif key in ("methods", "seeds", "curve") and value:
        lines = [_laid_out(one, depth + 1) for one in value]
    else:
        return json.dumps(value, separators=(",", ":"))
    (start, end), indent = "{}" if isinstance(value, dict) else "[]", "\n" + " " * depth
    return start + ",".join(f"{indent} {line}" for line in lines) + indent + end
