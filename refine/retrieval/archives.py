"""Archives of documentation, unpacked once into the cache. Only text is taken, and never a link."""

import hashlib
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from refine.core import files, limits
from refine.core.cache import built_once
from refine.core.console import notice
from refine.core.errors import InputError, SystemFault

SUFFIXES = (".zip", ".tar.gz", ".tgz")
DOCUMENT_SUFFIXES = (".md", ".markdown", ".tf")
DOCUMENT_BYTES = 4 * limits.MIB
SOURCE_BYTES = 128 * limits.MIB
ARCHIVE_BYTES = 1024 * limits.MIB
RELEASE = "https://github.com/hashicorp/terraform-provider-aws/archive/refs/tags/v{version}.tar.gz"

_PAGE = re.compile(r"(?:^|/)website/docs/([rd]/[^/]+\.markdown)$")
# zipfile raises RuntimeError for a password, and its subclass for an unknown compression.
_BROKEN = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)

_Member = tuple[str, Callable[[], IO[bytes] | None]]


def unpacked(archive: Path) -> Path:
    limits.check_size(archive, archive.stat().st_size, ARCHIVE_BYTES)
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return built_once(f"documentation/{digest[:24]}", partial(_unpack, archive), is_whole=lambda folder: False)


def downloaded(version: str) -> Path:
    """The documentation of one release of the provider."""

    def download(folder: Path) -> None:
        import httpx

        url = RELEASE.format(version=version)
        notice(f"Downloading the documentation of AWS provider {version}, once: {url}")
        try:
            with (
                tempfile.NamedTemporaryFile(dir=folder.parent, suffix=".tar.gz") as file,
                httpx.stream("GET", url, follow_redirects=True, timeout=60) as response,
            ):
                for chunk in response.raise_for_status().iter_bytes():
                    file.write(chunk)
                    limits.check_size("it", file.tell(), ARCHIVE_BYTES)
                file.flush()
                _unpack(Path(file.name), folder, label="it")
        except (httpx.HTTPError, InputError) as error:
            cause = str(error).partition("\n")[0].partition(" for url")[0] or type(error).__name__
            raise SystemFault(f"cannot download {url} ({cause}). Fetch it another way, and give that file") from error

    return built_once(f"documentation/aws-{version}", download, is_whole=_has_no_empty_page)


def _has_no_empty_page(folder: Path) -> bool:
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    return bool(sizes) and all(sizes)


def _unpack(archive: Path, folder: Path, label: str | None = None) -> None:
    label = label or str(archive)
    try:
        texts = _texts(archive, label)
    except _BROKEN as error:
        raise InputError(f"{label} is not a readable .zip or .tar.gz archive") from error
    if not texts:
        raise InputError(f"{label} holds no Markdown or .tf file; of the provider, give the source code's archive")
    for name, content in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _texts(archive: Path, label: str) -> dict[str, bytes]:
    is_provider = any(_PAGE.search(name) for name, _ in _members(archive))
    texts, size = {}, 0
    for name, open_member in _members(archive):
        if is_provider:
            name = page[1] if (page := _PAGE.search(name)) else ""
        # `..` counts as hidden, so no name leads out of the folder.
        path = PurePosixPath(name.lstrip("/"))
        if not name.lower().endswith(DOCUMENT_SUFFIXES) or any(map(files.is_hidden, path.parts)):
            continue
        content = member.read(DOCUMENT_BYTES + 1) if (member := open_member()) else b""
        texts[str(path)], size = content, size + len(content)
        limits.check_size(f"{name} in {label}", len(content), DOCUMENT_BYTES)
        limits.check_size(f"the text in {label}", size, SOURCE_BYTES)
        limits.check_count(label, len(texts), limits.FOLDER_FILES, "documents")
    return texts


def _members(archive: Path) -> Iterator[_Member]:
    if archive.name.lower().endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            yield from ((entry.filename, partial(zipped.open, entry)) for entry in zipped.infolist())
    else:
        with tarfile.open(archive, "r|gz") as tar:
            yield from ((entry.name, partial(tar.extractfile, entry)) for entry in tar if entry.isfile())
