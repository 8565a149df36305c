"""The hosts' root file systems, as tar files: Debian, built once, or the user's own."""

import hashlib
import os
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from refine.core.cache import built_once, cache_dir, damage, file_hash
from refine.core.console import notice
from refine.core.errors import InputError, SystemFault
from refine.core.redaction import one_line

RELEASE = "bookworm"
INSTALLED = (
    "acl apt-utils cron curl git iproute2 jq logrotate netbase openssl procps python3 python3-apt python3-yaml rsync "
    "sudo tzdata unzip"
)
INSTALLABLE = (
    "apache2 dnsmasq haproxy htop libpam-pwquality memcached nano nginx nginx-light openssh-server redis-server "
    "sqlite3 tree vim-tiny wget zip"
)

_REPOSITORY = f"""
apt-get install --yes --download-only --no-install-recommends {INSTALLABLE}
mkdir -p /usr/share/packages
cd /usr/share/packages
mv /var/cache/apt/archives/*.deb .
apt-ftparchive packages . > Packages
apt-ftparchive release . > /tmp/Release
mv /tmp/Release .
echo 'deb [trusted=yes] file:/usr/share/packages ./' > /etc/apt/sources.list
echo 'APT::Install-Recommends "false";' > /etc/apt/apt.conf.d/50refine
rm -rf /var/lib/apt/lists/*
apt-get update
{{ dpkg-query --show; grep '^Filename' Packages; }} > /usr/share/packages/versions
"""
_OPTIONS = (
    "--variant=apt",
    f"--include={','.join(INSTALLED.split())}",
    "--skip=cleanup/apt/lists",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale")),
    f'--customize-hook=chroot "$1" sh -ec {shlex.quote(_REPOSITORY)}',
)
_ENTRY = f"tools/debian-{RELEASE}-{hashlib.sha256(repr(_OPTIONS).encode()).hexdigest()[:8]}"
_PRIVATE_APT = """
Dir::State::Lists "{0}/lists";
Dir::Cache "{0}";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


@dataclass(frozen=True)
class Root:
    tar: Path
    pin: str


def is_built() -> bool:
    return (cache_dir() / _ENTRY).exists() and not damage(_ENTRY)


def debian() -> Root:
    """Return the Debian root. Debian's archive moves on, so the pin is of the versions that this build got."""
    folder = built_once(_ENTRY, _build, is_whole=_is_whole)
    return Root(folder / "root.tar", f"debian-{RELEASE} {_digest(folder / 'versions')}")


def own(tar: Path) -> Root:
    if not tar.is_file() or not tarfile.is_tarfile(tar):
        raise InputError(f"{tar} is not a tar file of a root file system; `docker export` makes one")
    return Root(tar.absolute(), _digest(tar))


def _build(folder: Path) -> None:
    notice(f"Building the hosts' Debian root in {cache_dir()}, once. It takes a few minutes.")
    with tempfile.TemporaryDirectory(prefix="refine-") as scratch:
        command = [*_mmdebstrap(Path(scratch)), *_OPTIONS, RELEASE, str(folder / "root.tar")]
        # It calls the helpers that lie beside it, and system programs that a user's PATH may lack.
        path = os.pathsep.join([str(Path(command[0]).parent), *os.get_exec_path(), "/usr/sbin", "/sbin"])
        done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if line.startswith("E: ")]
        raise SystemFault(
            f"mmdebstrap could not build the hosts' root: {one_line(' '.join(errors) or done.stderr[-300:])}"
        )
    (folder / "versions").write_bytes(_versions(folder / "root.tar"))


def _mmdebstrap(scratch: Path) -> list[str]:
    """Return the command for the system's mmdebstrap, or else for a copy that apt fetches into `scratch`.

    apt uses the system's mirrors and checks their signatures. It needs no root for this, and writes only to `scratch`.
    """
    if installed := shutil.which("mmdebstrap"):
        return [installed]
    if not shutil.which("apt-get"):
        raise InputError("the hosts' Debian root is built with mmdebstrap, and this system has no apt; install both")
    scratch.chmod(0o755)  # Without root, mmdebstrap runs parts of itself under another user id.
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "apt.conf").write_text(_PRIVATE_APT.format(scratch))
    apt = ["apt-get", "--quiet", "--config-file", "apt.conf"]
    run = partial(subprocess.run, cwd=scratch, capture_output=True, text=True, umask=0o022)
    run([*apt, "update"])  # One source that fails does no harm if another has the packages.
    try:
        run([*apt, "download", "mmdebstrap", "debian-archive-keyring"], check=True)
        for package in scratch.glob("*.deb"):
            run(["dpkg-deb", "--extract", package.name, "unpacked"], check=True)
    except subprocess.CalledProcessError as error:
        raise SystemFault(
            f"apt cannot fetch mmdebstrap, which builds the hosts' root: {one_line(error.stderr)}"
        ) from None
    usr = scratch / "unpacked/usr"
    return [str(usr / "bin/mmdebstrap"), f"--keyring={usr}/share/keyrings/debian-archive-keyring.gpg"]


def _versions(root: Path) -> bytes:
    with tarfile.open(root) as tar:
        versions = tar.extractfile("./usr/share/packages/versions")
        assert versions
        return versions.read()


def _is_whole(folder: Path) -> bool:
    """Say whether a tar file ends in its two empty blocks. One that is cut between two members still opens."""
    with tarfile.open(root := folder / "root.tar") as tar:
        tar.getmembers()
        has_end = root.stat().st_size >= tar.offset + 2 * tarfile.BLOCKSIZE
    return has_end and _versions(root) == (folder / "versions").read_bytes()


def _digest(file: Path) -> str:
    return file_hash(file)[:16]
