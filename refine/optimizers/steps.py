"""What each predictor was given and wrote in one rollout, as plain data that a journal can hold."""

from typing import Any

import dspy
from dspy.adapters.utils import serialize_for_json
from dspy.utils.callback import BaseCallback
from pydantic import JsonValue

from refine.core.values import Value
from refine.records.prompts import predictors
from refine.records.record import Record


class Step(Value):
    inputs: dict[str, JsonValue]
    outputs: dict[str, JsonValue]


class Steps(BaseCallback):
    """Unlike DSPy's trace, it also sees the call that raised."""

    def __init__(self, program: dspy.Module) -> None:
        self._names = {id(predictor): name for name, predictor in predictors(program).items()}
        self._open: dict[str, tuple[str, dict[str, JsonValue]]] = {}
        self._made: list[tuple[str, Step]] = []
        self._failed: dict[str, Step] = {}

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if name := self._names.get(id(instance)):
            given = inputs.get("kwargs", inputs)
            fields = [field for field in instance.signature.input_fields if field in given]
            self._open[call_id] = name, {field: serialize_for_json(given[field]) for field in fields}

    def on_module_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if call_id in self._open:
            name, inputs = self._open.pop(call_id)
            if exception is None:
                written = {field: serialize_for_json(value) for field, value in outputs.items()}
                self._made.append((name, Step(inputs=inputs, outputs=written)))
            else:
                self._failed[name] = Step(inputs=inputs, outputs={"reply": getattr(exception, "lm_response", "")})

    def chosen(self, record: Record) -> dict[str, Step]:
        """One call of each predictor: the one that wrote the scored answer, else its last.

        Given several, GEPA reflects on one at random, which the feedback need not be about.
        """
        if record.scored_round is None:
            return dict(self._made) | self._failed
        answer = record.rounds[record.scored_round].reply
        return dict(self._made) | {name: step for name, step in self._made if answer in step.outputs.values()}
