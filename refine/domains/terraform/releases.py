"""Tools from their makers' own releases, for platforms on which conda-forge has no build of them."""

import os
import platform
import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from refine.core.cache import file_hash
from refine.core.errors import SystemFault
from refine.core.redaction import one_line, redacted
from refine.sandbox.conda import NoBuild, Package

NO_BUILD = "no-build"
"""The only file of an optional tool that nobody builds for this platform. It saves asking again."""

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def this_platform() -> str:
    """Return the platform as the makers name it, such as `darwin_arm64`."""
    return f"{sys.platform}_{_ARCHITECTURES.get(platform.machine(), platform.machine())}"


@dataclass(frozen=True)
class Tool(Package):
    """A package that comes from conda-forge if it can, and else from its makers."""

    is_optional: bool = False

    @property
    def program(self) -> str:
        return "tofu" if self.name == "opentofu" else self.name

    def _fill(self, folder: Path) -> None:
        try:
            super()._fill(folder)
        except NoBuild:
            self._fill_from_release(folder)

    def _release(self) -> tuple[str, str, str]:
        """Return the release's address, the name of this platform's file in it, and that of the checksums."""
        github = (os.environ.get("REFINE_GITHUB_URL") or "https://github.com").rstrip("/")
        hashicorp = (os.environ.get("REFINE_HASHICORP_URL") or "https://releases.hashicorp.com").rstrip("/")
        if self.name == "opa":
            # OPA's only build for Intel Macs is not a static one.
            file = f"opa_{this_platform()}{'' if this_platform() == 'darwin_amd64' else '_static'}"
            return f"{github}/open-policy-agent/opa/releases/download/v{self.version}", file, f"{file}.sha256"
        if self.name == "opentofu":
            address = f"{github}/opentofu/opentofu/releases/download/v{self.version}"
        else:
            address = f"{hashicorp}/{self.name}/{self.version}"
        stem = f"{self.program}_{self.version}"
        return address, f"{stem}_{this_platform()}.zip", f"{stem}_SHA256SUMS"

    def _fill_from_release(self, folder: Path) -> None:
        address, file, listing = self._release()
        lines = _download(address, folder / listing).read_text(errors="replace").splitlines()
        checksums = {words[1]: words[0] for words in map(str.split, lines) if len(words) == 2 and len(words[0]) == 64}
        if not checksums:
            raise SystemFault(f"{redacted(address)}/{listing} is not a list of checksums")
        if file not in checksums:
            if not self.is_optional:
                raise NoBuild(
                    f"neither conda-forge nor its makers have {self.name} {self.version} for {this_platform()}"
                )
            (folder / listing).rename(folder / NO_BUILD)
            return
        download = _download(address, folder / file)
        if file_hash(download) != checksums[file]:
            raise SystemFault(f"{redacted(address)}/{file} does not match its published checksum, so it is not used")
        binary = folder / ("plugins" if self.name.startswith("terraform-provider-") else "bin") / self.program
        binary.parent.mkdir()
        if file.endswith(".zip"):
            _extract(download, binary)
            download.unlink()
        else:
            download.rename(binary)
        binary.chmod(0o755)


def _download(address: str, file: Path) -> Path:
    import httpx

    failure = f"cannot download {redacted(address)}/{file.name}"
    try:
        with httpx.stream("GET", f"{address}/{file.name}", follow_redirects=True, timeout=60) as reply:
            if not reply.is_success:
                raise SystemFault(f"{failure}: HTTP {reply.status_code}")
            with file.open("wb") as out:
                out.writelines(reply.iter_bytes())
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SystemFault(f"{failure}: {one_line(error)}") from error
    return file


def _extract(archive: Path, binary: Path) -> None:
    """An archive also holds a licence, and a provider's name in it ends with the version."""
    try:
        with zipfile.ZipFile(archive) as opened:
            (member,) = (name for name in opened.namelist() if name.partition("_v")[0] == binary.name)
            with opened.open(member) as source, binary.open("wb") as out:
                shutil.copyfileobj(source, out)
    except (zipfile.BadZipFile, ValueError) as error:
        raise SystemFault(f"{archive.name} is not an archive of {binary.name}") from error
