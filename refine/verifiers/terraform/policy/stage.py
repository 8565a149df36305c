"""The policy stage's verdict, over a task's own policy and the organisation's."""

import json
import re
import threading
from collections.abc import Sequence

from cachetools import LRUCache, cachedmethod

from refine.task import Policy, Suite, Task
from refine.verdict import Verdict
from refine.verifiers.settings import VerifierSettings
from refine.verifiers.terraform.plan import types_in
from refine.verifiers.terraform.policy import rego
from refine.verifiers.terraform.policy.gates import open_gates
from refine.verifiers.terraform.policy.opa import BrokenPolicy, Opa
from refine.verifiers.terraform.policy.organisation import AddedPolicy
from refine.verifiers.terraform.policy.ruling import Ruling, rule_on

_TYPE = re.compile(r"(aws|random|archive|tls|null|local|time)_[a-z0-9_]+")


class PolicyStage:
    def __init__(self, opa: Opa, organisation: Sequence[AddedPolicy], suite: Suite, settings: VerifierSettings) -> None:
        """Raises InputError if a policy of the organisation's is broken."""
        self._opa, self._iac_eval = opa, settings.policy_rule == "iac-eval"
        self._organisation = [open_gates(added, opa) for added in organisation]
        self._read: LRUCache[str, rego.Rego] = LRUCache(1024)
        self._lock = threading.Lock()

    @cachedmethod(lambda self: self._read, key=lambda _, policy: policy.digest(), lock=lambda self: self._lock)
    def read(self, policy: Policy) -> rego.Rego:
        return rego.read(policy, self._opa)

    def rule(self, policy: Policy, plan: str) -> Ruling:
        """A task's own policy, under the run's policy rule. Raises BrokenPolicy."""
        return rule_on(plan, self.read(policy), self._opa, iac_eval=self._iac_eval)

    def judge(self, task: Task, plan: str) -> Verdict:
        """A failure under any policy stands, even if another is broken."""
        results: list[Ruling | BrokenPolicy] = []
        try:
            results += [self.rule(task.policy, plan)] if task.policy else []
        except BrokenPolicy as error:
            results.append(error)
        results += (result for gates in self._organisation for result in gates.judge(plan))
        rulings = [result for result in results if isinstance(result, Ruling)]
        broken = [said for result in results if isinstance(result, BrokenPolicy) for said in result.diagnostics]
        if failures := [ruling for ruling in rulings if not ruling.passed]:
            missing = tuple(sorted(required_types(task, failures) - types_in(json.loads(plan))))
            return Verdict(
                outcome="fail",
                stage="opa",
                cause="MISSING_RESOURCE" if missing else "POLICY_VIOLATION",
                policy_rule=failures[0].convention,
                failed_rules=tuple(name for ruling in failures for name in ruling.failed_rules),
                missing_types=missing,
            )
        if broken:
            return Verdict(outcome="undecided", stage="opa", cause="BROKEN_POLICY", diagnostics=tuple(broken))
        return Verdict(outcome="pass", policy_rule=rulings[0].convention if rulings else None)


def required_types(task: Task, failures: Sequence[Ruling]) -> set[str]:
    """The types that the failed rules name. A rule may name one to forbid it, or as one choice of several, so where
    the task says what a right answer holds, only those count."""
    named = {string for ruling in failures for string in ruling.strings if _TYPE.fullmatch(string)}
    expected = set(task.resources) or set(re.findall(r'\b(?:resource|data)\s+"(\w+)"', task.reference or ""))
    return named & expected if expected else named
