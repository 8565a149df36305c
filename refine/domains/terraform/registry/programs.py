"""The programs whose needs are to be met: a suite's references, a file of outputs, or a run's records."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from refine.core.errors import InputError
from refine.core.outputs import Output
from refine.core.task import Suite
from refine.domains.terraform.extract import extract
from refine.domains.terraform.given import placed
from refine.domains.terraform.program import Files, beside
from refine.records.record import read_records


def of_suite(suite: Suite, outputs: Iterable[Output] = ()) -> Iterator[Files]:
    """References and outputs, each among the files that its task gives."""
    tasks = {task.id: task for task in suite.tasks}
    for task in suite.tasks:
        yield _among(task.reference or "", task.files)
    for output in outputs:
        if output.task in tasks:
            yield _among(output.reply, tasks[output.task].files)


def of_run(run: Path) -> Iterator[Files]:
    """The answers of every round."""
    path = run / "records.jsonl" if run.is_dir() else run
    if not path.is_file():
        raise InputError(f"{run} is not a run: it has no records.jsonl")
    for record in read_records(path):
        for code in {record.code, *(round.verdict.code for round in record.rounds)}:
            yield _among(code, {})


def _among(reply: str, given: Files) -> Files:
    return beside(placed(extract(reply.encode(errors="replace").decode(), given), given), given)
