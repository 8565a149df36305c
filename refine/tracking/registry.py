"""A saved program in MLflow's prompt registry: a prompt for each predictor, and a version for each change."""

import json
import re
from pathlib import Path

from mlflow import MlflowClient
from mlflow.prompt.constants import PROMPT_EXPERIMENT_IDS_TAG_KEY
from mlflow.tracing.constant import TraceTagKey
from mlflow.utils.validation import MAX_MODEL_REGISTRY_TAG_VALUE_LENGTH

from refine.core import domains
from refine.core.console import notice
from refine.core.errors import InputError
from refine.core.spec import Spec
from refine.strategy import loading
from refine.strategy.export import Messages, chat_messages
from refine.strategy.saved import Saved, read


def register(client: MlflowClient, experiment: str, run: str, name: str, program_file: Path) -> None:
    """MLflow's `register_prompt` and `link_prompt_version_to_run` would open its global store, a second database."""
    saved, links = read(program_file), []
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
