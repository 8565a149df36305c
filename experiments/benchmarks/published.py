"""Our stages beside those published for recorded runs, with each disagreement sorted by kind, and memory over the run.

    python -m experiments.benchmarks.published data.csv recorded/*.jsonl --stock 3

A line of a run has `task`, `output`, `published_stage` and `published_error`. `--stock N` judges N replies of each
kind again with stock Terraform, and all those whose kind the published error does not show by itself.
"""

import contextlib
import json
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from refine.core.settings import VerifierSettings
from refine.core.suites import load_suite
from refine.core.task import Task
from refine.core.verdict import Verdict
from refine.domains.fences import fences
from refine.domains.terraform.verifier import TerraformVerifier

_THEIR_FAULTS = {
    "their mirror lacked a provider": r"Failed to query available provider packages.*was not found in any",
    "their AWS credentials or calls failed": r"operation error \w+|Invalid provider configuration.*valid credential",
    "their harness timed out": r"timed[- ]out",
    "they found no code": r"^Empty code",
    "they left fence marks in the code": r'The "`" character is not valid',
}
_FIRST_FENCE = "they read only the first fence"
_UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Reply:
    run: str
    task: Task
    output: str
    stage: str | None
    error: str


def stage_of(verdict: Verdict) -> str | None:
    return "validate" if verdict.stage == "extract" else verdict.stage


def first_fence(reply: Reply) -> str:
    found = list(fences(reply.output))
    return next((fence.body for fence in [*(each for each in found if each.tag == "hcl"), *found]), "")


def kind_of(reply: Reply, ours: Verdict, verifier: TerraformVerifier) -> str:
    order = ["validate", "plan", "opa", None]
    if order.index(stage_of(ours)) > order.index(reply.stage):
        for kind, pattern in _THEIR_FAULTS.items():
            if re.search(pattern, " ".join(reply.error.split())):
                return kind
    code = first_fence(reply)
    if code.strip() != ours.code.strip() and stage_of(verifier.verify(reply.task, code)) == reply.stage:
        return _FIRST_FENCE
    return _UNEXPLAINED


def worker_memory() -> int:
    """MiB that the worker's processes hold, without the pages of their binaries."""
    sizes = [child.memory_info() for child in psutil.Process().children(recursive=True)]
    return sum(size.rss - size.shared for size in sizes) >> 20


@click.command()
@click.argument("suite_name")
@click.argument("runs", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--stock", default=0)
def main(suite_name: str, runs: tuple[Path, ...], stock: int) -> None:
    suite = load_suite(suite_name)
    tasks = {task.id: task for task in suite.tasks}
    settings = VerifierSettings(jobs=1, cache=False, policy_rule="iac-eval")
    kinds: dict[str, list[tuple[Reply, Verdict]]] = defaultdict(list)
    outcomes: Counter[str] = Counter()
    causes: Counter[str | None] = Counter()
    with contextlib.closing(TerraformVerifier(suite, settings)) as warm:
        for run in runs:
            tally: Counter[str] = Counter()
            for line in map(json.loads, run.read_text().splitlines()):
                error = line["published_error"] or ""
                reply = Reply(run.stem, tasks[line["task"]], line["output"], line["published_stage"], error)
                ours = warm.verify(reply.task, reply.output)
                outcomes[ours.outcome] += 1
                causes[ours.cause] += ours.outcome == "fail"
                tally.update(equal=stage_of(ours) == reply.stage, published=not reply.stage, ours=not ours.stage)
                if stage_of(ours) != reply.stage:
                    kinds[kind_of(reply, ours, warm)].append((reply, ours))
            print(run.stem, dict(tally), f"worker memory {worker_memory()} MiB", flush=True)
    print(dict(outcomes), f"cause OTHER: {causes['OTHER']}", {kind: len(found) for kind, found in kinds.items()})
    differs = False
    with contextlib.closing(TerraformVerifier(suite, settings.model_copy(update={"engine": "stock"}))) as plain:
        for kind, found in kinds.items() if stock else ():
            for reply, ours in found if kind in (_FIRST_FENCE, _UNEXPLAINED) else found[:stock]:
                agrees = plain.verify(reply.task, reply.output).stage == ours.stage
                if kind == _FIRST_FENCE:
                    agrees &= stage_of(plain.verify(reply.task, first_fence(reply))) == reply.stage
                differs |= not agrees
                said = "stock agrees" if agrees else "STOCK DIFFERS"
                print(kind, reply.run, reply.task.id, f"{reply.stage} -> {ours.stage}", said, sep=" | ", flush=True)
                if kind == _UNEXPLAINED:
                    print(*ours.diagnostics[:1], flush=True)
    sys.exit(differs)


if __name__ == "__main__":
    main()
