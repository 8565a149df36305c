"""What `refine optimize` is asked to do."""

from pydantic import Field

from refine.api.experiment import Respondent, TaskIds
from refine.core.feedback import FeedbackLevel
from refine.core.settings import VerifierSettings
from refine.core.task import PromptLevel
from refine.core.values import NameOrPath, Sources
from refine.models.budget import Limits
from refine.models.settings import ModelEntry
from refine.optimizers.method import Method


class Optimization(Method, ModelEntry, Limits):
    suite: NameOrPath = "starter"
    tasks: TaskIds = ()
    limit: int | None = Field(default=None, ge=1)
    strategy: NameOrPath = "direct"
    level: PromptLevel | None = None
    corpus: Sources = ()
    feedback: FeedbackLevel = "build"
    answers: Respondent = "model"
    memory: bool = False
    verifier: VerifierSettings = Field(default={}, validate_default=True)
