"""The MLflow run of one optimization: its curve, its candidates and its held-out result."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from mlflow.entities import Metric, Param
from mlflow.utils.validation import MAX_PARAM_VAL_LENGTH

from refine.analysis.optimization import Result
from refine.core.durable import whole_lines
from refine.core.redaction import redacted
from refine.records.optimization import SHIPPED, Fits
from refine.strategy.saved import read
from refine.tracking.clients import Clients
from refine.tracking.metrics import legal, totals
from refine.tracking.registry import register

_COLUMNS = ("fit", "candidate", "parent", "rollouts", "validation_score", "predictor", "prompt")


def log_optimization(
    clients: Clients,
    name: str,
    folder: Path,
    settings: Mapping[str, object],
    fits: Fits,
    program_file: Path | None,
    result: Result | None,
    dates: tuple[int, int] | None = None,
) -> None:
    """`dates` are the start and end of one that is already over, in milliseconds."""
    experiment, client, identity = clients.experiment, clients.runs, _identity(folder, settings)
    began, ended = dates or (None, None)
    tags = {"refine.optimization": identity, "refine.folder": str(folder.absolute())}
    saved = read(program_file) if program_file else None
    candidates = [(fit, candidate) for fit, tried in fits.items() for candidate in tried]
    values = [value.digest() for value in (*(candidate for _, candidate in candidates), saved, result) if value]
    content = hashlib.sha256(json.dumps(values).encode()).hexdigest()
    for earlier in client.search_runs([experiment], f"tags.`refine.optimization` = '{identity}'"):
        if earlier.data.tags.get("refine.content") == content:
            clients.retag(earlier.info.run_id, earlier.data.tags, tags)
            return
        client.delete_run(earlier.info.run_id)  # A metric's history can only be added to.
    tags |= {"warning": "saw the answer key"} if saved and saved.saw_answer_key else {}
    tags |= {"conclusion": result.conclusion} if result else {}
    run = client.create_run(experiment, began, tags, run_name=name).info.run_id
    try:
        client.log_batch(run, list(_metrics(fits, result)), list(_parameters(settings)))
        rows = [
            [fit, c.index, c.parent, c.rollouts, c.score, *prompt]
            for fit, c in candidates
            for prompt in c.prompts.items()
        ]
        clients.log_table(run, "candidates.json", _COLUMNS, rows)
        if result:
            client.log_dict(run, result.model_dump(mode="json"), "result.json")
        if program_file:
            client.log_artifact(run, str(program_file))
            register(client, experiment, run, name, program_file)
        client.set_tag(run, "refine.content", content)  # Last, so that a run that was cut short is made again.
    except BaseException:
        client.set_terminated(run, "FAILED")
        raise
    client.set_terminated(run, end_time=ended)


def _identity(folder: Path, settings: Mapping[str, object]) -> str:
    """From what a resume keeps, since a folder may move, and its path may come to hold another optimization."""
    _, first_rollout = next(whole_lines(folder / "journal.jsonl"), (0, b""))
    kept = {key: value for key, value in settings.items() if not key.startswith("reflection_")}
    return hashlib.sha256(first_rollout + json.dumps(kept, sort_keys=True, default=str).encode()).hexdigest()[:32]


def _metrics(fits: Fits, result: Result | None) -> Iterator[Metric]:
    """The step of a validation score is the number of rollouts spent."""
    now = int(time.time() * 1000)
    for fit, candidates in fits.items():
        prefix, best = "" if fit == SHIPPED else f"{fit}/", 0.0
        for candidate in sorted(candidates, key=lambda each: (each.rollouts, each.index)):
            if candidate.score is not None:
                best = max(best, candidate.score)
                yield Metric(f"{prefix}validation_score", candidate.score, now, candidate.rollouts)
                yield Metric(f"{prefix}best_validation_score", best, now, candidate.rollouts)
    if result:
        yield Metric("test/p", result.pair.p, now, 0)
        for side, arm in (("seed", result.seed), ("optimized", result.optimized)):
            values = totals(arm, (result.seed, result.optimized))
            yield from (Metric(f"test/{side}/{key}", value, now, 0) for key, value in values.items())


def _parameters(settings: Mapping[str, object], prefix: str = "") -> Iterator[Param]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _parameters(value, f"{prefix}{legal(key)}.")
        elif value not in (None, [], ()):
            yield Param(f"{prefix}{legal(key)}", redacted(str(value))[:MAX_PARAM_VAL_LENGTH])
