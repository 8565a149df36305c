"""The keeper's file system: the system's programs and Python, read-only, and the hosts' roots, in memory."""

import os
import shutil
import subprocess
from collections.abc import Collection, Mapping

from . import controller, linux, wire

LIBRARY = "/usr/lib/refine"
"""In each root: this package, and Ansible's modules."""

_ETC = {"passwd": f"root:x:0:0::{wire.WORK}/home:/bin/sh\n", "group": "root:x:0:\n", "hosts": "127.0.0.1 localhost\n"}


def build(shown: Mapping[str, int], emptied: Collection[str]) -> None:
    """Move into a root that holds the `shown` paths. An `emptied` folder holds only what is shown inside it.

    `shown` has a descriptor for each path, which was opened while the user's own rights could still reach it.
    """
    root, covers = "/tmp", []
    linux.mount("tmpfs", root, "size=16m,mode=755")
    for path in sorted({*shown, *emptied}):  # A folder comes before what lies in it.
        if path in emptied and os.path.isdir(root + path):
            linux.mount("tmpfs", root + path, "mode=755")
            covers.append(root + path)
        elif path in shown and not os.path.exists(root + path):
            linux.bind(f"/proc/self/fd/{shown[path]}", root + path, read_only=True)
    for descriptor in shown.values():
        os.close(descriptor)
    for cover in covers:
        linux.freeze(cover)
    for folder in ("/etc", "/tmp", "/dev/shm"):
        os.makedirs(root + folder, exist_ok=True)
    for name, text in _ETC.items():
        with open(f"{root}/etc/{name}", "w") as file:
            file.write(text)
    for folder in ("/roots", controller.PAYLOADS, wire.SOCKETS, wire.WORK):
        linux.mount("tmpfs", root + folder, "mode=755")
    linux.move_into(root)
    linux.freeze("/")
    for setting, value in (("user/max_user_namespaces", "0"), ("net/ipv4/ip_forward", "1")):
        # With no nested namespace, nobody gets the right to mount back. A router refuses at once what it cannot reach.
        with open(f"/proc/sys/{setting}", "w") as file:
            file.write(value)


def unpack(tar: int, root: str, ansible: str) -> None:
    """Unpack a root. Owners are kept, which is why it is unpacked in here and not once on the disk."""
    os.mkdir(root)
    command = ["tar", "--extract", "--numeric-owner", "--anchored", "--exclude=./dev/*", "--exclude=dev/*", "-C", root]
    subprocess.run([*command, "--file", "-"], stdin=tar, check=True)
    os.close(tar)
    library = root + LIBRARY
    for name in ("module_utils", "modules"):
        shutil.copytree(f"{ansible}/{name}", f"{library}/ansible/{name}")
    shutil.copy2(f"{ansible}/release.py", f"{library}/ansible")
    with open(f"{library}/ansible/__init__.py", "w") as file:
        file.write("from ansible.release import __author__, __version__\n")
    shutil.copytree(os.path.dirname(__file__), f"{library}/worker")
    os.mkdir(f"{library}/scratch")


def enter(root: str) -> None:
    linux.unshare(linux.MOUNTS)
    linux.bind(root, root)
    linux.move_into(root)
    linux.freeze("/")  # A host's /proc/1/exe leads here, past its overlay.
