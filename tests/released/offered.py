"""What a release offers: its modules, its public names with their arguments, and its flags."""

import ast
import importlib
import inspect
import json
import re

import typer
from spellrace.cli.main import app

PACKAGES = ("envs", "agents", "evaluation", "training")
PLAIN = (bool, int, float, str, type(None))


def modules(root):
    """Those that an offered name comes from."""
    return sorted({name.partition(":")[0] for name in names(root)})


def names(root):
    """`module:name` for all that the reference lists, or that the docs or the examples import."""
    found = {
        f"spellrace.{package}:{name}"
        for package in PACKAGES
        for name in importlib.import_module(f"spellrace.{package}").__all__
    }
    sources = [file.read_text() for file in (root / "examples").rglob("*.py")]
    for notebook in (root / "examples").glob("*.ipynb"):
        cells = json.loads(notebook.read_text())["cells"]
        sources += ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for page in (root / "README.md", *(root / "docs").glob("*.md")):
        sources += re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("spellrace."):
                found |= {f"{node.module}:{one.name}" for one in node.names if one.name[0] != "_"}
    return sorted(found)


def resolve(name):
    module, attribute = name.split(":")
    return getattr(__import__(module, fromlist=[attribute]), attribute)


def arguments(function):
    """[name, kind, default] for each; the default is left out unless it is a plain value."""
    if hasattr(function, "model_fields"):  # settings, whose signature appears only on first use
        return [[name, "KEYWORD_ONLY"] for name in function.model_fields]
    return [
        [name, one.kind.name, *([one.default] if isinstance(one.default, PLAIN) else [])]
        for name, one in inspect.signature(function).parameters.items()
    ]


def described(value):
    if inspect.isfunction(value):
        return {"arguments": arguments(value)}
    if not inspect.isclass(value):
        return {}
    ours = [base for base in value.__mro__ if base.__module__.startswith("spellrace")]
    public = {name for base in ours for name in vars(base) if name[0] != "_"}
    members = {name: getattr(value, name, None) for name in sorted(public)}
    return {
        "arguments": [] if issubclass(value, Exception) else arguments(value),
        "members": {
            name: arguments(member) if inspect.isfunction(member) else []
            for name, member in members.items()
        },
    }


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
