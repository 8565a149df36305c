"""Programs from conda-forge, installed once into the user's cache. Users need no conda."""

import asyncio
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from refine.core.cache import built_once, cache_dir, damage, file_hash
from refine.core.console import console, notice
from refine.core.errors import SystemFault


class NoBuild(SystemFault):
    """The package is not offered for this platform."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str

    @property
    def _entry(self) -> str:
        return f"tools/{self.name}-{self.version}"

    @property
    def prefix(self) -> Path:
        """Where it is, or will be once installed."""
        return cache_dir() / self._entry

    def install(self) -> Path:
        """Install it if it is missing or damaged, and return its prefix."""
        return built_once(self._entry, self._fill, is_whole=self._is_whole)

    def damage(self) -> str | None:
        return damage(self._entry)

    def _is_whole(self, prefix: Path) -> bool:
        """Compare the files with conda's own records. One that had the prefix written into it has a second checksum."""
        records = [json.loads(path.read_bytes()) for path in (prefix / "conda-meta").glob("*.json")]
        return any(record["name"] == self.name for record in records) and all(
            file_hash(prefix / file["_path"]) == file.get("sha256_in_prefix", file["sha256"])
            for record in records
            for file in record["paths_data"]["paths"]
            if file["path_type"] == "hardlink" and "sha256" in file
        )

    def _fill(self, folder: Path) -> None:
        asyncio.run(self._download(folder))

    async def _download(self, folder: Path) -> None:
        import rattler
        from rattler.exceptions import SolverError

        notice(f"Installing {self.name} {self.version} into {cache_dir()}")
        unpacked = folder / ".packages"
        try:
            records = await rattler.solve(
                sources=["conda-forge"],
                specs=[f"{self.name}=={self.version}"],
                gateway=rattler.Gateway(cache_dir=cache_dir() / "channels"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, target_prefix=folder, cache_dir=unpacked, show_progress=console.is_terminal)
        except Exception as error:  # rattler's exceptions share no base class
            cause = " ".join(str(error).split())
            fault = NoBuild if isinstance(error, SolverError) else SystemFault
            raise fault(f"cannot install {self.name} {self.version} from conda-forge: {cause}") from error
        shutil.rmtree(unpacked)
