"""A keeper and its hosts, seen from outside."""

import contextlib
import os
import pwd
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from refine.core.errors import InputError, SystemFault
from refine.core.redaction import one_line
from refine.core.settings import VerifierSettings
from refine.domains.ansible.inventory import ADDRESSES
from refine.domains.ansible.worker import wire
from refine.sandbox import bubblewrap

_WORKER = Path(__file__).resolve().with_name("worker")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
_IDS = 65536
# Under root, the hosts' users are ids that no account has, and that no range in /etc/subuid reaches by default.
_FIRST_ID_UNDER_ROOT = 1_800_000_000

_NEEDED = {
    "HOME": f"{wire.WORK}/home",
    "USER": "root",
    "ANSIBLE_TRANSPORT": "refine_host",
    "ANSIBLE_REMOTE_USER": "root",
    "ANSIBLE_STDOUT_CALLBACK": "refine_events",
    "ANSIBLE_CONNECTION_PLUGINS": str(_WORKER / "plugins/connection"),
    "ANSIBLE_CALLBACK_PLUGINS": str(_WORKER / "plugins/callback"),
    "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
    "ANSIBLE_COLLECTIONS_PATH": "/nonexistent",
    "ANSIBLE_NOCOLOR": "true",
}
TUNING = {"REFINE_WARM": "1", "ANSIBLE_PIPELINING": "true", "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3"}
"""All that the stock engine goes without."""


def id_ranges() -> dict[str, list[tuple[int, int, int]]]:
    """For `uid` and `gid`: each range's first id inside, its first outside, and its length. InputError has the mend."""
    if sys.platform != "linux":
        raise InputError(f"Ansible's hosts need Linux, and this is {sys.platform}")
    if os.geteuid() == 0:
        return {kind: [(0, _FIRST_ID_UNDER_ROOT, _IDS)] for kind in ("uid", "gid")}
    user, ranges = pwd.getpwuid(os.getuid()).pw_name, {}
    for kind, own in (("uid", os.getuid()), ("gid", os.getgid())):
        file = Path(f"/etc/sub{kind}")
        entries = [line.split(":") for line in (file.read_text().split() if file.exists() else ())]
        firsts = [int(e[1]) for e in entries if e[0] in (user, str(os.getuid())) and e[2:] and int(e[2]) >= _IDS - 1]
        if not firsts or not shutil.which(f"new{kind}map"):
            raise InputError(
                "without root, the hosts need the package uidmap, and 65,536 ids in /etc/subuid and /etc/subgid: "
                f"sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 {user}"
            )
        ranges[kind] = [(0, own, 1), (1, firsts[0], _IDS - 1)]
    return ranges


class Hosts:
    """One thread at a time may ask it. Its first root is Debian's."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `stop`)
        self._channel, theirs = socket.socketpair()
        self._packages = [
            entry for entry in bubblewrap.python_path() if entry.endswith(("site-packages", "dist-packages"))
        ]
        path = os.pathsep.join([*self._packages, str(_WORKER.parent)])
        with theirs:
            self._process = subprocess.Popen(
                [bubblewrap.interpreter(), "-S", "-P", "-m", "worker"],
                stdin=theirs.fileno(),
                stdout=self._log,
                stderr=self._log,
                env={"PYTHONPATH": path, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"},
                cwd="/",
                start_new_session=True,
            )
        self.has_started = False

    def start(self, roots: list[Path], root_of: Mapping[str, int], settings: VerifierSettings) -> None:
        try:
            wire.receive(self._channel)
            self._map_ids()
        except (EOFError, OSError, subprocess.CalledProcessError) as error:
            cause = self._last_words() or one_line(error)
            raise InputError(
                f"the hosts cannot start ({cause}). They need user namespaces: see `refine doctor`"
            ) from None
        ansible = find_spec("ansible")
        assert ansible and ansible.origin
        setup = {
            "shown": [*_SYSTEM, *bubblewrap.python_folders(), *self._packages, str(_WORKER)],
            # Where refine is installed, its suites, with their answers, lie among the packages.
            "hidden": [
                f"{folder}/refine/corpora" for folder in {*self._packages, *site.getsitepackages([sys.base_prefix])}
            ],
            "roots": list(map(str, roots)),
            "hosts": {name: (address, root_of.get(name, 0)) for name, address in ADDRESSES.items()},
            "ansible": str(Path(ansible.origin).parent.resolve()),
            "environment": _NEEDED | TUNING,
            "seconds": settings.time_limit,
            "mebibytes": settings.memory_limit,
        }
        self.ask(setup)
        self.has_started = True

    def ask(self, request: wire.Message) -> wire.Message:
        try:
            wire.send(self._channel, request)
            return wire.receive(self._channel)
        except (EOFError, OSError):
            raise SystemFault(f"the hosts broke: {self._last_words() or 'they were stopped'}") from None

    def kill(self) -> None:
        """Any thread may call it."""
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.kill()
        self._channel.close()
        self._log.close()

    def _map_ids(self) -> None:
        for kind, ranges in id_ranges().items():
            words = [str(number) for each in ranges for number in each]
            if os.geteuid() == 0:
                Path(f"/proc/{self._process.pid}/{kind}_map").write_text(" ".join(words))
            else:
                subprocess.run([f"new{kind}map", str(self._process.pid), *words], check=True, stderr=self._log)

    def _last_words(self) -> str:
        self._log.seek(0)
        return one_line(self._log.read().decode(errors="replace").strip().rpartition("\n")[2])
