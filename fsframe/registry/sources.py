"""Where plugins come from: the `fsframe` entry-point group, and files or modules that the user names."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from os import PathLike, fspath
from pathlib import Path

from cloudpickle import register_pickle_by_value

from fsframe.errors import Blame, InputError, suggestion
from fsframe.registry.hooks import Plugin


@dataclass(frozen=True)
class Source:
    name: str
    origin: str  # The package and its version, or the file.
    importer: Callable[[], object]

    def load(self) -> Plugin:
        with Blame(self.name, "to load"):
            return Plugin(self.name, self.importer())


def installed() -> Iterator[Source]:
    # Each look at a package parses a file.
    origin = cache(lambda package: f"{package.name} {package.version}" if package else "")
    for entry in entry_points(group="fsframe"):
        yield Source(entry.name, origin(entry.dist), entry.load)


def requested(request: object) -> Source:
    """The source for a file's path, an entry point's name, a module's name, or a module or object itself."""
    if not isinstance(request, str | PathLike):
        return Source(getattr(request, "__name__", type(request).__name__), "Python", lambda: request)
    name, path = fspath(request), Path(request)
    if path.suffix == ".py":
        if not path.is_file():
            raise InputError(f"the plugin file {name} does not exist.")
        return Source(path.name, str(path.resolve()), partial(_run_file, path.resolve()))
    known = {source.name: source for source in installed()}
    return known.get(name) or Source(name, f"module {name}", partial(_import, name, list(known)))


def named_object(spec: str) -> object:
    """What `package.module:name` or `file.py:name` names."""
    home, _, name = spec.rpartition(":")
    if home.endswith(".py"):
        module = requested(home).load().thing
    else:
        with Blame(home, "to load", noun="module"):
            module = import_module(home)
    if not hasattr(module, name):
        public = [each for each in dir(module) if not each.startswith("_")]
        raise InputError(f'{home} has no "{name}". {suggestion(name, public)}')
    return getattr(module, name)


def _run_file(path: Path) -> object:
    spec = spec_from_file_location(f"<plugin {path}>", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)  # A dataclass looks its module up there.
    spec.loader.exec_module(module)
    register_pickle_by_value(module)  # A worker process could not import it.
    return module


def _import(name: str, installed_names: list[str]) -> object:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The plugin is there, and something that it imports is not.
        hint = f'Did you mean "{name}.py"?' if Path(f"{name}.py").is_file() else None
        raise InputError(
            f'the plugin "{name}" is no .py file, installed plugin or module. '
            f"{hint or suggestion(name, installed_names)}"
        ) from None
