"""Run one strategy on one request, and hand over the program only if it passes."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from refine.api.destination import Destination
from refine.api.experiment import checked
from refine.api.verify import lone_task
from refine.core import domains
from refine.core.console import notice
from refine.core.dialogue import Exchange
from refine.core.domains import domain_at
from refine.core.errors import InputError
from refine.core.feedback import FeedbackLevel, most_revealing
from refine.core.settings import VerifierSettings, on_this_machine
from refine.core.spec import Spec, parse_spec
from refine.core.task import Suite
from refine.core.usage import Usage
from refine.core.values import NameOrPath, Sources, Value
from refine.core.verdict import Outcome
from refine.models.budget import Limits
from refine.models.settings import ModelEntry
from refine.records.manifest import Arm
from refine.records.record import Record, Round
from refine.runner.disclosure import disclosed
from refine.strategy import loading
from refine.strategy.answering.choice import PERSON, asks
from refine.strategy.answering.person import require_a_terminal

if TYPE_CHECKING:
    from refine.runner.runner import Runner


class GenerateSettings(ModelEntry, Limits):
    strategy: NameOrPath = "repair"
    clarify: bool = False
    domain: str | None = None
    task: Path | None = None
    policy: Path | None = None
    query: str | None = None
    feedback: FeedbackLevel = "rules"
    """Nothing is under test here: the policy or the assertions are the user's own requirements."""
    corpus: Sources = ()
    verifier: VerifierSettings = Field(default={}, validate_default=True)


class Generated(Value):
    outcome: Outcome
    stage: str | None
    cause: str | None
    error: str | None
    """What broke, for the outcome `error`; or why a program that passed could not be written."""
    files: dict[str, str]
    """The formatted program, by relative path. Empty unless it passed."""
    written: tuple[Path, ...] = ()
    code: str
    """The last program as one text, passing or not. It is formatted if it passed."""
    rounds: tuple[Round, ...]
    dialogue: tuple[Exchange, ...] = ()
    usage: Usage
    trained_on: bool = False
    """Whether the strategy is a saved program that was optimized on this request, or on a near-duplicate."""
    saw_answer_key: bool = False


def generate(
    request: str | None = None, *, out: str | Path | None = None, force: bool = False, **settings: Any
) -> Generated:
    """`settings` are the options of `refine generate`. A program that passes is written to `out`, a file or folder."""
    chosen = checked(GenerateSettings, settings)
    on_this_machine(chosen.verifier, "generate")
    suite = _suite(request, chosen, out)
    (task,) = suite.tasks
    destination = None if out is None else Destination.checked(out, force=force)
    if chosen.clarify:
        require_a_terminal()
    program = loading.build(spec := parse_spec(chosen.strategy), domains.domain(suite.domain).wording)
    if asks(program):
        require_a_terminal()
    elif chosen.clarify:
        program = loading.build(Spec("clarify", (spec,)))

    from refine.api.showing import RoundShower
    from refine.runner.runner import Runner

    arm = Arm(
        name=chosen.strategy,
        strategy=chosen.strategy,
        feedback=most_revealing(chosen.feedback, "rules") if chosen.policy else chosen.feedback,
        model=chosen.model,
        answers=PERSON if asks(program) else None,
    )
    with closing(Runner(suite, chosen.verifier, chosen.corpus, chosen)) as runner:
        runner.budget.check([chosen.settings])
        arm = disclosed(arm.model_copy(update={"corpus": runner.corpus_digest}), suite)
        if arm.trained_on:
            notice("Note: the saved program was trained on this request, or on a near-duplicate.")
        if arm.saw_answer_key:
            notice("Note: the saved program saw the answer key of its training tasks.")
        with runner.connect(chosen) as connection:
            runner.prepare([program])
            rollout = runner.rollout(arm, task, sample=0)
            rollout.recorder = RoundShower()
            record = rollout.run(program, connection.lm)
        for said in dict.fromkeys(record.notices):
            notice(f"Note: {said}.")
        result = _result(record, arm, runner, destination.name if destination else None)
    if destination and result.files:
        try:
            return result.model_copy(update={"written": destination.write(result.files)})
        except (InputError, OSError) as error:  # The program is paid for, so the caller still gets it.
            return result.model_copy(update={"error": str(error)})
    return result


def _suite(request: str | None, settings: GenerateSettings, out: str | Path | None) -> Suite:
    if not (request or "").strip() and not (request is None and settings.task):
        raise InputError("the request is empty; say what to build")
    if settings.query and not settings.policy:
        raise InputError("--query needs --policy")
    likely = domain_at(Path(out)) if out else domains.default_domain().name
    suite = lone_task(settings.domain, likely, settings.task, settings.policy, settings.query)
    (task,) = suite.tasks
    prompt = (request or task.prompt).encode(errors="replace").decode()
    task = task.model_copy(update={"id": "request", "prompt": prompt, "levels": {}})
    return suite.model_copy(update={"tasks": (task,)})


def _result(record: Record, arm: Arm, runner: "Runner", name: str | None) -> Generated:
    code, files = record.code, dict[str, str]()
    if record.outcome == "pass" and record.rounds[record.scored_round or 0].verdict.does_nothing:
        # IaC-Eval's rule passes an empty plan, which is no answer to a request.
        record = record.model_copy(update={"outcome": "fail", "stage": "plan", "cause": "EMPTY_PLAN"})
    if record.outcome == "pass":
        assert runner.domain.lay_out
        code, files = runner.domain.lay_out(runner.local, code, name)
    told = record.model_dump(include={"outcome", "stage", "cause", "error"})
    told |= {"trained_on": bool(arm.trained_on), "saw_answer_key": arm.saw_answer_key or arm.feedback == "policy"}
    return Generated(**told, files=files, code=code, rounds=record.rounds, dialogue=record.dialogue, usage=record.usage)
