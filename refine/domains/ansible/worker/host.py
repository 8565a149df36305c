"""A host: an overlay on its root, and a first process that takes the place of sshd. The root's own Python runs it."""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import socket

from . import commands, linux, wire, zygote

_SCRATCH = "/usr/lib/refine/scratch"
_DISK_MIB, _THREADS = 512, 1000
# Files, users, its own processes and its own network. No mounts, devices, clock, reboot or higher limits.
# Without tracing (19), root cannot read another user's /proc/PID/exe, by which init scripts find their daemons.
_CAPABILITIES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 18, 19, 29, 31)


def _boot(message: wire.Message, listening: int) -> int:
    name, root = message["name"], f"{_SCRATCH}/root"
    os.setsid()
    linux.mount("tmpfs", _SCRATCH, f"size={_DISK_MIB}m,nr_inodes=200k,mode=755")
    for folder in ("upper", "work"):
        os.mkdir(f"{_SCRATCH}/{folder}")
    linux.mount("overlay", root, f"lowerdir=/,upperdir={_SCRATCH}/upper,workdir={_SCRATCH}/work,userxattr")
    linux.mount("devpts", f"{root}/dev/pts", "newinstance,ptmxmode=666,max=64")
    linux.move_into(root)
    _furnish(name, message["address"])
    socket.sethostname(name)
    linux.call_myself("init")
    resource.setrlimit(resource.RLIMIT_NPROC, (_THREADS, _THREADS))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * _DISK_MIB << 20, 2 * _DISK_MIB << 20))
    linux.keep_capabilities(_CAPABILITIES)
    for stream in (1, 2):  # They led to a file outside.
        os.dup2(os.open("/dev/null", os.O_WRONLY), stream)
    return _listen(socket.socket(fileno=listening))


def _furnish(name: str, address: str) -> None:
    os.makedirs("/dev/shm", exist_ok=True)
    os.chmod("/dev/shm", 0o1777)
    streams = {stream: f"/proc/self/fd/{number}" for number, stream in enumerate(("stdin", "stdout", "stderr"))}
    for link, target in {"fd": "/proc/self/fd", "ptmx": "pts/ptmx", **streams}.items():
        os.symlink(target, f"/dev/{link}")
    hosts = f"127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n{address}\t{name}\n"
    for file, text in {"hostname": f"{name}\n", "hosts": hosts, "resolv.conf": ""}.items():
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"/etc/{file}")
        with open(f"/etc/{file}", "w") as written:
            written.write(text)


def _listen(listening: socket.socket) -> int:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The kernel shields a first process only from unhandled signals.
    python = commands.state_of_python()
    while True:
        # A host that can fork no more drops the connection, as sshd would.
        with contextlib.suppress(OSError), listening.accept()[0] as channel:
            if not os.fork():
                listening.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                zygote.live(commands.answer, channel, python)


if __name__ == "__main__":
    commands.preload()
    zygote.serve(linux.MOUNTS | linux.PROCESSES | linux.NETWORK | linux.NAME | linux.IPC, _boot)
