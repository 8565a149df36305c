"""A program is a set of files. As one text, each file follows a marker line, unless there is only the main one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Files = Mapping[str, bytes]

MARKER = re.compile(r"^# ==> (\S.*) <==\n", re.MULTILINE)


def marked(files: Mapping[str, str]) -> str:
    return "".join(f"# ==> {name} <==\n{text.rstrip()}\n" for name, text in files.items())


def _lines(text: str) -> list[str]:
    """Return the lines without the line ends and outer blank lines, which a fence does not keep."""
    return [line.rstrip() for line in text.strip().splitlines()]


@dataclass(frozen=True)
class Layout:
    """A domain's rules for the files of a program."""

    main: str
    is_reserved: Callable[[str], bool]
    """Whether a path is the tool's own, so that no answer may write it."""

    def to_text(self, files: Mapping[str, str]) -> str:
        return files[self.main] if set(files) == {self.main} else marked(files)

    def from_text(self, text: str) -> dict[str, str]:
        """Undo `to_text`. A file whose name is not a plain relative path is left out."""
        before, *rest = MARKER.split(text)
        files = {self.main: before} if before.strip() else {}
        for name, content in zip(rest[::2], rest[1::2], strict=True):
            if self.is_plain_path(name):
                files[name] = files.get(name, "") + content
        return files

    def is_plain_path(self, name: str) -> bool:
        """Say whether a path is inside the program's folder, and neither hidden nor reserved."""
        return (
            all(part and not part.startswith(".") and part.isprintable() for part in name.split("/"))
            and len(name.encode()) <= 200
            and not self.is_reserved(name)
        )

    def changed(self, code: Mapping[str, str], given: Files) -> list[str]:
        """Return the files that a task gives and an answer would replace or hide. A copy changes nothing."""
        return sorted(
            other
            for other, content in given.items()
            for name, text in code.items()
            if (f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/"))
            and (name != other or _lines(text) != _lines(content.decode("utf-8-sig", errors="replace")))
        )

    def beside(self, code: Mapping[str, str], given: Files) -> dict[str, bytes]:
        """Put an answer's files among those that its task gives. The answer can replace none of these."""
        files = dict(given)
        for name, text in code.items():
            if not any(f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/") for other in files):
                files[name] = text.encode()
        return files
