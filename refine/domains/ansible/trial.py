"""The stages of one playbook on fresh hosts: syntax, run, assert, idempotent."""

import json
import re
import signal
from collections.abc import Iterable, Mapping

from refine.core.errors import SystemFault
from refine.core.redaction import one_line
from refine.core.verdict import Diagnostic, Verdict
from refine.domains.ansible.causes import classify
from refine.domains.ansible.extract import MAIN
from refine.domains.ansible.hosts import TUNING, Hosts
from refine.domains.ansible.inventory import ADDRESSES, GROUPS, hosts_of, inventory
from refine.domains.ansible.results import Run, about
from refine.domains.ansible.scenario import Scenario
from refine.domains.ansible.worker.wire import CALM

TOO_BUSY = "this machine is too busy to judge a playbook that depends on timing. Try again, with fewer --jobs"

# Ansible would prefer these to what the warm engine has already loaded.
_OWN_CODE = re.compile(r"(^|/)(library|module_utils|collections|\w+_plugins)/")
_KNOWN = f"Its groups are {', '.join(GROUPS)}, and its hosts {', '.join(ADDRESSES)}."
_LIMITS = {
    "time": "The playbook did not end within the time limit",
    "process": "The playbook started too many processes",
    "memory": "The playbook took too much memory",
}
# A slow machine could be to blame as well as the playbook.
_LATE = Verdict(
    outcome="undecided",
    stage="assert",
    cause="TIME_LIMIT",
    diagnostics=(Diagnostic(summary="An assertion did not end within the time limit"),),
)
_DEADLINE = re.compile(r"\btimeout\b|\basync\b|wait_for")
_WAITS = re.compile(rf"{_DEADLINE.pattern}|_timeout|until|retries|pause|sleep|\b(uri|get_url|curl|wget|nc|date)\b")
# An assertion is expected to wait at least this many times as long as an idle machine needs.
_PATIENCE = 10


