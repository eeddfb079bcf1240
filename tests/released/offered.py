"""What a release offers: the names that its user docs show, their arguments, and its flags."""

import ast
import importlib
import inspect
import json
import re
from pkgutil import resolve_name as resolve

import typer
from spellrace.cli.main import app

PACKAGES = ("envs", "agents", "evaluation", "training")
PLAIN = (bool, int, float, str, type(None))


def names(root):
    """The dotted name of all that the user docs under `root` show, with its arguments, if any."""
    prose, code = _user_docs(root)
    found = dict.fromkeys(_deep_names(prose, code))
    text = prose + "\n".join(code)
    for package in PACKAGES:
        reference = root / f"docs/reference/{package}.md"
        listed = reference.read_text() if reference.exists() else ""
        entries = dict(re.findall(r"^## `(\w+)`(.*?)(?=^## |\Z)", listed, re.DOTALL | re.MULTILINE))
        for name in importlib.import_module(f"spellrace.{package}").__all__:
            if name in entries or re.search(rf"[.`]{name}\b", text):
                found[f"spellrace.{package}.{name}"] = entries.get(name)
    for name, entry in list(found.items()):
        for member in _members(resolve(name)):
            if f"### `{member}`" in (entry or "") or re.search(rf"[.`]{member}\b", text):
                found[f"{name}.{member}"] = None
    return {name: arguments(resolve(name)) for name in sorted(found)}


def _user_docs(root):
    """Their pages as one text, and each piece of their code."""
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    prose = "\n".join(page.read_text() for page in pages if page.name != "architecture.md")
    code = re.findall(r"^```python\n(.*?)^```", prose, re.DOTALL | re.MULTILINE)
    code += [file.read_text() for file in (root / "examples").rglob("*.py")]
    for notebook in (root / "examples").glob("*.ipynb"):
        cells = json.loads(notebook.read_text())["cells"]
        code += ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return prose, code


def _deep_names(prose, code):
    """Those that are spelled out or imported, and what the prose calls from their modules."""
    named = set(re.findall(r"`(spellrace\.\w+\.[\w.]+)", prose))
    for node in (node for source in code for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("spellrace."):
            named |= {f"{node.module}.{one.name}" for one in node.names}
    for module in {inspect.getmodule(resolve(name)) for name in named}:
        for name, value in vars(module).items():
            if inspect.getmodule(value) is module and re.search(rf"[`=]{name}\(", prose):
                named.add(f"{module.__name__}.{name}")
    return named


def _members(value):
    ours = [one for one in getattr(value, "__mro__", ()) if one.__module__.startswith("spellrace")]
    return {name for base in ours for name in vars(base) if name[0] != "_"}


def arguments(value):
    """[name, kind] for each, and then its default: a plain value, or `...` for any other."""
    if hasattr(value, "model_fields"):  # settings, whose signature appears only on first use
        return [[name, "KEYWORD_ONLY", "..."] for name in value.model_fields]
    is_made = inspect.isclass(value) and not issubclass(value, Exception)
    if not (is_made or inspect.isfunction(value) or inspect.ismethod(value)):
        return []
    return [
        [name, one.kind.name, *_default(one)]
        for name, one in inspect.signature(value).parameters.items()
    ]


def _default(parameter):
    if parameter.default is parameter.empty:
        return []
    return [parameter.default if isinstance(parameter.default, PLAIN) else "..."]


def flags():
    """For each command, its flags and the count of its positional arguments."""
    return {
        name: {
            "flags": sorted(
                flag
                for parameter in command.params
                for flag in (*parameter.opts, *parameter.secondary_opts)
                if flag.startswith("-")
            ),
            "positional": sum(
                not parameter.opts[0].startswith("-") for parameter in command.params
            ),
        }
        for name, command in typer.main.get_command(app).commands.items()
    }
