"""The operations domain: questions about a real cluster, graded by an oracle."""

from collections.abc import Iterable

from refine.core.domains import Domain, Verifier
from refine.core.findings import Finding
from refine.core.settings import VerifierSettings, refuse_others
from refine.core.task import Suite, Task
from refine.core.verdict import Verdict
from refine.domains.ops.access import Access
from refine.domains.ops.causes import blame
from refine.domains.ops.wording import WORDING


def _open(suite: Suite, settings: VerifierSettings, given: Access | None = None) -> Verifier:
    from refine.domains.ops.verifier import OpsVerifier

    refuse_others(settings, DOMAIN.name, DOMAIN.settings)
    return OpsVerifier(suite, settings, given)


def _solve(verifier: Verifier, task: Task) -> str:
    from refine.domains.ops.audit import solve

    return solve(verifier, task)


def _audit(verifier: Verifier, task: Task, reference: Verdict | None) -> Iterable[Finding]:
    from refine.domains.ops.audit import findings

    return findings(verifier, task)


DOMAIN = Domain(
    name="ops",
    language=(
        'JSON, as {"answer": VALUE}. VALUE is just what the question asks for: one number, one text, a list of texts, '
        "or the name of a file that a tool made. It is null if the cluster holds no answer"
    ),
    fence="json",
    stages=("extract", "answer"),
    hidden_stages=("answer",),
    open=_open,
    attach=_open,
    solve=_solve,
    audit=_audit,
    blame=blame,
    wording=WORDING,
)
