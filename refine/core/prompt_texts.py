"""The words that strategies and feedback share. They speak of writing a program, unless a Domain gives its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import dspy


@dataclass(frozen=True)
class Wording:
    write: str = (
        "Write a complete program that does what the request asks.\n"
        "It must work as it stands, with no placeholders and no input: give every variable a default."
    )
    from_documentation: str = (
        "Take names and arguments from the documentation, and values from the request. Leave out what it does not need."
    )
    act: str = (
        "You gather what is needed to write a program that does what the request asks. Do not write the program yet.\n"
        "Find the types that it needs, and look up each one's arguments instead of trusting your memory.\n"
        "Make one tool call, and stop: its result will be added to the steps. Call finish() when you know enough."
    )
    reasoning: str = (
        "Think step by step: which parts the request needs, what each part requires, and how they refer to one another."
    )
    again: str = "Write the whole program again, corrected."
    passed: str = "The program passed its checks."
    valid: str = "is valid"
    """What a program that reached the answer key is, or does."""
    key: str = "policy"
    rule: str = "rule"
    rejected: str | None = None
    """What is said of an answer that the key fails, in place of words about its policy or test."""

    def apply(self, predictors: Iterable["dspy.Predict"]) -> None:
        """Replace the shared words wherever a predictor has them. A strategy's own words stay."""
        for predictor in predictors:
            signature = predictor.signature
            if (instructions := self._reworded(signature.instructions)) != signature.instructions:
                signature = signature.with_instructions(instructions)
            for name, field in signature.output_fields.items():
                if field.json_schema_extra.get("desc") == SHARED.reasoning != self.reasoning:
                    signature = signature.with_updated_fields(name, desc=self.reasoning)
            predictor.signature = signature

    def _reworded(self, text: str) -> str:
        for name in ("write", "from_documentation", "act"):
            text = text.replace(getattr(SHARED, name), getattr(self, name))
        return text


SHARED = Wording()
