"""The reference, from the docstrings of the public names and from the commands' help."""

import collections
import importlib
import inspect
import re
import tempfile
from pathlib import Path

import griffe
import griffe2md
import typer
from spellrace.cli.main import app

PACKAGES = ("envs", "agents", "evaluation", "training")
_ROOT = Path(__file__).resolve().parents[1]
_HELP_WIDTH = 88  # as much as the theme shows without scrolling
_STYLE = {
    "docstring_section_style": "list",
    "heading_level": 2,
    "line_length": 100,
    "members_order": "source",
    "show_bases": False,
    "show_if_no_docstring": False,
    "show_object_full_path": False,
    "show_root_full_path": False,
    "show_root_members_full_path": False,
    "summary": False,
}


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    with tempfile.TemporaryDirectory() as folder:  # griffe takes a package's name from its folder
        (package := Path(folder, "spellrace")).mkdir()
        for part in ("__init__.py", "common", *PACKAGES):
            (package / part).symlink_to(_ROOT / part)
        source = griffe.load("spellrace", search_paths=[folder], docstring_parser="google")
        return {f"{name}.md": _page(source, name) for name in PACKAGES} | {
            "commands.md": _commands()
        }


def _commands() -> str:
    """Each command's own help."""
    group = typer.main.get_command(app)
    root = typer.Context(group, info_name="spellrace", terminal_width=_HELP_WIDTH)
    parts = ["# Commands", "`make docs` writes this page from each command's `--help`."]
    parts.append(", ".join(f"[`{name}`](#spellrace-{name})" for name in group.commands))
    for name, command in group.commands.items():
        usage = command.get_help(typer.Context(command, root, name, terminal_width=_HELP_WIDTH))
        parts += [f"## `spellrace {name}`", f"```text\n{usage}\n```"]
    return "\n\n".join(parts) + "\n"


def _page(source: griffe.Module, name: str) -> str:
    package = importlib.import_module(f"spellrace.{name}")
    names = sorted(package.__all__, key=str.lower)
    parts = [
        f"# `spellrace.{name}`",
        package.__doc__.strip(),
        "The examples assume `import numpy as np` and `from spellrace import agents, envs, "
        "evaluation, training`. `make docs` writes this page from the docstrings.",
    ]
    for one in names:
        value = getattr(package, one)
        is_module = inspect.ismodule(value)
        path = value.__name__ if is_module else f"{value.__module__}.{value.__name__}"
        documented = source[path.removeprefix("spellrace.")]
        # A base that is public has its own entry.
        public_base = {base.__name__ for base in getattr(value, "__bases__", ())} & {*names}
        style = _STYLE | {"inherited_members": not public_base}
        text = griffe2md.render_object_docs(documented, style, format_md=True)
        text = re.sub(r"\[([^]\[]*)\]\(#[^)]*\)", r"\1", text)  # links to types that have no page
        # It goes by its public name. A module's own name is changed only in its heading.
        parts.append(text.replace(documented.name, one, 1 if is_module else -1).strip())
    parts.insert(3, _index("\n\n".join(parts)))
    return "\n\n".join(parts) + "\n"


def _index(page: str) -> str:
    """Links to the page's entries. A heading that repeats an earlier one has a numbered anchor."""
    earlier, links = collections.Counter[str](), []
    for level, name in re.findall(r"^(#{2,4}) `(\w+)`$", page, re.MULTILINE):
        repeats = earlier[anchor := name.lower()]
        links += [f"[`{name}`](#{anchor}{f'-{repeats}' if repeats else ''})"] * (level == "##")
        earlier[anchor] += 1
    return ", ".join(links)
