"""Meeting a program's requests: its modules, theirs in turn, and the providers that all of them need."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from refine.core.console import notice
from refine.core.values import Value
from refine.domains.terraform.program import is_configuration
from refine.domains.terraform.registry import store
from refine.domains.terraform.registry.addresses import Request, Unavailable
from refine.domains.terraform.registry.client import Client, Installed
from refine.domains.terraform.registry.needs import needs


class Entry(Value):
    kind: Literal["module", "provider"]
    address: str
    version: str
    new: bool
    """False if the folder had it before."""


class Missing(Value):
    kind: Literal["module", "provider"]
    address: str
    reason: str


class Fetcher:
    """Asks the registry once for each distinct request."""

    def __init__(self, client: Client, modules: Path, providers: Path, own_providers: Collection[str]) -> None:
        self._client, self._modules, self._providers = client, modules, providers
        self._own = {f"hashicorp/{name}" for name in own_providers}
        self._asked: dict[Request, set[Request]] = {}
        self.entries: dict[tuple[str, str], Entry] = {}
        self.missing: dict[Request, Missing] = {}

    def meet(self, requests: Iterable[Request]) -> None:
        """The requests of one program, which can have only one version of each provider."""
        wanted = {request.normalised(self._client.host) for request in requests}
        for module in sorted((request for request in wanted if request.kind == "module"), key=str):
            wanted |= self._ask(module)
        constraints = defaultdict(set)
        for request in wanted:
            if request.kind == "provider" and request.source not in self._own:
                constraints[request.source].add(request.constraint)
        for source, parts in sorted(constraints.items()):
            self._ask(Request(kind="provider", source=source, constraint=", ".join(sorted(parts - {""}))))

    def _ask(self, request: Request) -> set[Request]:
        """What the fetched code asks for in turn."""
        if request not in self._asked:
            self._asked[request] = set()
            try:
                request.check()
                notice(f"Fetching {request}")
                if request.kind == "module":
                    self._asked[request] = self._module(request)
                else:
                    self._provider(request)
            except Unavailable as error:
                self._lack(request, str(error))
        return self._asked[request]

    def _module(self, request: Request) -> set[Request]:
        with self._client.module(request) as installed:
            # Callers last, so that an interruption leaves no module without those that it calls.
            for module in reversed(installed):
                if not module.source.startswith(("./", "../")):
                    self._keep(module, request)
            found = needs(
                {
                    f"{index}/{path.name}": path.read_bytes()
                    for index, module in enumerate(installed)
                    for path in module.folder.iterdir()
                    if is_configuration(path.name) and path.is_file()
                }
            )
        return {need.normalised(self._client.host) for need in found if need.kind == "provider"}

    def _keep(self, module: Installed, cause: Request) -> None:
        call = Request(kind="module", source=module.source).normalised(self._client.host)
        try:
            call.check()
        except Unavailable as error:
            return self._lack(call, f"{error} ({cause.source} calls it)")
        address, _, inner = call.source.lower().partition("//")
        package = module.folder.parents[inner.count("/")] if inner else module.folder
        new = store.add(package, self._modules, f"{address}/{module.version}")
        return self._note(Entry(kind="module", address=address, version=str(module.version), new=new))

    def _provider(self, request: Request) -> None:
        with self._client.provider(request, self._providers) as package:
            version, platform = package.parts[-2:]
            new = store.add(package, self._providers, f"{self._client.host}/{request.source}/{version}/{platform}")
        self._note(Entry(kind="provider", address=request.source, version=version, new=new))

    def _note(self, entry: Entry) -> None:
        self.entries.setdefault((entry.address, entry.version), entry)

    def _lack(self, request: Request, reason: str) -> None:
        self.missing[request] = Missing(kind=request.kind, address=str(request), reason=reason)
