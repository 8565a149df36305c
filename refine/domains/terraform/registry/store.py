"""Adding an entry to the user's folder of modules or providers: whole or not at all, and never over an old one."""

import os
import shutil
import tempfile
from pathlib import Path

from refine.core.errors import InputError


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error


def add(package: Path, folder: Path, entry: str) -> bool:
    """Copy `package` to `folder/entry`. False if that is there already."""
    target = folder / entry
    if target.exists():
        return False
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as partial:
        staged = Path(partial, "entry")
        _copy(package.resolve(), staged, package.resolve(), ())
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            staged.rename(target)
        except OSError:
            if not target.exists():  # Otherwise another fetch was faster.
                raise
            return False
    return True


def _copy(source: Path, target: Path, package: Path, above: tuple[Path, ...]) -> None:
    """A link becomes a copy if it stays in the package. One that leads out would bring in a file of the user's."""
    target.mkdir()
    for path in source.iterdir():
        real = Path(os.path.realpath(path))
        if path.name == ".git" or not real.is_relative_to(package):
            continue
        if real.is_file():
            shutil.copyfile(real, target / path.name)
            (target / path.name).chmod(0o755 if real.stat().st_mode & 0o100 else 0o644)
        elif real.is_dir() and real not in (*above, source):
            _copy(real, target / path.name, package, (*above, source))
