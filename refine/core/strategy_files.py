"""A user's own strategy in a Python file, named as `my.py` or `my.py:Class`; or a saved one, `tuned.json`."""

import hashlib
import re
import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from refine.core.errors import InputError, unknown
from refine.core.files import read_bytes
from refine.core.neighbours import Neighbours, imported_files
from refine.core.redaction import one_line

if TYPE_CHECKING:
    import dspy

_NAME = re.compile(r"(.+\.py)(?::(\w+))?")
_SOURCE_BYTES = 4 << 20
SAVED_BYTES = 64 << 20


@dataclass(frozen=True)
class SavedFile:
    path: Path

    @classmethod
    def named(cls, name: str) -> "SavedFile | None":
        return cls(_path(name)) if name.lower().endswith(".json") else None

    def __str__(self) -> str:
        return str(self.path)

    def digest(self) -> str:
        return hashlib.sha256(read_bytes(self.path, SAVED_BYTES)).hexdigest()


@dataclass(frozen=True)
class StrategyFile:
    path: Path
    member: str | None = None

    @classmethod
    def named(cls, name: str) -> "StrategyFile | None":
        """None for a name that is no file's."""
        match = _NAME.fullmatch(name)
        return cls(_path(match[1]), match[2]) if match else None

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    def digest(self) -> str:
        """Of the file, and of the modules and packages beside it that it imports."""
        sources: dict[Path, bytes] = {}
        waiting = [self.path]
        while waiting:
            if (path := (given := waiting.pop()).resolve()) not in sources:
                sources[path] = read_bytes(given, _SOURCE_BYTES)
                waiting += imported_files(self.path.resolve().parent, sources[path])
        return hashlib.sha256(b"\0".join(sources.values())).hexdigest()

    def load(self) -> "type[dspy.Module]":
        import dspy

        module = self._module()
        found = {
            name: value
            for name, value in vars(module).items()
            if isinstance(value, type) and issubclass(value, dspy.Module) and hasattr(value, "forward")
        }
        own = [name for name, value in found.items() if value.__module__ == module.__name__ and name[0] != "_"]
        if self.member in found or (not self.member and len(own) == 1):
            return found[self.member or own[0]]
        if not own:
            raise InputError(f"{self.path} defines no strategy: a subclass of dspy.Module with a forward method")
        if self.member:
            raise InputError(f"{self.path}: {unknown('strategy', self.member, own)}")
        raise InputError(f"{self.path} defines {', '.join(own)}; name one, as in {self.path}:{own[-1]}")

    def blame(self, error: BaseException) -> InputError:
        """One line for what the file's code raised, with the line at which it did."""
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            place = self.path if error.filename == str(self.path.resolve()) else error.filename
            return InputError(f"{place}, line {error.lineno}: {type(error).__name__}: {error.msg}")
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(self.path.resolve())]
        return InputError(f"{self.path}{lines[-1] if lines else ''}: {type(error).__name__}: {one_line(error)}")

    def _module(self) -> ModuleType:
        """Runs the source at every load, so that an edit to it or to anything that it reads is seen."""
        source, path = read_bytes(self.path, _SOURCE_BYTES), self.path.resolve()
        neighbours = Neighbours(path.parent)
        name = f"{neighbours.package}_file"
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(__file__=str(path), __builtins__=neighbours.builtins)
        try:
            with redirect_stdout(sys.stderr):
                exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise self.blame(error) from None
        return module


def _path(name: str) -> Path:
    return Path(re.sub(r"^~(?=/)", lambda _: str(Path.home()), name))
