"""From the name after `local/` to a GGUF file on this disk."""

import hashlib
import re
from pathlib import Path

from refine.core.cache import built_once, file_hash
from refine.core.errors import InputError
from refine.core.values import Value
from refine.models.local import files, machine

# Raise the number when conversion changes, so that older results are made again.
_SHELF = "models/1"
_REPOSITORY = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>[^:]+))?(?::(?P<choice>.+))?")


class Weights(Value):
    file: Path
    revision: str


def locate(name: str) -> Weights:
    """Return the GGUF file for a name, which is fetched or converted if need be.

    A path that exists wins over a repository of that name. A repository fetched before needs no network.
    """
    location, _, choice = name.partition(":")
    try:
        if name and (path := Path(name).expanduser()).exists():
            return _on_disk(path.absolute(), None)
        if location and (path := Path(location).expanduser()).is_dir():
            return _on_disk(path.absolute(), choice)
    except PermissionError as error:
        raise InputError(f"cannot read the model {name}: {error}; check its permissions") from error
    if (parts := _REPOSITORY.fullmatch(name)) and not location.endswith(".gguf"):
        return _from_hub(name, **parts.groupdict())
    raise InputError(
        f"no model at {name!r}; after local/ give a .gguf file, a folder or a Hugging Face repository (OWNER/NAME). "
        "An absolute path keeps its own slash: local//path/to/model"
    )


def _from_hub(name: str, repository: str, revision: str | None, choice: str | None) -> Weights:
    def fetch(folder: Path) -> None:
        from refine.models.local import hub

        (folder / "revision").write_text(hub.fetch(repository, revision, choice, into=folder))

    folder = built_once(f"{_SHELF}/{repository.replace('/', '--')}-{_hash(name)[:8]}", fetch)
    return Weights(file=min(folder.rglob("*.gguf")), revision=(folder / "revision").read_text())


def _on_disk(path: Path, choice: str | None) -> Weights:
    if path.is_file():
        with path.open("rb") as stream:
            if stream.read(4) != b"GGUF":
                raise InputError(f"{path} is not a GGUF file; fetch it again, or for safetensors name the folder")
        return _as_it_is([path.with_name(part) for part in files.parts_of(path.name)])
    names = [file.name for file in path.iterdir() if file.is_file()]
    chosen = [path / name for name in files.choose(str(path), names, choice)]
    return _as_it_is(chosen) if chosen[0].suffix == ".gguf" else _converted(path, chosen)


def _as_it_is(parts: list[Path]) -> Weights:
    if missing := [part for part in parts if not part.is_file()]:
        raise InputError(f"{missing[0]} is missing; put every part of the model in one folder")
    machine.require_memory(str(parts[0]), sum(part.stat().st_size for part in parts))
    return Weights(file=parts[0], revision=f"sha256:{_content_hash(parts)}")


def _converted(source: Path, chosen: list[Path]) -> Weights:
    from refine.models.local.convert import Conversion

    conversion = Conversion(str(source), source)
    content = _content_hash(chosen)
    folder = built_once(f"{_SHELF}/folder-{content[:16]}", conversion.write)
    return Weights(file=min(folder.glob("*.gguf")), revision=f"sha256:{content}")


def _content_hash(paths: list[Path]) -> str:
    """Hash the files. The hash is kept while they stay untouched, since reading gigabytes at every start is slow."""

    def compute(folder: Path) -> None:
        digests = [file_hash(path) for path in paths]
        (folder / "sha256").write_text(digests[0] if len(digests) == 1 else _hash(" ".join(digests)))

    stamps = [(str(path), path.stat().st_size, path.stat().st_ctime_ns) for path in paths]
    return (built_once(f"{_SHELF}/hashes/{_hash(repr(stamps))[:32]}", compute) / "sha256").read_text()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