class Trial:
    def __init__(self, hosts: Hosts, scenario: Scenario, files: Mapping[str, bytes], *, warm: bool) -> None:
        self._hosts, self._scenario, self._files = hosts, scenario, files
        self._texts = {name: content.decode(errors="replace") for name, content in files.items()}
        self._warm = warm and not any(map(_OWN_CODE.search, files))

    def is_doubtful(self, verdict: Verdict, *, is_last_try: bool) -> bool:
        """Whether a busy machine could be to blame for the verdict that this trial has just given."""
        if verdict.outcome == "pass" or verdict.stage == "syntax" or not _may_be_timing(verdict):
            return False
        conditions = self._hosts.ask({"conditions": True})
        had_daemons, playbook = conditions["had_daemons"], "\n".join(self._texts.values())
        scripts = "\n".join([*self._scenario.setup.values(), *(each.run for each in self._scenario.assertions)])
        if verdict.outcome == "fail" and not (had_daemons or _WAITS.search(playbook) or _WAITS.search(scripts)):
            return False  # One step followed another, so the result is the same at any speed.
        # The task's own waits are long, but the playbook's may be as short as it likes.
        has_deadline = (_WAITS if had_daemons else _DEADLINE).search(playbook)
        return bool(conditions["slowdown"] > (_PATIENCE if is_last_try and not has_deadline else CALM))

    def verdict(self) -> Verdict:
        laid = {f"project/{name}": content.decode("latin-1") for name, content in self._files.items()}
        laid["inventory.json"] = json.dumps(inventory(self._scenario.vars))
        if any(
            each["status"] != 0
            for (each,) in self._hosts.ask({"files": laid, "scripts": _on([("all", "true")])}).values()
        ):
            raise SystemFault("a host did not start; the overlay needs Linux 5.11 or later")
        if failure := self._failure("syntax", self._playbook("--syntax-check")):
            return failure
        for pattern, script in self._scenario.setup.items():
            for host, (reply,) in self._hosts.ask({"scripts": _on([(pattern, script)])}).items():
                if reply["status"] != 0:
                    said = Diagnostic(summary=f"The task's setup failed on {host}: {one_line(reply['output'][-400:])}")
                    return Verdict(outcome="undecided", stage="assert", cause="BROKEN_SETUP", diagnostics=(said,))
        run = self._playbook()
        if failure := self._failure("run", run) or self._end_state():
            is_idle = not (run.status or run.limit or any(counts.get("changed") for counts in run.totals.values()))
            return failure.model_copy(update={"does_nothing": is_idle})
        return self._again() or Verdict(outcome="pass")

    def _playbook(self, *options: str) -> Run:
        return Run.of(**self._hosts.ask({"arguments": [*options, MAIN], "warm": self._warm, "tuning": list(TUNING)}))

    def _failure(self, stage: str, run: Run) -> Verdict | None:
        if run.limit == "delay":
            raise SystemFault(TOO_BUSY)
        if not run.limit and run.status == -signal.SIGKILL:  # No playbook can send that to its first process.
            raise SystemFault("the controller was killed, perhaps because this machine ran out of memory")
        if run.limit:
            said = Diagnostic(summary=_LIMITS[run.limit])
            return Verdict(outcome="fail", stage=stage, cause=f"{run.limit.upper()}_LIMIT", diagnostics=(said,))
        if run.status:
            diagnostics = run.failures(self._texts)
        elif stage == "run" and not run.totals and (unknown := run.unmatched):
            said = Diagnostic(summary=f"No play matched a host: the inventory has no {unknown[0][:200]}", detail=_KNOWN)
            diagnostics = [said]
        else:
            return None
        outcome, cause = classify(stage, diagnostics, self._texts.values())
        return Verdict(outcome=outcome, stage=stage, cause=cause, diagnostics=tuple(diagnostics))

    def _end_state(self) -> Verdict | None:
        assertions = self._scenario.assertions
        replies = self._hosts.ask({"scripts": _on((each.hosts, each.run) for each in assertions)})
        waiting, failed, is_late = {host: iter(own) for host, own in replies.items()}, [], False
        for assertion in assertions:
            for host in hosts_of(assertion.hosts):
                # Its output stays here: a shell's error or a traceback would quote the script.
                if (reply := next(waiting[host]))["late"]:
                    is_late = True
                elif reply["status"] != 0:
                    failed.append((assertion.name, f"On {host}: {assertion.name}"))
        if not failed:
            return _LATE if is_late else None
        names, diagnostics = dict(failed), tuple(Diagnostic(summary=said) for _, said in failed)
        return Verdict(
            outcome="fail", stage="assert", cause="WRONG_END_STATE", failed_rules=tuple(names), diagnostics=diagnostics
        )

    def _again(self) -> Verdict | None:
        run = self._playbook()
        if failure := self._failure("idempotent", run):
            return failure if run.limit else failure.model_copy(update={"outcome": "fail", "cause": "NOT_IDEMPOTENT"})
        diagnostics = about(run.changes, self._texts)
        if not diagnostics and any(counts.get("changed") for counts in run.totals.values()):
            diagnostics = [Diagnostic(summary="The second run made a change")]
        # `changed_when: false` hides a change from Ansible, but not from the assertions.
        if not diagnostics and (spoilt := self._end_state()):
            if spoilt is _LATE:
                return _LATE.model_copy(update={"stage": "idempotent"})
            diagnostics = [Diagnostic(summary="The second run reported no change, but it spoilt the hosts' state")]
        if not diagnostics:
            return None
        return Verdict(outcome="fail", stage="idempotent", cause="NOT_IDEMPOTENT", diagnostics=tuple(diagnostics))


def _may_be_timing(verdict: Verdict) -> bool:
    """The playbook's time limit has already allowed for load. An assertion's has not."""
    if verdict.outcome == "undecided":
        return verdict.cause in ("TIME_LIMIT", "BROKEN_SETUP")
    return not (verdict.cause or "").endswith(("_LIMIT", "ATTRIBUTE"))


def _on(scripts: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    by_host: dict[str, list[str]] = {}
    for pattern, script in scripts:
        for host in hosts_of(pattern):
            by_host.setdefault(host, []).append(script)
    return by_host
