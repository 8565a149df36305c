"""The modules and packages beside a strategy's file.

Each load of a file imports them afresh under a package name of its own, so that two files with neighbours of the same
name each run their own code, and an edit is seen by the next load.
"""

import ast
import builtins
import importlib
import itertools
import site
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_OURS = ("refine", "programs", "corpora")
_numbers = itertools.count(1)
_loads: dict[str, "Neighbours"] = {}


class Neighbours:
    """One load's view of a folder. Code that runs with `builtins` finds the folder's modules by their plain names."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.package = folder, f"refine_strategy_{next(_numbers)}"
        self._names: dict[str, bool] = {}
        self.builtins = {**vars(builtins), "__import__": self._import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(__getattr__=lambda name: getattr(importlib, name), import_module=self._by_name)
        spec = ModuleSpec(self.package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[self.package], _loads[self.package] = module_from_spec(spec), self
        if _FINDER not in sys.meta_path:
            sys.meta_path.insert(0, _FINDER)
        # A library that imports by name on the strategy's behalf, as pickle does, looks on the path.
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        importlib.invalidate_caches()

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        if level or not self._has(name):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        module = builtins.__import__(f"{self.package}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self.package}.{name.partition('.')[0]}"]

    def _by_name(self, name: str, package: str | None = None) -> ModuleType:
        return importlib.import_module(f"{self.package}.{name}" if self._has(name) else name, package)

    def _has(self, name: str) -> bool:
        if (top := name.partition(".")[0]) not in self._names:
            self._names[top] = _is_neighbour(self._folder, top)
        return self._names[top]


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in _loads else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Compiles the source, since bytecode can miss an edit made within the same second."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _loads[self.name.partition(".")[0]].builtins
        super().exec_module(module)


_FINDER = _Finder()


def imported_files(folder: Path, source: bytes) -> list[Path]:
    """The modules in `folder` that the source imports anywhere, and every module of each package that it does."""
    files = []
    for name in _imported_names(source):
        if _is_neighbour(folder, name):
            inside = sorted((folder / name).rglob("*.py"))
            files += [file for file in (folder / f"{name}.py", *inside) if file.is_file()]
    return files


def _is_neighbour(folder: Path, name: str) -> bool:
    """A neighbour never hides a library, and a folder with no Python in it is no package."""
    if not name.isidentifier() or name in sys.stdlib_module_names or name in _OURS:
        return False
    if PathFinder.find_spec(name, [*site.getsitepackages(), site.getusersitepackages()]):
        return False
    return (folder / f"{name}.py").is_file() or any((folder / name).rglob("*.py"))


def _imported_names(source: bytes) -> list[str]:
    names = []
    with suppress(SyntaxError, ValueError):  # Loading reports it.
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import():
                    names += [alias.name for alias in node.names]
                case ast.ImportFrom(module=str(name), level=0):
                    names.append(name)
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    names.append(name)
    return [name.partition(".")[0] for name in names]
