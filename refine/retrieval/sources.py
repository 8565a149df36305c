"""Read a source of documentation: a folder, a file, an archive, or the word `provider`."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from refine.core import files, limits
from refine.core.errors import InputError
from refine.retrieval import archives
from refine.retrieval.pages import Document
from refine.retrieval.passage import Passage

PROVIDER = "provider"

_TASK_PROMPT = re.compile(r"prompt\w*\.(md|txt)")


@dataclass(frozen=True)
class Source:
    name: str
    documents: tuple[Document, ...]

    @cached_property
    def digest(self) -> str:
        """Of the content: a folder may move, or be packed."""
        content = [(document.name, document.text) for document in self.documents]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def passages(self) -> Iterator[Passage]:
        return (passage for document in self.documents for passage in document.passages)


def read_source(spelling: str, version: str | None) -> Source:
    """`version` is that of the provider whose archive `provider` stands for. With none, only Markdown is read."""
    path = Path(spelling).expanduser()
    if spelling == PROVIDER and version:
        path = archives.downloaded(version)
    elif not spelling or not path.exists():
        last = f"an archive, or {PROVIDER!r}" if version else "or an archive"
        raise InputError(f"no documentation at {spelling!r}; give a folder, a file, {last}")
    elif path.is_file() and path.name.lower().endswith(archives.SUFFIXES):
        path = archives.unpacked(path)
    found = _files(path) if path.is_dir() else {files.composed(path.name): path}
    _refuse_tasks(spelling, found)
    suffixes = tuple(suffix for suffix in archives.DOCUMENT_SUFFIXES if version or suffix != ".tf")
    wanted = {name: file for name, file in found.items() if name.lower().endswith(suffixes)}
    if not wanted:
        raise InputError(f"{spelling} holds no Markdown{' or .tf' if version else ''} file")
    documents, size = [], 0
    for name, file in wanted.items():
        documents.append(Document(name, files.read_text(file, archives.DOCUMENT_BYTES)))
        size += len(documents[-1].text)
        limits.check_size(f"the text in {spelling}", size, archives.SOURCE_BYTES)
    return Source(spelling, tuple(documents))


def _files(folder: Path) -> dict[str, Path]:
    """Of the provider's repository, only the reference pages: the rest is Go, and copies for other languages."""
    for root in (folder / "website/docs", folder / "docs", folder):
        if (root / "r").is_dir() and any((root / "r").glob("*.html.markdown")):
            parts = (part for part in "dr" if (root / part).is_dir())
            return {f"{part}/{name}": file for part in parts for name, file in files.files_under(root / part).items()}
    return files.files_under(folder)


def _refuse_tasks(spelling: str, found: dict[str, Path]) -> None:
    names = [PurePosixPath(name) for name in found]
    prompted = {name.parent for name in names if _TASK_PROMPT.fullmatch(name.name)}
    for name in names:
        if name.suffix == ".tf" and name.parent in prompted:
            raise InputError(
                f"{spelling} holds a suite's task ({name} lies beside a prompt), and a model must not read "
                "the answers; give a folder with documentation only"
            )
