"""Ansible's connection to a sandboxed host, over its Unix socket."""

import os
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.connection import ConnectionBase
from worker import wire

DOCUMENTATION = """
name: refine_host
short_description: a sandboxed host
description: Runs commands on one of refine's hosts.
extends_documentation_fragment: [connection_pipelining]
options:
  remote_addr:
    description: The host's address or name.
    vars: [{name: inventory_hostname}, {name: ansible_host}]
  remote_user:
    description: Who logs in.
    default: root
    vars: [{name: ansible_user}]
    keyword: [{name: remote_user}]
"""


class Connection(ConnectionBase):
    transport = "refine_host"
    has_pipelining = True
    _connected = False

    def _connect(self) -> "Connection":
        self._connected = True
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        reply = self._ask(command=cmd, data=(in_data or b"").decode("latin-1"), warm="REFINE_WARM" in os.environ)
        return reply["status"], reply["out"].encode("latin-1"), reply["err"].encode("latin-1")

    def put_file(self, in_path: str, out_path: str) -> None:
        self._transfer(file=out_path, data=Path(in_path).read_bytes().decode("latin-1"))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        data = self._transfer(file=in_path)
        Path(out_path).write_bytes(data)

    def close(self) -> None:
        self._connected = False

    def _transfer(self, **request: Any) -> bytes:
        if (reply := self._ask(**request))["status"]:
            raise AnsibleError(f"failed to transfer {request['file']}: {reply['err']}")
        return str(reply["out"]).encode("latin-1")

    def _ask(self, **request: Any) -> wire.Message:
        host = str(self.get_option("remote_addr"))
        try:
            reply = wire.ask_host(host, {**request, "user": self.get_option("remote_user")})
        except FileNotFoundError:
            raise AnsibleConnectionFailure(f"There is no host {host}") from None
        except (OSError, EOFError):
            raise AnsibleConnectionFailure(f"The connection to {host} was closed") from None
        if "refused" in reply:
            raise AnsibleConnectionFailure(f"Permission denied on {host}: {reply['refused']}")
        return reply
