"""`refine fetch`: find what is asked for, get it, and say how that went."""

from collections.abc import Iterable
from pathlib import Path

from refine.core.errors import InputError
from refine.core.outputs import read_outputs
from refine.core.suites import load_suite, select
from refine.core.task import Suite
from refine.core.values import Value
from refine.domains.terraform import toolchain
from refine.domains.terraform.program import Files
from refine.domains.terraform.registry import programs, store
from refine.domains.terraform.registry.addresses import parse_address
from refine.domains.terraform.registry.client import Client
from refine.domains.terraform.registry.discovery import discover
from refine.domains.terraform.registry.fetcher import Entry, Fetcher, Missing
from refine.domains.terraform.registry.needs import needs

_DEFAULT_FOLDER = Path("registry")


class FetchSettings(Value):
    addresses: tuple[str, ...] = ()
    suite: str | None = None
    tasks: tuple[str, ...] = ()
    limit: int | None = None
    outputs: Path | None = None
    runs: tuple[Path, ...] = ()
    modules: Path | None = None
    providers: Path | None = None
    toolchain: str | None = None
    registry: str | None = None


class Fetched(Value):
    modules: Path
    providers: Path
    entries: tuple[Entry, ...]
    missing: tuple[Missing, ...]


def fetch(settings: FetchSettings) -> Fetched:
    suite = load_suite(settings.suite) if settings.suite else Suite(name="", tasks=())
    if suite.domain != "terraform":
        raise InputError(f"{suite.name} is not a Terraform suite")
    chain = toolchain.toolchain(settings.toolchain or suite.toolchain)
    wanted = [needs(files) for files in _programs(suite, settings)]
    services = discover(settings.registry) if settings.registry is not None else None
    tools = toolchain.install(chain.name)
    client = Client(tools.core.path, services)
    for address in settings.addresses:
        request = parse_address(address, client.host)
        if request.source in (f"hashicorp/{name}" for name in tools.providers):
            raise InputError(f"{request.source} comes with the toolchain, which alone decides its version")
        wanted.append({request})
    modules = settings.modules or suite.modules or _DEFAULT_FOLDER / "modules"
    providers = settings.providers or suite.providers or _DEFAULT_FOLDER / "providers"
    store.make_folder(modules)
    store.make_folder(providers)
    fetcher = Fetcher(client, modules, providers, tools.providers)
    for requests in wanted:
        fetcher.meet(requests)
    entries = tuple(fetcher.entries[key] for key in sorted(fetcher.entries))
    return Fetched(modules=modules, providers=providers, entries=entries, missing=tuple(fetcher.missing.values()))


def _programs(suite: Suite, settings: FetchSettings) -> Iterable[Files]:
    outputs = read_outputs(settings.outputs, suite) if settings.outputs else ()
    yield from programs.of_suite(select(suite, settings.tasks, settings.limit), outputs)
    for run in settings.runs:
        yield from programs.of_run(run)
