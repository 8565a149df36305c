"""The gRPC relay between Terraform and the running providers.

Terraform opens one connection for each provider block. A process holds one configuration at a time, so a connection
gets a process of its own when it is configured: sharing one would mix up the regions and tags of aliases.

The relay also cuts the provider's schema down to the types that a program names. Decoding the whole schema, several
times in every command, is most of what stock Terraform spends.
"""

import contextlib
import functools
import json
import re
import shutil
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import psutil
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from refine.domains.terraform.worker.site import Site
from refine.domains.terraform.worker.survey import Survey

UNLIMITED_MESSAGES = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]

# With `-debug` a provider logs every call, at great length.
_SILENT = dict.fromkeys(
    ("TF_LOG", "TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_MUX", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER_AWS"), "off"
)


class Provider:
    """An AWS provider that keeps running in its own jail. It starts in the background, and the first call waits."""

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
        for child in psutil.Process(self._process.pid).children() or [psutil.Process(self._process.pid)]:
            child.kill()
        self._process.communicate()
        shutil.rmtree(self._sockets)

    def _connect(self) -> grpc.Channel:
        for line in self._process.stdout or ():
            if found := re.search(r"TF_REATTACH_PROVIDERS='(.*)'", line):
                (running,) = json.loads(found[1]).values()
                return grpc.insecure_channel(f"unix:{running['Addr']['String']}", options=UNLIMITED_MESSAGES)
        raise RuntimeError(f"the AWS provider ended while starting (status {self._process.wait()})")


_NUMBERS = range(1, 16)
_HINT_DISTANCE = 2  # Terraform's "did you mean" looks this far.


def _envelope() -> type:
    """Return a message type that reads any other one level deep, so that we need no copy of the protocol."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="envelope.proto", syntax="proto3")
    message = file.message_type.add(name="Envelope")
    for number in _NUMBERS:
        message.field.add(name=f"f{number}", number=number, type=field.TYPE_BYTES, label=field.LABEL_REPEATED)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    made: type = message_factory.GetMessageClass(pool.FindMessageTypeByName("Envelope"))
    return made


_Envelope = _envelope()


def fields(message: bytes, number: int) -> list[bytes]:
    """Return the values of one field that holds messages or text."""
    parsed = _Envelope()
    parsed.ParseFromString(message)
    return list(getattr(parsed, f"f{number}"))


class Schema:
    """A response whose fields `maps` go from a type's name to its schema. All its other fields are kept whole."""

    def __init__(self, response: bytes, maps: Collection[int]) -> None:
        rest = _Envelope()
        rest.ParseFromString(response)
        self._entries: dict[str, bytes] = {}
        for name in (f"f{number}" for number in maps):
            for entry in getattr(rest, name):
                key = fields(entry, 1)[0].decode()
                self._entries[key] = self._entries.get(key, b"") + _Envelope(**{name: [entry]}).SerializeToString()
            rest.ClearField(name)
        self._rest: bytes = rest.SerializeToString()
        self._names = list(self._entries)

    def wanted_by(self, program: Survey) -> set[str]:
        """Return the types that it names, and those that Terraform might suggest for a misspelt one."""
        near = (
            process.extract(name, self._names, scorer=Levenshtein.distance, score_cutoff=_HINT_DISTANCE, limit=None)
            for name in program.types
        )
        return (self._entries.keys() & program.words) | {match[0] for matches in near for match in matches}

    def only(self, names: Collection[str]) -> bytes:
        """Return the schema with only these types. Protocol buffers laid end to end merge."""
        return self._rest + b"".join(self._entries.get(name, b"") for name in sorted(names))


MOST_CONFIGURATIONS = 5
"""A program with more different AWS provider blocks goes to stock, which keeps a worker's memory bounded."""
_IDLE_COMMANDS = 60  # A process that so many commands in a row did without is stopped.

_SERVICE = "/tfplugin5.Provider/"
_SCHEMA, _IDENTITIES = f"{_SERVICE}GetSchema", f"{_SERVICE}GetResourceIdentitySchemas"
_PREPARE, _CONFIGURE = f"{_SERVICE}PrepareProviderConfig", f"{_SERVICE}Configure"
_SHUTDOWN = "/plugin.GRPCController/Shutdown"
_MAPS = {_SCHEMA: (2, 3, 8, 9, 11), _IDENTITIES: (1,)}


@dataclass(eq=False)
class _Slot:
    provider: Provider
    request: bytes | None = None
    """What it is configured with, or is about to be."""
    response: bytes | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Relay(grpc.GenericRpcHandler):
    def __init__(self, site: Site) -> None:
        self._site = site
        self._validator = Provider(site)  # Never configured, like the process that stock validates with.
        self._ask_validator = functools.lru_cache(maxsize=128)(self._validator.call)
        self._schemas = {_SCHEMA: Schema(self._validator.call(_SCHEMA, b""), _MAPS[_SCHEMA])}
        self._slots: list[_Slot] = []  # The one unused for longest comes first.
        self._taken: set[_Slot] = set()
        self._needed: deque[int] = deque(maxlen=_IDLE_COMMANDS)
        self._routes: dict[str, _Slot] = {}
        self._lock = threading.Lock()
        self._types: set[str] = set()
        self._failure: Exception | None = None
        self._remembers = True
        self.was_called = self.is_overrun = False
        self._server = grpc.server(ThreadPoolExecutor(24), handlers=[self], options=UNLIMITED_MESSAGES)
        # TCP, since gRPC can't tell the connections to a Unix socket apart.
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def expect(self, program: Survey) -> None:
        self._types = self._schemas[_SCHEMA].wanted_by(program)
        self._remembers = not program.reads_settings
        self.was_called = self.is_overrun = False

    @contextlib.contextmanager
    def command(self) -> Iterator[None]:
        """Wrap one Terraform command. Raises if a provider broke down, since Terraform's result is then void."""
        self._forget()
        yield
        self._needed.append(len(self._taken))
        self._forget()
        if self._failure:
            raise RuntimeError(f"the AWS provider stopped answering: {type(self._failure).__name__}")
        while len(self._slots) > max(1, *self._needed):
            self._slots.pop(0).provider.stop()

    def _forget(self) -> None:
        self._routes.clear()
        self._taken.clear()
        for slot in self._slots:
            if not self._remembers or slot.response is None or fields(slot.response, 1):  # Field 1: diagnostics.
                slot.request = slot.response = None

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        if details.method.startswith(_SERVICE) or details.method == _SHUTDOWN:
            return grpc.unary_unary_rpc_method_handler(functools.partial(self._handle, details.method))
        return None  # The plugin's output and broker streams, which Terraform does without.

    def _handle(self, method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
        self.was_called = True
        try:
            return self._answer(method, request, context.peer())
        except Exception as error:
            if isinstance(error, grpc.Call) and error.code() not in (
                grpc.StatusCode.UNAVAILABLE,
                grpc.StatusCode.CANCELLED,
            ):
                context.abort(error.code(), error.details())  # The provider's own answer.
            if not self.is_overrun:
                self._failure = error
            raise

    def _answer(self, method: str, request: bytes, connection: str) -> bytes:
        if method == _SHUTDOWN:
            self._routes.pop(connection, None)
            return b""
        if method in _MAPS:
            if method not in self._schemas:
                self._schemas[method] = Schema(self._validator.call(method, request), _MAPS[method])
            return self._schemas[method].only(self._types)
        if method == _PREPARE:
            return self._ask_validator(method, request)
        if method == _CONFIGURE:
            slot = self._routes[connection] = self._slot_for(request)
            with slot.lock:
                if slot.response is None:
                    slot.response = slot.provider.call(method, request)
                return slot.response
        routed = self._routes.get(connection)
        return (routed.provider if routed else self._validator).call(method, request)

    def _slot_for(self, request: bytes) -> _Slot:
        """Return the provider process that has these settings, or else one that the current command is not using."""
        with self._lock:
            slot = next((slot for slot in self._slots if slot.request == request), None)
            if slot is None:
                slot = next((slot for slot in self._slots if slot not in self._taken), None) or self._new_slot()
                slot.request, slot.response = request, None
            self._taken.add(slot)
            self._slots = [*(other for other in self._slots if other is not slot), slot]
            return slot

    def _new_slot(self) -> _Slot:
        if len(self._slots) == MOST_CONFIGURATIONS:
            self.is_overrun = True
            raise RuntimeError("too many provider configurations")
        return _Slot(Provider(self._site))
