"""A game in a Python file, named by its path. No replay, board or run leads here."""

import hashlib
import importlib.util
import re
import sys
import traceback
import types
from pathlib import Path

from ..common.errors import InputError, suggest
from ..common.files import user_path
from ..common.reading import plain_name
from .adapters.registration import register
from .engine.registry import CATALOGUE, Entry
from .plain_game import PlainGame

_run: dict[str, tuple[Path, bytes, list[Entry]]] = {}  # by module: its file, source and games


def game_in(file: str, name: str | None) -> str:
    """The name of the file's game, or of the one of its games and presets that is asked for."""
    entries = entries_in(file)
    named = {entry.registration.versioned(entry.name): entry for entry in entries}
    games = list(dict.fromkeys(entry.registration.name for entry in entries))
    wanted = plain_name(name or (games[0] if len(games) == 1 else Path(file).stem))
    for full, entry in named.items():
        if wanted in (entry.name, plain_name(full)):
            return full
    if name:
        raise InputError(f"{file} has no game {name!r}; {suggest(name, named)}")
    raise InputError(f"{file} has the games {', '.join(games)}: name one, as in {file}:{games[0]}")


def entries_in(file: str) -> list[Entry]:
    """Run the file, unless it is as it was, and return what it registers."""
    path = user_path(file).resolve()
    if not path.is_file():
        raise InputError(f"{file}: there is no such file")
    if entries := _registered_as_script(path):
        return entries
    if str(path.parent) not in sys.path:  # as for a script, so that it finds its neighbours
        sys.path.append(str(path.parent))
    name, source = _module_name(path), path.read_bytes()
    if name not in _run or _run[name][:2] != (path, source) or not _current(_run[name][2]):
        _run[name] = path, source, _registered_by(name, path, source)
    return _run[name][2]


def _registered_as_script(path: Path) -> list[Entry]:
    if Path(getattr(sys.modules["__main__"], "__file__", "")).resolve() != path:
        return []
    entries = CATALOGUE.values()
    return [one for one in entries if one.registration.class_path.startswith("__main__:")]


def _current(entries: list[Entry]) -> bool:
    return all(any(one is other for other in CATALOGUE.values()) for one in entries)


def _module_name(path: Path) -> str:
    """Its stem, so that `mygame:Bot` is of the same module, unless another module has that."""
    stem = path.stem
    if stem in _run:
        return stem
    if stem.isidentifier() and stem != "__main__":
        spec = sys.modules[stem].__spec__ if stem in sys.modules else importlib.util.find_spec(stem)
        if spec is None or (spec.origin and Path(spec.origin).resolve() == path):
            return stem
    return f"game_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"


def _registered_by(name: str, path: Path, source: bytes) -> list[Entry]:
    import cloudpickle

    before, module = list(CATALOGUE.values()), types.ModuleType(name)
    module.__file__, module.__spec__ = str(path), importlib.util.spec_from_file_location(name, path)
    sys.modules[name] = module
    try:
        # Not by `import`, whose cached bytecode misses an edit within the same second.
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(_failure(path, error)) from error
    cloudpickle.register_pickle_by_value(module)  # so that a worker needs no such file

    def added() -> list[Entry]:
        return [one for one in CATALOGUE.values() if all(one is not old for old in before)]

    def own() -> list[Entry]:
        return [one for one in added() if one.registration.class_path.startswith(f"{name}:")]

    defined = _games_defined_in(module)
    if not own() and (defined or not added()):  # a neighbour that it imports may register too
        if len(defined) != 1:
            raise InputError(
                f"{path} registers no game, and has {len(defined)} subclasses of PlainGame. "
                'End it with envs.register("name", YourGame)'
            )
        register(_name_for(defined[0]), defined[0])
    return own() or added()


def _games_defined_in(module: types.ModuleType) -> list[type[PlainGame]]:
    classes = dict.fromkeys(one for one in vars(module).values() if isinstance(one, type))
    games = (one for one in classes if issubclass(one, PlainGame))
    return [one for one in games if one.__module__ == module.__name__]


def _name_for(kind: type) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower().strip("_")


def _failure(path: Path, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"{path}{f', line {line}' * bool(line)}: {cause}"
