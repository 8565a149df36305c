"""Where a generated program goes. Nothing of the user's is replaced unasked."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from refine.core.console import notice
from refine.core.durable import replace_bytes
from refine.core.errors import InputError
from refine.core.files import entries


@dataclass(frozen=True)
class Destination:
    folder: Path
    name: str | None
    """The one file that the user named; None for a folder."""
    force: bool

    @classmethod
    def checked(cls, out: str | Path, *, force: bool) -> "Destination":
        """A path is a folder if it is one, ends in a slash, or has no suffix."""
        path = Path(out)
        is_folder = path.is_dir() or (not path.exists() and (str(out).endswith(os.sep) or not path.suffix))
        folder = path if is_folder else path.parent
        nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"cannot write {path}: {nearest} is not a folder that you may write to")
        if not is_folder and path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a plain file. For standard output, leave out -o")
        if not force and is_folder and path.exists() and entries(path):
            raise InputError(f"{path} is not empty; choose another folder, or add --force to replace files in it")
        if not force and not is_folder and os.path.lexists(path):
            raise InputError(f"{path} exists; choose another name, or add --force to replace it")
        return cls(folder, None if is_folder else path.name, force)

    def write(self, files: Mapping[str, str]) -> tuple[Path, ...]:
        """Writes nothing if a file is in the way. Beside a named file, `force` covers that file alone."""
        for name, text in files.items():
            path = self.folder / name
            may_replace = self.force and self.name in (None, name) and not path.is_dir()
            if os.path.lexists(path) and not may_replace and not _holds(path, text):
                raise InputError(f"the program has a file {name}, and {path} exists; give -o an empty folder")
            for parent in Path(name).parents[:-1]:
                if (above := self.folder / parent).is_symlink() or above.is_file():
                    raise InputError(f"the program has a file {name}, and {above} is no plain folder")
        for name, text in files.items():
            _write_whole(self.folder / name, text)
        tops = {name.partition("/")[0] for name in files}
        if self.name is None and (others := [each.name for each in entries(self.folder) if each.name not in tops]):
            notice(f"{self.folder} also holds {', '.join(others[:8])}: the program was verified without them.")
        return tuple(self.folder / name for name in files)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.stat().st_size == len(text.encode()) and path.read_bytes() == text.encode()


def _write_whole(path: Path, text: str) -> None:
    if _holds(path, text):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_bytes(path, text.encode())
