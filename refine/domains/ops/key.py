"""A question's answer key, as `Task.details` holds it."""

from typing import Literal

from pydantic import JsonValue

from refine.core.values import Value

Kind = Literal["number", "text", "time", "set", "csv", "plot"]


class Selection(Value):
    """Samples of a metric, both ends included."""

    metric: str
    start: int
    end: int
    series: tuple[dict[str, str], ...]
    """The labels of each."""


class Need(Value):
    """A call that the answer rests on. What is left out here is free."""

    tool: str
    namespaces: tuple[str, ...] = ()
    selection: Selection | None = None
    as_file: bool = False
    app: str | None = None
    """Whose runbook must be found."""
    target: float | None = None
    cores: int | None = None


class Key(Value):
    seed: int
    kind: Kind
    value: JsonValue
    """None if the cluster holds no answer. A number is not rounded, a time is ISO, and a file is its name."""
    unit: str = ""
    tolerance: float = 0
    is_computed: bool = False
    """Whether it is worked out from the tools' results, rather than found in one."""
    needs: tuple[Need, ...] = ()
    """In the order of the reference chain."""
    candidates: tuple[JsonValue, ...] = ()
    """What a hedge would list."""
