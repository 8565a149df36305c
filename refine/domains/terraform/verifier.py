"""The chain: extract, validate, plan, OPA. The verdict names the first stage that failed."""

import json
from importlib.metadata import version
from typing import TypeVar

from refine.core import limits
from refine.core.errors import InputError, SystemFault
from refine.core.settings import VerifierSettings
from refine.core.task import Suite, Task
from refine.core.verdict import Diagnostic, Verdict
from refine.domains.terraform import given, program, stand_ins, toolchain
from refine.domains.terraform.advice import advice
from refine.domains.terraform.causes import classify, damaged_tool
from refine.domains.terraform.entries import entries
from refine.domains.terraform.extract import extract, read_reply
from refine.domains.terraform.launch import Launcher
from refine.domains.terraform.messages import Build, Built, Command, Engine, Finished, Stopped
from refine.domains.terraform.plan import Plan, does_something
from refine.domains.terraform.policy.opa import Opa
from refine.domains.terraform.policy.organisation import read_organisation_policies
from refine.domains.terraform.policy.stage import PolicyStage
from refine.domains.terraform.pool import Pool
from refine.domains.terraform.schema import ProviderSchema
from refine.domains.terraform.variables import without_values
from refine.domains.verdict_cache import VerdictCache, content_hash, folder_hash
from refine.sandbox import bubblewrap as sandbox
from refine.sandbox.jobs import default_jobs

_NO_CODE = Diagnostic(summary="The reply holds no Terraform code", detail="Give the whole program in an hcl fence.")
_EMPTY_PLAN = Diagnostic(
    summary="The plan does nothing",
    detail="It creates, changes and destroys no resource. Declare what was asked for, with a count above zero.",
)
_BY_CHANCE = {"TIME_LIMIT", "MEMORY_LIMIT", "TOOL_CRASH", "DISK_LIMIT"}

Reply = TypeVar("Reply", Built, Finished)


class LimitReached(Exception):
    def __init__(self, stage: str, limit: str) -> None:
        self.stage, self.limit = stage, limit


