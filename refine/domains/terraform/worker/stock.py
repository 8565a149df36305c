"""The stock engine: plain Terraform, driven through python-terraform. It is the definition of right."""

import logging
from collections.abc import Sequence
from typing import Any

from python_terraform import Terraform

from refine.domains.terraform.messages import Built, Finished
from refine.domains.terraform.worker.adapting import Adapted
from refine.domains.terraform.worker.jail import finished
from refine.domains.terraform.worker.site import Providers, Site
from refine.domains.terraform.worker.steps import Steps

logging.getLogger("python_terraform").disabled = True


class _Jailed(Terraform):
    def __init__(self, site: Site, providers: Providers) -> None:
        self._site, self._providers = site, providers
        super().__init__(site.jail.work, terraform_bin_path=str(site.jail.tools / "terraform"))

    def generate_cmd_string(self, cmd: str, *args: str, **kwargs: Any) -> list[str]:
        command = super().generate_cmd_string(cmd, *args, **kwargs)
        return self._site.jail.wrap(command, self._site.environment(self._providers))

    def read_state_file(self, file_path: str | None = None) -> None:
        """Do nothing, since only Terraform reads a state."""

    def run(self, arguments: Sequence[str]) -> Finished:
        self.working_dir = self._site.jail.folder
        return finished(*self.cmd(*arguments))


class Stock:
    def __init__(self, site: Site, *, overrides: bool = False) -> None:
        self._overrides = overrides
        self._setup = Steps(site, _Jailed(site, "stubs" if overrides else "mirror").run)
        self._steps = Steps(site, _Jailed(site, "overrides" if overrides else "mirror").run)

    def build(self, program: Adapted) -> Built:
        self._steps.load(program)
        built = self._setup.init(program) or self._steps.validate() or self._steps.plan(program)
        return built.model_copy(update={"engine": "overrides" if self._overrides else "stock"})
