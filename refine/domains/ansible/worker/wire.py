"""Messages on a Unix socket. They are JSON, never pickles: a playbook controls one end. Bytes travel as Latin-1."""

from __future__ import annotations

import json
import socket
from typing import Any

Message = dict[str, Any]
SOCKETS, WORK, PROJECT = "/run/hosts", "/scratch", "/scratch/project"

CALM = 3
"""A machine that slows an attempt by no more than this factor is not busy: four hosts on one core do as much."""

_LARGEST = 1 << 29


def send(channel: socket.socket, message: Message) -> None:
    data = json.dumps(message).encode()
    channel.sendall(len(data).to_bytes(4, "big") + data)


def receive(channel: socket.socket) -> Message:
    """Read one message. Raises EOFError if the other end has gone, or says something else."""
    size = int.from_bytes(_exactly(channel, 4), "big")
    try:
        message = json.loads(_exactly(channel, size)) if size < _LARGEST else None
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise EOFError
    return message


def ask_host(host: str, request: Message, seconds: float | None = None) -> Message:
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(f"{SOCKETS}/{host}")
        channel.settimeout(seconds)
        send(channel, request)
        return receive(channel)


def _exactly(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (more := channel.recv(min(size - len(data), 1 << 20))):
            raise EOFError
        data += more
    return bytes(data)
