"""Run one strategy on one question. Nothing checks the answer: there is no oracle for it."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from refine import strategies, verifiers
from refine.agents.tools import ToolCall
from refine.asking.cluster import Cluster
from refine.asking.keeping import check_folder, keep
from refine.console import notice
from refine.errors import InputError
from refine.models.purse import Limits
from refine.models.usage import Usage
from refine.runner.experiment import ModelEntry, NameOrPath, Sources
from refine.runner.experiment_file import checked
from refine.runner.manifest import Arm
from refine.runner.records import Record
from refine.suites import load_suite
from refine.task import Task
from refine.values import Value
from refine.verifiers.settings import VerifierSettings

_SUITE = "ops"
_SHOWN = 160


class AskSettings(Cluster, ModelEntry, Limits):
    strategy: NameOrPath = "react"
    corpus: Sources = ()


class Answered(Value):
    answered: bool
    """Whether the reply held an answer, if only in prose. It does not say that the answer is right."""
    answer: JsonValue
    """None also where the agent says that the cluster holds no answer."""
    reply: str
    cause: str | None
    """Why there is no answer."""
    error: str | None
    """What broke, if that is why; or why a file could not be saved."""
    files: tuple[Path, ...] = ()
    tool_calls: tuple[ToolCall, ...]
    notices: tuple[str, ...]
    usage: Usage


def ask(question: str, *, out: str | Path | None = None, **settings: Any) -> Answered:
    """`settings` are the options of `refine ask`. Plots and CSV files are saved in `out`, or the working directory."""
    chosen, folder = checked(AskSettings, settings), Path(out or "")
    if not question.strip():
        raise InputError("the question is empty; say what you want to know")
    check_folder(folder)
    task = Task(id="question", prompt=question.encode(errors="replace").decode())
    suite = load_suite(_SUITE).model_copy(update={"tasks": (task,)})
    domain = chosen.pointed(verifiers.domain(suite.domain))
    program = strategies.build(strategies.parse(chosen.strategy), domain.wording)

    from refine.runner.bench import Bench

    if not chosen.is_own:
        notice("Asking about the fixture, a made-up cluster. For your own, give --kubeconfig and --prometheus.")
    arm = Arm(name=chosen.strategy, strategy=chosen.strategy, model=chosen.model)
    with closing(Bench(suite, VerifierSettings(), chosen.corpus, chosen, domain=domain)) as bench:
        bench.purse.check([chosen.settings])
        with bench.connect(chosen) as connection:
            bench.prepare([program])
            rollout = bench.rollout(arm, task, sample=0)
            rollout.activity.on_call = lambda call: notice(_described(call))
            record = rollout.run(program, connection.lm)
    for said in dict.fromkeys(record.notices):
        notice(f"Note: {said}.")
    result = _result(record)
    try:
        return result.model_copy(update={"files": tuple(keep(record.tool_calls, folder))})
    except OSError as error:  # The answer is paid for, so the caller still gets it.
        return result.model_copy(update={"error": f"cannot save a file in {folder}: {error.strerror}"})


def _described(call: ToolCall) -> str:
    arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    result = " ".join(call.result.split())
    made = f"{call.tool}({arguments})" if call.tool else "(no tool call could be read)"
    return f"> {made}\n  {result[:_SHOWN]}{' ...' if result[_SHOWN:] else ''}"


def _result(record: Record) -> Answered:
    answered = record.outcome == "pass"
    return Answered(
        answered=answered,
        answer=json.loads(record.code)["answer"] if answered else None,
        reply=record.rounds[record.scored_round].reply if record.scored_round is not None else "",
        cause=None if answered else record.cause,
        error=record.error,
        tool_calls=record.tool_calls,
        notices=record.notices,
        usage=record.usage,
    )
