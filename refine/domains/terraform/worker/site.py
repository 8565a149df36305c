"""What Terraform finds around it: provider mirrors, CLI settings, fake credentials and the emulator.

Whatever a program expects of an account is met here if it can be, so that `adapting` has little to edit.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from refine.domains.terraform.pins import CORE
from refine.domains.terraform.worker.emulator import serve_emulator
from refine.domains.terraform.worker.jail import FAST_START, Jail
from refine.domains.terraform.worker.modules import Registry

Providers = Literal["mirror", "stubs", "overrides"]
"""Where Terraform gets the toolchain's providers. `mirror` installs and checksums them as usual. `stubs` installs
empty files under the same versions, which checks version pins in no time. `overrides` then runs the real ones."""

_PROFILE_NAME = re.compile(r"[\w .@+=,:/<>-]{1,128}")
_KEYS = "aws_access_key_id = emulated\naws_secret_access_key = emulated\n"


class Site:
    def __init__(self, jail: Jail, providers: dict[str, str]) -> None:
        self.jail, self._providers = jail, providers
        self._profiles: set[str] = set()
        jail.begin(None)
        self._url = serve_emulator(jail.root)
        self.registry = Registry(jail.tools / "modules")
        self._host, about = self._ask_terraform()
        self.is_opentofu = "opentofu" in self._host
        self.versions = self._further_versions() | {f"hashicorp/{name}": [each] for name, each in providers.items()}
        self.versions[CORE] = [about["terraform_version"]]
        self._lay_mirrors(about["platform"])
        for kind in ("mirror", "stubs", "overrides"):
            (jail.home / f"{kind}.tfrc").write_text(self._cli_settings(kind))
        (jail.home / ".aws").mkdir()
        self.set_profiles([])

    def address(self, provider: str) -> str:
        return f"{self._host}/hashicorp/{provider}"

    def binary(self, provider: str) -> Path:
        return self.jail.tools / "providers" / provider / f"terraform-provider-{provider}"

    def environment(self, providers: Providers) -> dict[str, str]:
        return {
            "TF_CLI_CONFIG_FILE": str(self.jail.home / f"{providers}.tfrc"),
            "TF_DATA_DIR": str(self.jail.scratch / "data"),
            "TF_IN_AUTOMATION": "1",
            "TF_INPUT": "0",
            "TF_REGISTRY_DISCOVERY_RETRY": "0",
            "CHECKPOINT_DISABLE": "1",
            "AWS_ENDPOINT_URL": self._url,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
            # The emulator refuses to be a proxy. So with no sandbox too, a call to any other host ends there.
            "HTTP_PROXY": self._url,
            "HTTPS_PROXY": self._url,
        }

    def set_profiles(self, names: Iterable[str]) -> None:
        self._profiles = {"default", *filter(_PROFILE_NAME.fullmatch, names)}
        folder = self.jail.home / ".aws"
        (folder / "credentials").write_text("".join(f"[{name}]\n{_KEYS}" for name in sorted(self._profiles)))
        (folder / "config").write_text("[default]\n")

    def add_profiles(self, names: Iterable[str]) -> bool:
        """Whether any of them was new."""
        before = self._profiles
        self.set_profiles([*before, *names])
        return self._profiles != before

    def _ask_terraform(self) -> tuple[str, dict[str, Any]]:
        """The host in its default provider addresses, which OpenTofu has its own of, and what it says of itself."""
        self.jail.load({"main.tf": b'provider "aws" {}\n'})
        terraform, environment = str(self.jail.tools / "terraform"), {"CHECKPOINT_DISABLE": "1", **FAST_START}
        tree = self.jail.run([terraform, "providers", "-no-color"], environment)
        if not (host := re.search(r"provider\[([^/]+)/hashicorp/aws\]", tree.stdout)):
            raise RuntimeError(f"Terraform does not run: {' '.join(tree.stderr.split())}")
        return host[1], json.loads(self.jail.run([terraform, "version", "-json"], environment).stdout)

    def _further_versions(self) -> dict[str, list[str]]:
        """A mirror holds each version as a folder, or as a zip file with the version in its name."""
        versions: dict[str, list[str]] = {}
        for path in (self.jail.tools / "further").glob("*/*/*/*"):
            if version := re.search(r"(?:^|_)(\d+\.\d+\.\d+[^_]*)", path.name):
                versions.setdefault("/".join(path.parts[-3:-1]).lower(), []).append(version[1])
        return versions

    def _lay_mirrors(self, platform: str) -> None:
        for name, version in self._providers.items():
            real, stub = (self.jail.home / kind / self.address(name) / version for kind in ("mirror", "stubs"))
            for folder in (real / platform, stub / platform):
                folder.mkdir(parents=True)
            (real / platform / self.binary(name).name).symlink_to(self.binary(name))
            (stub / platform / self.binary(name).name).touch(0o755)

    def _cli_settings(self, providers: str) -> str:
        ours = [self.address(name) for name in self._providers]
        methods = []
        if providers == "overrides":
            paths = (f'"{self.address(name)}" = "{self.binary(name).parent}"' for name in self._providers)
            methods.append("dev_overrides {\n" + "\n".join(paths) + "\n}")
        methods.append(
            f'filesystem_mirror {{ path = "{self.jail.home}/{"mirror" if providers == "mirror" else "stubs"}" }}'
        )
        if (further := self.jail.tools / "further").exists():
            # The toolchain alone decides the versions of its own providers.
            methods.append(f'filesystem_mirror {{\npath = "{further.resolve()}"\nexclude = {json.dumps(ours)}\n}}')
        modules = f'host "{self._host}" {{\nservices = {{ "modules.v1" = "{self.registry.url}" }}\n}}\n'
        return modules + "provider_installation {\n" + "\n".join(methods) + "\n}\n"
