"""The operations domain: questions about a real cluster, graded by an oracle."""

from collections.abc import Iterable

from refine.core.domains import Domain, Verifier, lazy
from refine.core.findings import Finding
from refine.core.task import Task
from refine.core.verdict import Verdict
from refine.domains.ops.causes import blame
from refine.domains.ops.wording import WORDING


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
    open=lazy("refine.domains.ops.verifier:OpsVerifier"),
    attach=lazy("refine.domains.ops.verifier:OpsVerifier"),
    solve=lazy("refine.domains.ops.audit:solve"),
    audit=_audit,
    blame=blame,
    wording=WORDING,
)
