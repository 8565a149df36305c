"""Ambig-IaC (Yang et al., arXiv 2604.02382): a folder for each task, with an original and an ambiguous prompt."""

from pathlib import Path

from refine.core import limits
from refine.core.errors import unknown
from refine.core.files import composed, read_code
from refine.core.task import Policy, Suite, Task
from refine.domains.collect import collect, task_folders

_PROMPTS = {"original": "prompt_original.txt", "ambiguous": "prompt.txt"}


def read(path: Path) -> Suite | None:
    """Reads the benchmark's folder. `PATH` gives the original prompts, and `PATH:ambiguous` the ambiguous ones."""
    choice = "original"
    if ":" in path.name and not path.exists():
        folder, _, choice = str(path).rpartition(":")
        path = Path(folder)
    if not path.is_dir() or not any(path.glob(f"*/{_PROMPTS['original']}")):
        return None
    if choice not in _PROMPTS:
        raise unknown("Ambig-IaC prompt", choice, _PROMPTS)
    tasks = collect(path, ((folder, _task(folder, _PROMPTS[choice])) for folder in task_folders(path)))
    return Suite(name="ambig-iac" if choice == "original" else f"ambig-iac:{choice}", tasks=tasks)


def _task(folder: Path, prompt: str) -> Task:
    checks = read_code(folder / "checks.rego", limits.POLICY_BYTES)
    return Task(
        id=composed(folder.name),
        prompt=read_code(folder / prompt, limits.PROMPT_BYTES).strip(),
        policy=Policy(modules={"checks.rego": checks}, convention="all-true"),
        reference=read_code(folder / "main.tf", limits.REPLY_BYTES),
    )
