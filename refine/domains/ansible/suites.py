"""Ansible tasks: a YAML file for each, alone or in a folder at any depth. docs/ansible-tasks.md has the format."""

import re
from pathlib import Path, PurePosixPath

from natsort import natsorted

from refine.core import limits
from refine.core.corpus import CORPORA
from refine.core.files import composed, files_under, read_bytes
from refine.core.task import Suite, Task
from refine.domains.ansible.scenario import Scenario
from refine.domains.ansible.task_file import read_task_file
from refine.domains.collect import collect

_SUFFIXES = (".yaml", ".yml")
_USUAL_LEVEL = 2
_TASK_KEY = re.compile(rb"(?m)^\W{0,4}(prompts?|assertions)\W?\s*:")


def read(path: Path) -> Suite | None:
    if path.is_file() and path.suffix.lower() in _SUFFIXES:
        return Suite(name=composed(path.stem), tasks=(read_task(path),), domain="ansible")
    # Many folders hold YAML. One that holds no task is left to other readers.
    if path.is_dir() and any(_is_task(file) for file in _task_files(path).values()):
        return read_folder(path)
    return None


def read_folder(path: Path) -> Suite:
    found = ((file, read_task(file, PurePosixPath(name).parent.parts)) for name, file in _task_files(path).items())
    return Suite(name=composed(path.resolve().name), tasks=collect(path, found), domain="ansible")


def read_task(path: Path, folders: tuple[str, ...] = ()) -> Task:
    given = read_task_file(path)
    levels = dict(sorted(given.prompts.items()))
    scenario = Scenario(setup=given.setup, vars=given.vars, assertions=given.assertions)
    return Task(
        id=composed(path.stem),
        prompt=given.prompt or levels.get(_USUAL_LEVEL) or levels[max(levels)],
        levels=levels,
        reference=given.reference,
        near_miss=given.near_miss,
        files={name: text.encode() for name, text in given.files.items()},
        difficulty=given.difficulty,
        tags=tuple(dict.fromkeys((*folders, *given.tags))),
        split=given.split,
        details=scenario.model_dump(mode="json"),
    )


def _task_files(folder: Path) -> dict[str, Path]:
    files = files_under(folder)
    return {name: files[name] for name in natsorted(files) if name.lower().endswith(_SUFFIXES)}


def _is_task(file: Path) -> bool:
    return file.is_file() and bool(_TASK_KEY.search(read_bytes(file, limits.TASK_FILES_BYTES).replace(b"\0", b"")))


def ansible() -> Suite:
    return read_folder(CORPORA / "ansible")
