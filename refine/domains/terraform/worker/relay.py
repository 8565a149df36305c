"""The gRPC relay between Terraform and the running providers.

Terraform opens one connection for each provider block. A process holds one configuration at a time, so a connection
gets a process of its own when it is configured: sharing one would mix up the regions and tags of aliases.
"""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import grpc

from refine.domains.terraform.worker.provider import UNLIMITED_MESSAGES, Provider
from refine.domains.terraform.worker.site import Site
from refine.domains.terraform.worker.survey import Survey
from refine.domains.terraform.worker.trimming import Schema, fields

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
        """Around one Terraform command. Raises if a provider broke down, since Terraform's result is then void."""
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
        """The process that already has these very settings, else one that this command is not using."""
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
