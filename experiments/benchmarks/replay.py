"""Take a suite through `direct` and `repair` against a server that replays recorded replies, and check that the
printed table, the records and MLflow agree on every count.

    python -m experiments.benchmarks.replay data.csv first-round.jsonl second-round.jsonl --out runs/replay

Each file of replies is one round: the first answers a request, the next answers its repair, and so on.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from refine.core.outputs import read_outputs
from refine.core.suites import load_suite, select
from refine.core.task import Suite
from tests.scripted import Request, Script, ScriptedModel

COUNTS = ("failed_extract", "failed_validate", "failed_plan", "failed_opa", "passed", "undecided", "errors")
Counts = dict[str, list[int]]


def replaying(suite: Suite, files: list[Path]) -> Script:
    """Tasks that share a prompt get the first one's replies: a server cannot tell them apart."""
    rounds = [{output.task: output.reply for output in read_outputs(file, suite)} for file in files]
    tasks = {task.prompt: task.id for task in reversed(suite.tasks)}

    def script(request: Request) -> str:
        prompt, _, notes = request.question.partition("\n\n## Notes\n")
        replies = [each.get(tasks[prompt], "") for each in rounds]
        if not notes:
            return replies[0]
        # The notes quote the last answer, which tells how far this attempt has come.
        quoted = "".join(re.findall(r"```hcl\n(.*?)\n```", notes, re.DOTALL)[:1])
        given = max((index for index, reply in enumerate(replies) if quoted and quoted in reply), default=0)
        return replies[min(given + 1, len(replies) - 1)]

    return script


def counts_in_table(table: str) -> Counts:
    rows = re.findall(rf"^(\S.*?)((?: +\d+){{{len(COUNTS)}}}) *$", table, re.MULTILINE)
    return {arm: [int(count) for count in counts.split()] for arm, counts in rows}


def counts_in_records(folder: Path) -> Counts:
    """Read without refine's own code, so that it checks that code."""
    with (folder / "records.jsonl").open(encoding="utf-8") as lines:
        standing = {(r["arm"], r["task"], r["sample"]): (r["outcome"], r["stage"]) for r in map(json.loads, lines)}
    names = {"pass": "passed", "undecided": "undecided", "error": "errors"}
    counts = Counter((key[0], names.get(outcome, f"failed_{stage}")) for key, (outcome, stage) in standing.items())
    return {arm: [counts[arm, name] for name in COUNTS] for arm, _ in counts}


def counts_in_mlflow(folder: Path, uri: str) -> tuple[Counts, dict[str, int]]:
    """Each arm's metrics, and the number of its traces."""
    from mlflow import MlflowClient

    client, run_id = MlflowClient(uri), json.loads((folder / "run.json").read_text())["id"]
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    counts, traces = {}, {}
    for run in client.search_runs(experiments, f"tags.`refine.run` = '{run_id}'"):
        if arm := run.data.tags.get("refine.arm"):
            counts[arm] = [int(run.data.metrics[name]) for name in COUNTS]
            page = None
            traces[arm] = 0
            while page is None or page.token:
                page = client.search_traces(
                    locations=experiments, run_id=run.info.run_id, include_spans=False, page_token=page and page.token
                )
                traces[arm] += len(page)
    return counts, traces


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite")
    parser.add_argument("replies", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the run")
    parser.add_argument("--limit", type=int)
    arguments, for_refine = parser.parse_known_args()
    suite = load_suite(arguments.suite)
    tasks = len(select(suite, limit=arguments.limit).tasks)
    started = time.monotonic()
    with ScriptedModel(replaying(suite, arguments.replies)) as model:
        command = [sys.executable, "-m", "refine", "run", "--suite", arguments.suite, "--limit", str(tasks)]
        command += ["--strategy", "direct", "--strategy", "repair", "--out", str(arguments.out)]
        run = subprocess.run([*command, *model.options, *for_refine], stdout=subprocess.PIPE, text=True)
    print(run.stdout)
    if run.returncode:
        return run.returncode
    print(f"{tasks} tasks and {len(model.requests)} model calls took {time.monotonic() - started:.0f} s")
    in_mlflow, traces = counts_in_mlflow(arguments.out, os.getenv("MLFLOW_TRACKING_URI", "sqlite:///mlruns/mlflow.db"))
    views = {"table": counts_in_table(run.stdout), "records": counts_in_records(arguments.out), "MLflow": in_mlflow}
    for name, counts in views.items():
        print(f"{name:8} {dict(sorted(counts.items()))}")
    print(f"traces   {traces}")
    totals = {arm: sum(counts) for arm, counts in views["records"].items()}
    agree = views["table"] == views["records"] == in_mlflow and totals == traces == {"direct": tasks, "repair": tasks}
    print("They agree." if agree else "THEY DISAGREE.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
