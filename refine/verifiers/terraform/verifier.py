"""The chain: extract, validate, plan, OPA. The verdict names the first stage that failed."""

import json
from importlib.metadata import version
from typing import TypeVar

from refine import limits
from refine.errors import InputError, SystemFault
from refine.task import Suite, Task
from refine.verdict import Diagnostic, Verdict
from refine.verifiers import sandbox
from refine.verifiers.jobs import default_jobs
from refine.verifiers.settings import VerifierSettings
from refine.verifiers.terraform import pins, program, toolchain
from refine.verifiers.terraform.causes import classify
from refine.verifiers.terraform.extract import extract, read_reply
from refine.verifiers.terraform.launch import Launcher
from refine.verifiers.terraform.messages import Build, Built, Command, Engine, Finished, Stopped
from refine.verifiers.terraform.plan import Plan
from refine.verifiers.terraform.policy.opa import Opa
from refine.verifiers.terraform.policy.organisation import read_organisation_policies
from refine.verifiers.terraform.policy.stage import PolicyStage
from refine.verifiers.terraform.pool import Pool
from refine.verifiers.terraform.schema import ProviderSchema
from refine.verifiers.verdict_cache import VerdictCache, content_hash, folder_hash

_NO_CODE = Diagnostic(summary="The reply holds no Terraform code", detail="Give the whole program in an hcl fence.")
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
        code, reading = read_reply(reply.encode(errors="replace").decode())
        if not code:
            return Verdict(outcome="fail", stage="extract", cause="NO_CODE", diagnostics=(_NO_CODE,))
        return self.verify_files(task, code).model_copy(update={"reading": reading})

    def verify_files(self, task: Task, code: dict[str, str]) -> Verdict:
        text = program.to_text(code)
        key = content_hash([json.dumps(code), task.model_copy(update={"id": "", "prompt": ""}).digest()])
        if self._cache and (known := self._cache.get(key)):
            return known
        try:
            verdict = self._judge(task, code).model_copy(update={"code": text})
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
        if not built.stage:
            return self.policies.judge(task, built.plan)
        outcome, cause = classify(built.diagnostics, program.to_text(code))
        advice = (pins.explain(self.tools),) if cause in ("VERSION_PIN", "PROVIDER_UNAVAILABLE") else ()
        return Verdict(outcome=outcome, stage=built.stage, cause=cause, diagnostics=built.diagnostics + advice)

    def build(self, task: Task, code: dict[str, str], engine: Engine | None = None) -> Built:
        """Validate and plan, with no policy and no cache. Raises LimitReached."""
        files = program.beside(code, task.files)
        built = self._build(files, engine)
        if built.stage and self._settings.ignore_pins and classify(built.diagnostics)[1] == "VERSION_PIN":
            return self._build(pins.unpinned(files), engine)
        return built

    def plan(self, task: Task, reply: str) -> Plan | None:
        """The plan of an answer, if it has one."""
        code = extract(reply)
        built = self.build(task, code) if code else None
        return json.loads(built.plan) if built and built.plan else None

    def _build(self, files: dict[str, bytes], engine: Engine | None) -> Built:
        return self._ask(Build(files=files, engine=engine or self._settings.engine), Built)

    def run(self, command: Command) -> Finished:
        """One command of OPA or Terraform, in the sandbox. Raises LimitReached."""
        return self._ask(command, Finished)

    def _ask(self, request: Build | Command, expected: type[Reply]) -> Reply:
        reply = self._pool.ask(request)
        if isinstance(reply, Stopped):
            raise LimitReached(reply.stage, reply.limit)
        assert isinstance(reply, expected)
        return reply

    def close(self) -> None:
        self._pool.close()
        if self._cache:
            self._cache.close()
