"""An experiment: what `refine run` is asked to do."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from refine import strategies
from refine.console import notice
from refine.errors import InputError
from refine.feedback import Level
from refine.models.pace import Pace
from refine.models.purse import Limits
from refine.models.settings import ModelSettings
from refine.optimizing.method import Method
from refine.task import PromptLevel
from refine.values import Value
from refine.verifiers.settings import VerifierSettings

# A small model can repeat itself until its context is full, which takes minutes on a CPU.
_LOCAL_MAX_TOKENS = 1024
_HEADER_BY_VARIABLE = re.compile(r"[\w-]+=(?:(?:Bearer|Basic|Token) )?\$(?:[A-Z_][A-Z0-9_]*|\{\w+\})")

NameOrPath = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]
Sources = Annotated[
    tuple[NameOrPath, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
]
TaskIds = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def _with_no_header_value(answers: str) -> str:
    """An arm stores this text, so a header in it may only name a variable. No message quotes it."""
    if "header" in answers.lower():
        try:
            settings = strategies.parse(answers).settings
        except InputError:
            raise ValueError("write it as model(model=M, headers='NAME=$VARIABLE')") from None
        if not all(_HEADER_BY_VARIABLE.fullmatch(value) for key, value in settings if "header" in key.lower()):
            raise ValueError("is stored with the run, so give the header's value in a variable: 'NAME=$VARIABLE'")
    return answers


Respondent = Annotated[str, AfterValidator(_with_no_header_value)]


class StrategyEntry(Value):
    """A strategy, and what its arms do differently from the experiment's others."""

    strategy: NameOrPath
    feedback: Level | None = None
    answers: Respondent | None = None
    memory: bool | None = None
    optimize: Method | None = None

    @field_validator("optimize")
    @classmethod
    def _has_folds(cls, method: Method | None) -> Method | None:
        if method and method.folds is None:
            raise ValueError("give folds, so that every task has a held-out verdict like the other arms'")
        return method


class ModelEntry(Pace, ModelSettings):
    """One model with its settings."""

    concurrency: int | None = Field(default=None, ge=1, le=1024)

    @property
    def calls_at_once(self) -> int:
        return self.concurrency or (2 if self.is_embedded else 8)

    @property
    def settings(self) -> ModelSettings:
        settings = self.model_dump(include=set(ModelSettings.model_fields))
        if self.is_embedded:
            settings["max_tokens"] = self.max_tokens or _LOCAL_MAX_TOKENS
        return ModelSettings(**settings)


class Scoring(Limits):
    """What `refine score` measures beside the verdict, and what a judge may spend on it."""

    metrics: Sources = ()
    level: PromptLevel | None = None


class Experiment(Limits):
    """Its arms are every strategy with every model, at every level."""

    name: str | None = None
    suite: NameOrPath = "starter"
    tasks: TaskIds = ()
    limit: int | None = Field(default=None, ge=1)
    audit: Path | None = None
    strategies: tuple[StrategyEntry, ...] = Field(default=(StrategyEntry(strategy="direct"),), min_length=1)
    models: tuple[ModelEntry, ...] = Field(min_length=1)
    levels: tuple[PromptLevel, ...] = ()
    corpus: Sources = ()
    feedback: Level = "build"
    answers: Respondent = "model"
    memory: bool = False
    metrics: Sources = ()
    samples: int = Field(default=1, ge=1)
    verifier: VerifierSettings = Field(default={}, validate_default=True)

    def without_twins(self) -> "Experiment":
        """A strategy that is listed both bare and with the default level spelt out is one arm, which runs once."""
        kept = []
        for entry in self.strategies:
            if entry.feedback == self.feedback and entry.model_copy(update={"feedback": None}) in self.strategies:
                notice(f"{entry.strategy} is listed twice at the feedback level {self.feedback}, and runs once.")
            else:
                kept.append(entry)
        return self.model_copy(update={"strategies": tuple(kept)})
