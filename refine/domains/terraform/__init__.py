"""The Terraform domain: extract, `terraform validate`, `terraform plan`, OPA."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from refine.core.domains import Domain, Verifier
from refine.core.findings import Finding
from refine.core.settings import OF_A_DOMAIN, VerifierSettings, refuse_others
from refine.core.specification import Specification
from refine.core.task import Suite, Task
from refine.core.verdict import Verdict
from refine.domains.terraform.blame import types_at_fault
from refine.domains.terraform.services import service_of


def _open(suite: Suite, settings: VerifierSettings) -> Verifier:
    from refine.domains.terraform.verifier import TerraformVerifier

    refuse_others(settings, DOMAIN.name, DOMAIN.settings)
    return TerraformVerifier(suite, settings)


def _owns(path: Path) -> bool:
    files = [*path.glob("*.tf"), *path.glob("*.tf.json")] if path.is_dir() else [path]
    return any(file.name.endswith((".tf", ".tf.json")) for file in files)


def _target(pins: Mapping[str, str] | None) -> str:
    if pins is None:
        from refine.domains.terraform.toolchain import toolchain

        chain = toolchain("current")
        pins = {"terraform": chain.core.version, "provider-aws": chain.aws}
    core = f"OpenTofu {pins['opentofu']}" if "opentofu" in pins else f"Terraform {pins['terraform']}"
    return f"The target is {core} with version {pins['provider-aws']} of the AWS provider."


def _read_answer(path: Path) -> tuple[str, dict[str, bytes]]:
    from refine.domains.terraform.answers import read_answer

    return read_answer(path)


def _audit(verifier: Verifier, task: Task, reference: Verdict | None) -> Iterable[Finding]:
    from refine.domains.terraform.audit.checks import findings
    from refine.domains.terraform.verifier import TerraformVerifier

    assert isinstance(verifier, TerraformVerifier)
    return findings(verifier, task, reference)


def _lay_out(verifier: Verifier, code: str, name: str | None) -> tuple[str, dict[str, str]]:
    from refine.domains.terraform.layout import lay_out
    from refine.domains.terraform.verifier import TerraformVerifier

    assert isinstance(verifier, TerraformVerifier)
    return lay_out(verifier, code, name)


def _specify(verifier: Verifier, task: Task, code: str) -> Specification | None:
    from refine.domains.terraform.specification.planning import specify
    from refine.domains.terraform.verifier import TerraformVerifier

    assert isinstance(verifier, TerraformVerifier)
    return specify(verifier, task, code)


def _outline(code: str) -> Specification:
    from refine.domains.terraform.specification import written

    return written(code)


DOMAIN = Domain(
    name="terraform",
    language="Terraform (HCL)",
    fence="hcl",
    stages=("extract", "validate", "plan", "opa"),
    hidden_stages=("opa",),
    open=_open,
    is_default=True,
    owns=_owns,
    target=_target,
    settings=OF_A_DOMAIN - {"roots"},
    read_answer=_read_answer,
    audit=_audit,
    types_at_fault=types_at_fault,
    lay_out=_lay_out,
    service_of=service_of,
    specify=_specify,
    outline=_outline,
)
