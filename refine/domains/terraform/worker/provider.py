"""One AWS provider process that keeps running, in a jail of its own."""

import json
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

import grpc
import psutil

from refine.domains.terraform.worker.site import Site

UNLIMITED_MESSAGES = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]

# With `-debug` a provider logs every call, at great length.
_SILENT = dict.fromkeys(
    ("TF_LOG", "TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_MUX", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER_AWS"), "off"
)


class Provider:
    """Starts in the background. The first call waits for it."""

    def __init__(self, site: Site) -> None:
        self._sockets = Path(tempfile.mkdtemp(prefix="p", dir=site.jail.root))
        environment = site.environment("overrides") | _SILENT | {"GOMAXPROCS": "1"}
        self._process = subprocess.Popen(
            site.jail.wrap([str(site.binary("aws")), "-debug"], environment, scratch=self._sockets),
            cwd=site.jail.work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._channel: grpc.Channel | None = None
        self._starting = threading.Lock()

    def call(self, method: str, request: bytes) -> bytes:
        with self._starting:
            self._channel = self._channel or self._connect()
        remote: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(method)
        return remote(request)

    def stop(self) -> None:
        if self._channel:
            self._channel.close()
        # bubblewrap ends with the process inside it, and must be left to reap it.
        for process in psutil.Process(self._process.pid).children() or [psutil.Process(self._process.pid)]:
            process.kill()
        self._process.communicate()
        shutil.rmtree(self._sockets)

    def _connect(self) -> grpc.Channel:
        for line in self._process.stdout or ():
            if found := re.search(r"TF_REATTACH_PROVIDERS='(.*)'", line):
                (running,) = json.loads(found[1]).values()
                return grpc.insecure_channel(f"unix:{running['Addr']['String']}", options=UNLIMITED_MESSAGES)
        raise RuntimeError(f"the AWS provider ended while starting (status {self._process.wait()})")
