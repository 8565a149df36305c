"""The MLflow run of one optimization: its curve, its candidates and its held-out result.

The saved program goes into MLflow's prompt registry, with a prompt for each predictor and a version for each change.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.prompt.constants import PROMPT_EXPERIMENT_IDS_TAG_KEY
from mlflow.tracing.constant import TraceTagKey
from mlflow.utils.validation import MAX_MODEL_REGISTRY_TAG_VALUE_LENGTH, MAX_PARAM_VAL_LENGTH

from refine.analysis.optimization import Result
from refine.core import domains
from refine.core.console import notice
from refine.core.durable import whole_lines
from refine.core.errors import InputError
from refine.core.redaction import redacted
from refine.core.spec import Spec
from refine.records.optimization import SHIPPED, Fits
from refine.strategy import loading
from refine.strategy.export import Messages, chat_messages
from refine.strategy.saved import Saved, read
from refine.tracking.clients import Clients
from refine.tracking.metrics import mlflow_key, summary_metrics

_COLUMNS = ("fit", "candidate", "parent", "rollouts", "validation_score", "predictor", "prompt")


@dataclass(frozen=True)
class StoredOptimization:
    name: str
    folder: Path
    settings: Mapping[str, object]
    fits: Fits
    program_file: Path | None
    result: Result | None
    dates: tuple[int, int] | None = None
    """The start and end of an optimization that is already over, in milliseconds."""


def log_optimization(clients: Clients, stored: StoredOptimization) -> None:
    """Logs the optimization as one MLflow run, which replaces an earlier one whose content differs."""
    folder, settings, program_file, result = stored.folder, stored.settings, stored.program_file, stored.result
    experiment, client, identity = clients.experiment, clients.runs, _identity(folder, settings)
    began, ended = stored.dates or (None, None)
    tags = {"refine.optimization": identity, "refine.folder": str(folder.absolute())}
    saved = read(program_file) if program_file else None
    candidates = [(fit, candidate) for fit, tried in stored.fits.items() for candidate in tried]
    values = [value.digest() for value in (*(candidate for _, candidate in candidates), saved, result) if value]
    content = hashlib.sha256(json.dumps(values).encode()).hexdigest()
    for earlier in client.search_runs([experiment], f"tags.`refine.optimization` = '{identity}'"):
        if earlier.data.tags.get("refine.content") == content:
            clients.retag(earlier.info.run_id, earlier.data.tags, tags)
            return
        client.delete_run(earlier.info.run_id)  # A metric's history can only be added to.
    tags |= {"warning": "saw the answer key"} if saved and saved.saw_answer_key else {}
    tags |= {"conclusion": result.conclusion} if result else {}
    run = client.create_run(experiment, began, tags, run_name=stored.name).info.run_id
    try:
        client.log_batch(run, list(_metrics(stored.fits, result)), list(_parameters(settings)))
        rows = [
            [fit, c.index, c.parent, c.rollouts, c.score, *prompt]
            for fit, c in candidates
            for prompt in c.prompts.items()
        ]
        clients.log_table(run, "candidates.json", _COLUMNS, rows)
        if result:
            client.log_dict(run, result.model_dump(mode="json"), "result.json")
        if program_file and saved:
            client.log_artifact(run, str(program_file))
            _register_prompts(client, experiment, run, stored.name, program_file, saved)
        client.set_tag(run, "refine.content", content)  # Last, so that a run that was cut short is made again.
    except BaseException:
        client.set_terminated(run, "FAILED")
        raise
    client.set_terminated(run, end_time=ended)


def _identity(folder: Path, settings: Mapping[str, object]) -> str:
    """Returns a hash of what a resume keeps, since a folder may move, and its path may come to hold another."""
    _, first_rollout = next(whole_lines(folder / "journal.jsonl"), (0, b""))
    kept = {key: value for key, value in settings.items() if not key.startswith("reflection_")}
    return hashlib.sha256(first_rollout + json.dumps(kept, sort_keys=True, default=str).encode()).hexdigest()[:32]


def _metrics(fits: Fits, result: Result | None) -> Iterator[Metric]:
    """Yields the optimization's metrics. The step of a validation score is the number of rollouts spent."""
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
            values = summary_metrics(arm, (result.seed, result.optimized))
            yield from (Metric(f"test/{side}/{key}", value, now, 0) for key, value in values.items())


def _parameters(settings: Mapping[str, object], prefix: str = "") -> Iterator[Param]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _parameters(value, f"{prefix}{mlflow_key(key)}.")
        elif value not in (None, [], ()):
            yield Param(f"{prefix}{mlflow_key(key)}", redacted(str(value))[:MAX_PARAM_VAL_LENGTH])


def _register_prompts(
    client: MlflowClient, experiment: str, run: str, name: str, program_file: Path, saved: Saved
) -> None:
    """Registers the prompts. MLflow's `register_prompt` and its linking would open a second, global store."""
    links = []
    tags = {"refine.program": saved.digest(), **saved.model_dump(include={"strategy", "optimizer", "model", "suite"})}
    tags |= {"warning": "saw the answer key"} if saved.saw_answer_key else {}
    for predictor, template in _templates(saved, program_file).items():
        if len(json.dumps(template)) > MAX_MODEL_REGISTRY_TAG_VALUE_LENGTH:
            notice(f"The prompt of {predictor} is too long for MLflow's registry. It is among the run's artifacts.")
            continue
        prompt = re.sub(r"[^\w.-]+", "-", f"{name[:150]}.{predictor}", flags=re.ASCII).strip("-.")
        found = client.get_prompt(prompt) or client.create_prompt(prompt)
        experiments = {*found.tags.get(PROMPT_EXPERIMENT_IDS_TAG_KEY, "").split(","), experiment} - {""}
        client.set_prompt_tag(prompt, PROMPT_EXPERIMENT_IDS_TAG_KEY, f",{','.join(sorted(experiments))},")
        same = [
            old for old in client.search_prompt_versions(prompt) if old.tags.get("refine.program") == saved.digest()
        ]
        version = same[0] if same else client.create_prompt_version(prompt, template, tags=dict(tags))
        links.append({"name": prompt, "version": str(version.version)})
    client.set_tag(run, TraceTagKey.LINKED_PROMPTS, json.dumps(links))


def _templates(saved: Saved, program_file: Path) -> dict[str, Messages] | dict[str, str]:
    domain = domains.domain(saved.domain)
    try:
        program = loading.build(Spec(str(program_file)), domain.wording)
    except InputError:  # Its strategy is the user's own code, and only that knows the inputs.
        return {name: str(prompt) for name, prompt in saved.predictors.items()}
    return chat_messages(program, domain, target=saved.target)[0]
