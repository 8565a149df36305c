"""The steps of an attempt as plain values, so that making an attempt needs no MLflow."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["CHAIN", "CHAT_MODEL", "TOOL", "EVALUATOR"]


@dataclass(frozen=True)
class Span:
    id: str
    parent: str | None
    name: str
    kind: Kind
    start_ns: int
    inputs: Any
    end_ns: int = 0
    outputs: Any = None
    error: str | None = None
