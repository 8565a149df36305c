"""The data of the task grid. Details are compressed in blocks, which the page inflates when one is opened."""

import base64
import zlib
from functools import lru_cache

from refine.analysis.study import Study, StudyArm
from refine.core.domains import Domain
from refine.core.specification import Specification
from refine.records.record import Record

_BLOCK = 50
_OF_GRAPHS = {"structure", "attributes"}


class _Shown(Record):
    graphs: tuple[Specification, Specification | None] | None = None
    """Of the answer, and of the reference."""


def attempts(study: Study) -> dict[str, object]:
    tasks = {name: n for n, name in enumerate(study.tasks)}
    arms = {arm.name: n for n, arm in enumerate(study.arms)}
    rows, blocks, block = [], [], []
    for arm, record in study.records():
        end = record.stage if record.outcome == "fail" and record.stage else record.outcome
        rows.append((tasks[arm.labels[record.task]], arms[arm.name], record.sample, end, record.cause))
        block.append(_shown(arm, record).model_dump_json(exclude_none=True, exclude={"drafts"}))
        if len(block) == _BLOCK:
            blocks.append(_packed(block))
            block = []
    prompts = [(name, task.prompt, task.levels) for name, task in study.tasks.items()]
    return {"tasks": prompts, "attempts": rows, "blocks": [*blocks, _packed(block)], "block": _BLOCK}


def _shown(arm: StudyArm, record: Record) -> Record:
    """A reference is answer key, so it is in the page only where it explains something."""
    domain, task = arm.run.domain, arm.run.tasks.get(record.task)
    if not (record.dialogue or _OF_GRAPHS & record.metrics.keys()) or not domain.outline:
        return record
    reference = _outline(domain, task.reference) if task and task.reference else None
    return _Shown.model_construct(**dict(record), graphs=(_outline(domain, record.code), reference))


@lru_cache(1024)
def _outline(domain: Domain, code: str) -> Specification:
    assert domain.outline
    return domain.outline(code)


def _packed(records: list[str]) -> str:
    return base64.b64encode(zlib.compress(f"[{','.join(records)}]".encode())).decode()
