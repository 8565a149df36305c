"""How a strategy is optimized: the settings that the command and an experiment's arm share."""

from typing import Literal

from pydantic import Field, field_validator

from refine.feedback import Level
from refine.models.settings import ModelSettings
from refine.values import Value

PROVIDER = "provider"
"""As the reflection model's address: its provider's own API, though the task model has a server."""

_ROLLOUTS = {"gepa": 80, "simba": 600, "bootstrap": 40}
# At 0, a reflection that was cut or rejected would be written again word for word.
_REFLECTION_TEMPERATURE = 1.0


class Method(Value):
    optimizer: Literal["gepa", "simba", "bootstrap"]
    rollouts: int | None = Field(default=None, ge=1)
    """For each fold. None takes the optimizer's default."""
    folds: int | None = Field(default=None, ge=2)
    pass_fail: bool = False
    learn_from: Level = "rules"
    """What the optimizer may see of a training task's verdict. It also sees all that the strategy does."""
    show_references: bool = False
    reflection_model: str | None = Field(default=None, min_length=1)
    reflection_api_base: str | None = None
    reflection_max_tokens: int | None = Field(default=None, ge=1)

    @field_validator("reflection_api_base")
    @classmethod
    def _an_address(cls, url: str | None) -> str | None:
        return url if url == PROVIDER else ModelSettings._plain_address(url)

    @property
    def budget(self) -> int:
        return self.rollouts or _ROLLOUTS[self.optimizer]

    def reflecting(self, model: ModelSettings) -> ModelSettings | None:
        """The reflection model. One with the task model's prefix stays on that model's server, unless told to leave."""
        if self.optimizer == "bootstrap":
            return None
        name = self.reflection_model or model.model
        shared = model.api_base if _prefix(name) == _prefix(model.model) else None
        return ModelSettings(
            model=name,
            api_base=None if self.reflection_api_base == PROVIDER else self.reflection_api_base or shared,
            temperature=_REFLECTION_TEMPERATURE,
            seed=model.seed,
            max_tokens=self.reflection_max_tokens,
        )


def _prefix(model: str) -> str:
    return model.partition("/")[0] if "/" in model else "openai"
