"""The toolchain's Terraform as a registry client. It picks versions, and checks checksums and signatures."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refine.core.errors import SystemFault
from refine.core.redaction import one_line
from refine.domains.terraform.messages import Finished
from refine.domains.terraform.registry.addresses import Request, Unavailable
from refine.domains.terraform.registry.workspace import workspace

_WANTS_INPUT = re.compile(r'The argument "([\w-]+)" is required')
_WANTS_PROVIDER = re.compile(r'additional configuration for provider ([\w./-]+), with the local name "([\w.-]+)"')


@dataclass(frozen=True)
class Installed:
    """A module in Terraform's manifest: the one asked for, or one that it calls."""

    source: str
    version: str | None
    folder: Path


class Client:
    def __init__(self, terraform: Path, services: dict[str, str] | None = None) -> None:
        """`services` are the URLs of a registry that stands in for the default one."""
        self._terraform, self._settings = terraform, ""
        self.host = self._default_host()
        if services:
            self._settings = f'host "{self.host}" {{\nservices = {_hcl(services)}\n}}\n'

    @contextlib.contextmanager
    def module(self, request: Request) -> Iterator[list[Installed]]:
        """The module and all that it calls, in temporary folders."""
        with workspace(self._terraform, self._settings) as place:
            # Terraform finishes only a call that passes all that the module requires, which we learn from its errors.
            errors, call, last = "", _call(request, ""), None
            while call != last:
                done = place.run("get", call)
                errors += " ".join(done.stderr.split())
                call, last = _call(request, errors), call
            _check(done)
            manifest = json.loads((place.folder / ".terraform/modules/modules.json").read_text())
            listed = sorted((entry for entry in manifest["Modules"] if entry["Key"]), key=lambda entry: entry["Key"])
            yield [Installed(entry["Source"], entry.get("Version"), place.folder / entry["Dir"]) for entry in listed]

    @contextlib.contextmanager
    def provider(self, request: Request, mirror: Path) -> Iterator[Path]:
        """Unpacked in a temporary VERSION/PLATFORM folder, and never run. One that `mirror` has is not downloaded."""
        methods = f"filesystem_mirror {{ path = {json.dumps(str(mirror.resolve()), ensure_ascii=False)} }}\ndirect {{}}"
        with workspace(self._terraform, f"{self._settings}provider_installation {{\n{methods}\n}}\n") as place:
            _check(place.run("init", {"terraform": {"required_providers": {"wanted": _arguments(request)}}}))
            versions = place.folder / ".terraform/providers" / self.host / request.source
            yield next(path for path in versions.glob("*/*") if path.is_dir())

    def _default_host(self) -> str:
        """OpenTofu has its own."""
        with workspace(self._terraform, "") as place:
            tree = place.run("providers", {"provider": {"aws": {}}})
        if not (host := re.search(r"provider\[([^/]+)/hashicorp/aws\]", tree.stdout)):
            raise SystemFault(f"{self._terraform} does not run: {one_line(tree.stderr)}")
        return host[1]


def _check(done: Finished) -> None:
    if done.status:
        errors = re.split(r"(?m)^Error: ", done.stderr)[1:] or [f"Terraform ended with {done.status}\n{done.stderr}"]
        summary, _, detail = re.sub(r"(?m)^  on .*\n(?: +\d+:.*\n)*", "", errors[0]).partition("\n")
        raise Unavailable(one_line(f"{summary}: {detail}").removesuffix(":"))


def _call(request: Request, errors: str) -> dict[str, Any]:
    """A call of the module, with a null for each input and a stand-in for each provider that `errors` ask for."""
    inputs = dict.fromkeys(_WANTS_INPUT.findall(errors))
    sources = {alias: source for source, alias in _WANTS_PROVIDER.findall(errors)}
    names = {alias: alias.partition(".")[0] for alias in sources}
    return {
        "terraform": {"required_providers": {names[alias]: {"source": source} for alias, source in sources.items()}},
        "module": {"wanted": {**inputs, **_arguments(request), "providers": names}},
    }


def _arguments(request: Request) -> dict[str, str]:
    request.check()
    return {"source": request.source, **({"version": request.constraint} if request.constraint else {})}


def _hcl(services: dict[str, str]) -> str:
    return "{\n" + "".join(f"{json.dumps(name)} = {json.dumps(url)}\n" for name, url in services.items()) + "}"
