"""Toolchains: the exact Terraform, providers and OPA behind a verdict."""

import contextlib
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from refine.core.cache import Watch
from refine.core.console import notice
from refine.core.errors import InputError, SystemFault, unknown
from refine.core.values import Value
from refine.domains.terraform.releases import NO_BUILD, Tool, this_platform
from refine.sandbox import bytecode

OPA = Tool("opa", "1.17.0")

# None of these runs a command or needs a network at plan time, as `external` and `http` do.
_SMALL_PROVIDERS = {
    "archive": "2.8.0",
    "cloudinit": "2.4.0",
    "local": "2.9.0",
    "null": "3.3.0",
    "random": "3.9.0",
    "template": "2.2.0",
    "time": "0.14.0",
    "tls": "4.3.0",
}


@dataclass(frozen=True)
class Toolchain:
    name: str
    core: Tool
    aws: str

    @property
    def providers(self) -> dict[str, Tool]:
        versions = {"aws": self.aws, **_SMALL_PROVIDERS}
        return {
            name: Tool(f"terraform-provider-{name}", version, is_optional=name != "aws")
            for name, version in versions.items()
        }


# A name stands for the same versions in every release. An alias moves on.
TOOLCHAINS = {
    chain.name: chain
    for chain in (
        Toolchain("terraform-1.15.5-aws-6.46.0", Tool("terraform", "1.15.5"), "6.46.0"),
        Toolchain("opentofu-1.11.5-aws-6.46.0", Tool("opentofu", "1.11.5"), "6.46.0"),
        Toolchain("iac-eval-v1", Tool("terraform", "1.9.8"), "5.90.0"),
    )
}
ALIASES = {"current": "terraform-1.15.5-aws-6.46.0", "opentofu": "opentofu-1.11.5-aws-6.46.0"}


class Binary(Value):
    path: Path
    version: str


class Tools(Value):
    """A toolchain as it lies on this machine."""

    name: str
    core: Binary
    is_opentofu: bool
    opa: Binary
    providers: dict[str, Binary]

    @property
    def pins(self) -> dict[str, str]:
        return {
            "toolchain": self.name,
            "opentofu" if self.is_opentofu else "terraform": self.core.version,
            "opa": self.opa.version,
            **{f"provider-{name}": binary.version for name, binary in self.providers.items()},
        }

    def watch(self) -> Watch:
        """Start to watch the binaries, so that no verdict is believed after one of them was damaged."""
        return Watch(binary.path for binary in (self.core, self.opa, *self.providers.values()))


def toolchain(name: str) -> Toolchain:
    if (found := TOOLCHAINS.get(ALIASES.get(name, name))) is None:
        raise unknown("toolchain", name, [*ALIASES, *TOOLCHAINS])
    return found


def install(name: str) -> Tools:
    """The toolchain's tools, downloaded or mended if need be. The user's own, named in the environment, come first."""
    chain = toolchain(name)
    bytecode.remove_unsound()
    core, opa, providers = own_binary("REFINE_TERRAFORM"), own_binary("REFINE_OPA"), own_providers()
    is_opentofu = "tofu" in (core.path.name if core else chain.core.name)
    return Tools(
        name="custom" if core or opa or providers else chain.name,
        core=core or _installed(chain.core, f"bin/{chain.core.program}"),
        is_opentofu=is_opentofu,
        opa=opa or _installed(OPA, "bin/opa"),
        providers=providers or _providers(chain),
    )


def _providers(chain: Toolchain) -> dict[str, Binary]:
    providers = {}
    for name, package in chain.providers.items():
        if (package.install() / NO_BUILD).exists():
            notice(f"The provider {name} has no build for {this_platform()}, so a program that needs it is undecided.")
        else:
            providers[name] = _installed(package, f"plugins/**/{package.name}*")
    return providers


def _installed(package: Tool, pattern: str) -> Binary:
    found = next(package.install().glob(pattern), None)
    if found is None:
        raise SystemFault(f"{package.name} {package.version} has no {pattern}")
    if not os.access(found, os.X_OK):  # Some ways to copy a cache lose the modes.
        with contextlib.suppress(OSError):
            found.chmod(0o755)
        if not os.access(found, os.X_OK):
            raise SystemFault(f"{found} may not be run. Set REFINE_CACHE to a folder on another disk")
    return Binary(path=found, version=package.version)


def own_binary(variable: str) -> Binary | None:
    if not (given := os.environ.get(variable)):
        return None
    path = Path(given).resolve()
    try:
        said = subprocess.run(
            [path, "version"], env={"CHECKPOINT_DISABLE": "1"}, capture_output=True, text=True, timeout=60, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(f"{variable}={given} does not run: {error}") from error
    if not (version := re.search(r"\d+\.\d+\.\d+\S*", said)):
        raise InputError(f"{variable}={given} prints no version: {json.dumps(said[:80])}")
    return Binary(path=path, version=version[0])


def own_providers() -> dict[str, Binary]:
    if not (given := os.environ.get("REFINE_PROVIDERS")):
        return {}
    providers: dict[str, Binary] = {}
    for path in sorted(Path(given).glob("*/hashicorp/*/*/*/terraform-provider-*")):
        name, version = path.parts[-4:-2]
        if name in providers:
            raise InputError(f"REFINE_PROVIDERS={given} holds several builds of {name}; keep one")
        providers[name] = Binary(path=path.resolve(), version=version)
    if "aws" not in providers:
        raise InputError(f"REFINE_PROVIDERS={given} has no HOST/hashicorp/aws/VERSION/OS_ARCH/terraform-provider-aws")
    return providers
