"""Judges playbooks, several at once. Each job has hosts of its own, which start afresh for every playbook."""

import contextlib
import json
import threading
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import PurePosixPath

from refine.core import limits
from refine.core.cache import Watch
from refine.core.errors import InputError, SystemFault, unknown
from refine.core.settings import VerifierSettings
from refine.core.task import Task
from refine.core.verdict import Diagnostic, Verdict
from refine.domains.ansible import roots
from refine.domains.ansible.extract import LAYOUT, beside, read_reply, to_text
from refine.domains.ansible.hosts import Hosts, id_ranges
from refine.domains.ansible.inventory import ADDRESSES
from refine.domains.ansible.scenario import Scenario
from refine.domains.ansible.trial import TOO_BUSY, Trial
from refine.domains.program import Files
from refine.domains.verdict_cache import VerdictCache, content_hash
from refine.sandbox.jobs import default_jobs

_NO_CODE = Diagnostic(summary="The reply holds no playbook", detail="Give the whole playbook in a yaml fence.")
_TRIES = 3


class AnsibleVerifier:
    def __init__(self, settings: VerifierSettings) -> None:
        if settings.toolchain not in (None, "current", "ansible"):
            raise InputError(
                f"Ansible has no toolchain {settings.toolchain}: it uses the ansible-core that is installed"
            )
        for host in settings.roots.keys() - ADDRESSES.keys():
            raise unknown("host", host, ADDRESSES)
        id_ranges()
        own = {host: roots.own(tar) for host, tar in settings.roots.items()}
        self._roots = list(dict.fromkeys([roots.debian(), *own.values()]))
        self._watch = Watch(root.tar for root in self._roots)
        self._root_of = {host: self._roots.index(root) for host, root in own.items()}
        self._settings, self.jobs = settings, settings.jobs or default_jobs()
        self.pins = {
            "toolchain": "ansible",
            **{library: version(library) for library in ("ansible-core", "jinja2")},
            "root": self._roots[0].pin,
            **{f"root-{host}": root.pin for host, root in own.items()},
        }
        scope = settings.model_dump_json(include={"time_limit", "memory_limit", "engine"})
        self._cache = VerdictCache([json.dumps(self.pins), scope]) if settings.cache else None
        self._turns, self._queue, self._lock = threading.Semaphore(self.jobs), threading.Lock(), threading.Lock()
        self._idle: list[Hosts] = []
        self._busy: set[Hosts] = set()
        self._is_closed = False

    def verify(self, task: Task, reply: str) -> Verdict:
        if len(reply) > limits.REPLY_BYTES:
            said = Diagnostic(summary=f"The reply is longer than {limits.REPLY_BYTES:,} characters")
            return Verdict(outcome="undecided", stage="extract", cause="SIZE_LIMIT", diagnostics=(said,))
        code, reading = read_reply(reply.encode(errors="replace").decode())
        if not code:
            return Verdict(outcome="fail", stage="extract", cause="NO_CODE", diagnostics=(_NO_CODE,))
        return self._verify_files(task, code).model_copy(update={"reading": reading})

    def _verify_files(self, task: Task, code: dict[str, str]) -> Verdict:
        text, given = to_text(code), Task(id="", prompt="", files=task.files, details=task.details)
        if changes := _changes(code, task.files):
            return Verdict(outcome="fail", stage="extract", cause="CHANGES_FILES", diagnostics=changes, code=text)
        key = content_hash([json.dumps(code), given.digest(), json.dumps(task.details)])
        if self._cache and (known := self._cache.get(key)):
            return known
        try:
            verdict = self._judge(Scenario.of(task), beside(code, task.files)).model_copy(update={"code": text})
        except (SystemFault, OSError) as fault:
            return Verdict(outcome="error", cause="VERIFIER", diagnostics=(Diagnostic(summary=str(fault)),), code=text)
        if self._cache and not (verdict.cause or "").endswith(("_LIMIT", "BROKEN_SETUP")):
            self._cache.put(key, verdict)
        return verdict

    def _judge(self, scenario: Scenario, files: dict[str, bytes]) -> Verdict:
        """A verdict that a busy machine could be to blame for is sought again, while the other jobs wait."""
        for number in range(1, _TRIES + 1):
            with self._taking(1 if number == 1 else self.jobs):
                if verdict := self._try(scenario, files, is_last=number == _TRIES):
                    return verdict
        raise SystemFault(TOO_BUSY)

    @contextlib.contextmanager
    def _taking(self, turns: int) -> Iterator[None]:
        with contextlib.ExitStack() as taken:
            with self._queue:  # Two that each held some of the turns would wait for ever.
                for _ in range(turns):
                    taken.enter_context(self._turns)
            yield

    def _try(self, scenario: Scenario, files: dict[str, bytes], *, is_last: bool) -> Verdict | None:
        with self._lock:
            if self._is_closed:
                raise SystemFault("the verifier was closed")
            self._busy.add(hosts := self._idle.pop() if self._idle else Hosts())
        is_fit = False
        try:
            if not hosts.has_started:
                try:
                    hosts.start([root.tar for root in self._roots], self._root_of, self._settings)
                finally:  # The roots are read only now.
                    self._watch.check()
            for warm in (True, False) if self._settings.engine == "warm" else (False,):
                trial = Trial(hosts, scenario, files, warm=warm)
                verdict = trial.verdict()
                is_doubtful = trial.is_doubtful(verdict, is_last_try=is_last)
                hosts.ask({"clear": True})
                # Where Ansible itself crashes, the warm engine may be to blame.
                if not any(each.summary.startswith("Unexpected Exception") for each in verdict.diagnostics):
                    break
            is_fit = True
            return None if is_doubtful else verdict
        finally:
            with self._lock:
                self._busy.remove(hosts)
                if is_fit := is_fit and not self._is_closed:
                    self._idle.append(hosts)
            if not is_fit:
                hosts.stop()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            idle, busy, self._idle = self._idle, list(self._busy), []
        for hosts in busy:
            hosts.kill()
        for hosts in idle:
            hosts.stop()
        if self._cache:
            self._cache.close()


def _changes(code: dict[str, str], given: Files) -> tuple[Diagnostic, ...]:
    """Ansible looks in `templates`, `vars` or `files` first, so a file there hides the task's of the same name."""
    folders = {".j2": "templates", ".yml": "vars", ".yaml": "vars"}
    hiding = {f"{folders.get(PurePosixPath(name).suffix, 'files')}/{name}": name for name in given}
    changed = LAYOUT.changed(code, {**{place: given[name] for place, name in hiding.items()}, **given})
    return tuple(
        Diagnostic(
            summary=f"The answer would replace {name}, which the task gives",
            detail="The task's files are already beside the playbook. Use them as they are, and leave them out.",
        )
        for name in sorted({place if place in given else hiding[place] for place in changed})
    )
