"""What `refine optimize` is asked to do."""

from pydantic import Field

from refine.feedback import Level
from refine.models.purse import Limits
from refine.optimizing.method import Method
from refine.runner.experiment import ModelEntry, NameOrPath, Respondent, Sources, TaskIds
from refine.task import PromptLevel
from refine.verifiers.settings import VerifierSettings


class Optimization(Method, ModelEntry, Limits):
    suite: NameOrPath = "starter"
    tasks: TaskIds = ()
    limit: int | None = Field(default=None, ge=1)
    strategy: NameOrPath = "direct"
    level: PromptLevel | None = None
    corpus: Sources = ()
    feedback: Level = "build"
    answers: Respondent = "model"
    memory: bool = False
    verifier: VerifierSettings = Field(default={}, validate_default=True)