class TerraformVerifier:
    def __init__(self, suite: Suite, settings: VerifierSettings) -> None:
        folders = {"modules": settings.modules or suite.modules, "providers": settings.providers or suite.providers}
        for name, folder in folders.items():
            if folder and not folder.is_dir():
                raise InputError(f"the folder of {name}, {folder}, does not exist")
        self._settings = settings = settings.model_copy(update=folders)
        chain = toolchain.toolchain(settings.toolchain or suite.toolchain)
        organisation = read_organisation_policies(settings.policies)
        bubblewrap = sandbox.bubblewrap() if settings.sandbox else None
        self.tools = toolchain.install(chain.name)
        self._watch = self.tools.watch()
        self.jobs = settings.jobs or default_jobs()
        self.pins = {
            **self.tools.pins,
            "moto": version("moto"),
            **{name: folder_hash(folder) for name, folder in folders.items() if folder},
            **({"policies": content_hash(policy.digest() for policy in organisation)} if organisation else {}),
        }
        self.schema = ProviderSchema(self.tools.providers["aws"].version, self.run)
        self._pool = Pool(Launcher(self.tools, settings, bubblewrap), self.jobs)
        try:
            self.policies = PolicyStage(Opa(self.run), organisation, suite, settings)
        except BaseException as error:  # Checking the organisation's policies has started a worker.
            self._pool.close()
            if isinstance(error, LimitReached):
                raise InputError(f"the organisation's policies do not load within the {error.limit} limit") from error
            raise
        # The engine is part of the key, so that asking for stock really runs stock.
        scope = settings.model_dump_json(
            include={"policy_rule", "ignore_pins", "time_limit", "memory_limit", "engine", "sandbox"}
        )
        self._cache = VerdictCache([json.dumps(self.pins), scope]) if settings.cache else None

    def verify(self, task: Task, reply: str) -> Verdict:
        if len(reply) > limits.REPLY_BYTES:
            said = Diagnostic(summary=f"The reply is longer than {limits.REPLY_BYTES:,} characters")
            return Verdict(outcome="undecided", stage="extract", cause="SIZE_LIMIT", diagnostics=(said,))
        for name in set(task.var_files) - set(task.files):
            said = Diagnostic(summary=f"The task's var_files name {name}, which is none of its files")
            return Verdict(outcome="error", cause="VERIFIER", diagnostics=(said,))
        code, reading = read_reply(reply.encode(errors="replace").decode(), task.files)
        if not code:
            return Verdict(outcome="fail", stage="extract", cause="NO_CODE", diagnostics=(_NO_CODE,))
        # Code with no file name is read as main.tf. Where the task has one too, such code goes beside it.
        is_unnamed = program.MAIN in task.files and not given.names_main(reply)
        placed = given.placed(code, task.files) if is_unnamed else code
        if changes := [*(given.redeclared(code, task.files) if is_unnamed else ()), *given.changes(placed, task)]:
            said = Diagnostic(
                summary="The task's files can't be changed",
                detail=" ".join([*changes, "Leave them as they are, and put new code in a file of another name."]),
            )
            text = program.to_text(code) if is_unnamed else program.marked(code)
            verdict = Verdict(outcome="fail", stage="extract", cause="CHANGES_FILES", diagnostics=(said,), code=text)
        else:
            verdict = self._verify_files(task, placed)
        return verdict.model_copy(update={"reading": reading})

    def _verify_files(self, task: Task, code: dict[str, str]) -> Verdict:
        text = program.to_text(code)
        deciding = task.model_copy(update={"id": "", "prompt": "asked" if task.prompt else ""})
        # A task's hash leaves out its policy's convention.
        key = content_hash([json.dumps(code), deciding.digest(), task.policy.digest() if task.policy else ""])
        if self._cache and (known := self._cache.get(key)):
            return known
        try:
            verdict = without_values(self._judge(task, code).model_copy(update={"code": text}), task)
        except LimitReached as reached:
            said = Diagnostic(summary=f"Stopped at the verifier's {reached.limit} limit")
            cause = f"{reached.limit.upper()}_LIMIT"
            return Verdict(outcome="undecided", stage=reached.stage, cause=cause, diagnostics=(said,), code=text)
        except (SystemFault, OSError) as error:
            return Verdict(outcome="error", cause="VERIFIER", diagnostics=(Diagnostic(summary=str(error)),), code=text)
        if self._cache and verdict.cause not in _BY_CHANCE:
            self._cache.put(key, verdict)
        return verdict

    def _judge(self, task: Task, code: dict[str, str]) -> Verdict:
        built = self.build(task, code)
        verdict = self._judge_failure(task, code, built) if built.stage else self._judge_plan(task, built.plan)
        lifted = tuple(map(str, built.lifted_pins))
        return verdict.model_copy(update={"lifted_pins": lifted, "notices": built.notices + verdict.notices})

    def _judge_failure(self, task: Task, code: dict[str, str], built: Built) -> Verdict:
        """A task with no prompt stands for a program of the user's own."""
        assert built.stage
        files, diagnostics = program.beside(code, task.files), built.diagnostics
        outcome, cause = classify(diagnostics, built.stage, files, is_users_own=not task.prompt)
        if cause in ("MODULE_UNAVAILABLE", "PROVIDER_UNAVAILABLE") and (faults := self._faults_in_the_rest(files)):
            found = classify(faults, "validate", files, is_users_own=not task.prompt)
            if found[0] == "fail":
                (outcome, cause), diagnostics = found, faults + diagnostics
        diagnostics += tuple(advice(outcome, cause, built, self.tools))
        return Verdict(outcome=outcome, stage=built.stage, cause=cause, diagnostics=diagnostics)

    def _faults_in_the_rest(self, files: dict[str, bytes]) -> tuple[Diagnostic, ...]:
        if not (changed := stand_ins.with_stand_ins(files, self.tools.providers)):
            return ()
        request = Build(
            files=changed, engine=self._settings.engine, ignore_pins=self._settings.ignore_pins, validate_only=True
        )
        return stand_ins.own_faults(self._build(request).diagnostics, files, changed)

    def _judge_plan(self, task: Task, plan: str) -> Verdict:
        if does_something(json.loads(plan)) or self._reference_does_nothing(task):
            return self.policies.judge(task, plan)
        if not (task.prompt or task.policy or self._settings.policies):
            return Verdict(outcome="pass", notices=(_EMPTY_PLAN.summary,))
        if task.policy and self._settings.policy_rule == "iac-eval":
            return self.policies.judge(task, plan).model_copy(update={"does_nothing": True})
        return Verdict(outcome="fail", stage="plan", cause="EMPTY_PLAN", diagnostics=(_EMPTY_PLAN,), does_nothing=True)

    def _reference_does_nothing(self, task: Task) -> bool:
        """A reference that does not plan here is taken at its word: it does something if it declares something."""
        if not (code := extract(task.reference or "")):
            return False
        if plan := self.build(task, code).plan:
            return not does_something(json.loads(plan))
        return not any(entries(name, text.encode(), ("resource", "module")) for name, text in code.items())

    def build(self, task: Task, code: dict[str, str], engine: Engine | None = None) -> Built:
        """Validate and plan, with no policy and no cache. Raises LimitReached and SystemFault."""
        request = Build(
            files=program.beside(given.placed(code, task.files), task.files),
            engine=engine or self._settings.engine,
            var_files=task.var_files,
            ignore_pins=self._settings.ignore_pins,
        )
        return self._build(request)

    def plan(self, task: Task, reply: str) -> Plan | None:
        """The plan of an answer, if it has one."""
        code = extract(reply, task.files)
        built = self.build(task, code) if code else None
        return json.loads(built.plan) if built and built.plan else None

    def _build(self, request: Build) -> Built:
        built = self._ask(request, Built)
        if said := damaged_tool(built.diagnostics):
            raise SystemFault(f"a provider does not start, so its file may be damaged: {' '.join(str(said).split())}")
        return built

    def run(self, command: Command) -> Finished:
        """One command of OPA or Terraform, in the sandbox. Raises LimitReached."""
        return self._ask(command, Finished)

    def _ask(self, request: Build | Command, expected: type[Reply]) -> Reply:
        try:
            reply = self._pool.ask(request)
        finally:  # What a damaged tool said must not become a verdict.
            self._watch.check()
        if isinstance(reply, Stopped):
            raise LimitReached(reply.stage, reply.limit)
        assert isinstance(reply, expected)
        return reply

    def close(self) -> None:
        self._pool.close()
        if self._cache:
            self._cache.close()
