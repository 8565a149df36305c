"""A process that has paid for its imports once, and forks copies of itself into new namespaces."""

from __future__ import annotations

import gc
import json
import os
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import NoReturn

from . import linux
from .wire import Message

Life = Callable[[Message, int], int]


class Zygote:
    """The keeper's end."""

    def __init__(self, command: list[str], environment: Mapping[str, str], prepare: Callable[[], None] | None) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), env=environment, preexec_fn=prepare)

    def await_imports(self) -> None:
        if not self._channel.recv(16):
            sys.exit(1)  # It has said why.

    def fork(self, message: Message, descriptor: int) -> int:
        """Fork and return the pid. The new process is the first of its namespace, and a child of the keeper."""
        socket.send_fds(self._channel, [json.dumps(message).encode()], [descriptor])
        return int(self._channel.recv(16))


def serve(namespaces: int, life: Life) -> NoReturn:
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open("/dev/null", os.O_RDONLY), 0)
    gc.freeze()
    channel.send(b"ready")
    while True:
        data, descriptors, _, _ = socket.recv_fds(channel, 1 << 16, 1)
        if not data:
            sys.exit()
        read, write = os.pipe()
        if not (between := os.fork()):
            channel.close()
            linux.unshare(namespaces)
            if first := os.fork():
                os.write(write, str(first).encode())
                os._exit(0)
            os.close(read)
            os.close(write)
            os.set_inheritable(descriptors[0], False)
            live(life, json.loads(data), descriptors[0])
        os.close(write)
        os.waitpid(between, 0)
        channel.send(os.read(read, 16) or b"failed")
        os.close(read)
        os.close(descriptors[0])


def live(life: Callable[..., int | None], *arguments: object) -> NoReturn:
    """Run the whole life of a forked process, which must never return into its parent's code."""
    status = 1
    try:
        try:
            status = life(*arguments) or 0
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
