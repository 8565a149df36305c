"""The system calls that Python lacks."""

from __future__ import annotations

import ctypes
import os
import platform
from collections.abc import Collection

MOUNTS, NAME, IPC, USERS, PROCESSES, NETWORK = 0x20000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
READ_ONLY, INERT, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 2 | 4 | 8, 32, 4096, 16384, 1 << 18

_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
_DROP_FROM_BOUNDS, _SET_NAME, _NO_NEW_PRIVILEGES, _CAPABILITY_VERSION = 24, 15, 38, 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(what: str, result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def unshare(namespaces: int) -> None:
    _checked("unshare", _libc.unshare(namespaces))
    if namespaces & MOUNTS:
        mount("", "/", flags=_RECURSIVE | _PRIVATE)


def join_network(pid: int) -> None:
    _checked("setns", _libc.setns(os.open(f"/proc/{pid}/ns/net", os.O_RDONLY), NETWORK))


def mount(kind: str, target: str, options: str = "", flags: int = 0, source: str = "") -> None:
    if kind:
        os.makedirs(target, exist_ok=True)
    words = [os.fsencode(word) for word in (source or kind, target, kind)]
    _checked(f"mount {target}", _libc.mount(*words, ctypes.c_ulong(flags), options.encode()))


def bind(source: str, target: str, *, read_only: bool = False) -> None:
    if not os.path.exists(target):
        os.makedirs(target if os.path.isdir(source) else os.path.dirname(target), exist_ok=True)
        if not os.path.isdir(source):
            os.close(os.open(target, os.O_CREAT))
    mount("", target, flags=_BIND | _RECURSIVE, source=source)
    if read_only:
        freeze(target)


def freeze(target: str) -> None:
    """Make a mount read-only. The kernel refuses to clear a flag that a mount from outside came with."""
    mount("", target, flags=_BIND | _REMOUNT | READ_ONLY | os.statvfs(target).f_flag & INERT)


def unmount(target: str) -> None:
    _checked(f"umount {target}", _libc.umount2(os.fsencode(target), 2))


def move_into(root: str) -> None:
    """Make this the root, with the kernel's file systems and harmless devices. The old root goes out of reach."""
    mount("proc", f"{root}/proc", flags=INERT)
    mount("sysfs", f"{root}/sys", flags=INERT | READ_ONLY)
    for device in ("null", "zero", "full", "random", "urandom", "tty"):
        bind(f"/dev/{device}", f"{root}/dev/{device}")
    os.chdir(root)
    _checked("pivot_root", _libc.syscall(_PIVOT_ROOT[platform.machine()], b".", b"."))
    unmount(".")
    os.chdir("/")


def keep_capabilities(kept: Collection[int]) -> None:
    """Drop the other capabilities for this process and all that it starts, setuid programs included."""
    for capability in range(64):
        if capability not in kept:
            _libc.prctl(_DROP_FROM_BOUNDS, ctypes.c_ulong(capability), 0, 0, 0)  # The highest do not exist.
    bits = sum(1 << capability for capability in kept)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)(bits, bits, 0, 0, 0, 0)
    _checked("capset", _libc.capset(header, sets))
    if not kept:
        _checked("prctl", _libc.prctl(_NO_NEW_PRIVILEGES, ctypes.c_ulong(1), *[ctypes.c_ulong(0)] * 3))


def call_myself(name: str) -> None:
    _libc.prctl(_SET_NAME, name.encode(), 0, 0, 0)
