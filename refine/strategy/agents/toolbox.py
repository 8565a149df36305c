"""Carries out an agent's steps. A model's mistake is never an exception, but a result that says how to mend it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dspy

from refine.core.domains import Domain
from refine.core.errors import InputError, SystemFault
from refine.core.tokens import clipped
from refine.core.tools import Arguments, BadCall, Tool, ToolCall
from refine.strategy.agents.calls import FINISH, Call, read_call

_THOUGHT_TOKENS = 300
_GARBLE_TOKENS = 60


@dataclass(frozen=True)
class Step:
    thought: str
    action: str
    result: str = ""
    is_mistake: bool = False
    finished: bool = False

    @property
    def finding(self) -> str:
        """What is worth keeping of it for the answer: nothing of a mistake."""
        return "" if self.is_mistake else str(replace(self, action="") if self.finished else self)

    def __str__(self) -> str:
        parts = {"Thought": self.thought, "Action": self.action, "Result": self.result}
        return "\n".join(f"{label}: {text}" for label, text in parts.items() if text)


class Toolbox:
    """The tools of one pass of an agent. Its text lists them for the model."""

    def __init__(
        self, tools: Sequence[Tool], tokens: int, domain: Domain, record: Callable[[ToolCall | SystemFault], None]
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._tokens, self._domain, self._record = tokens, domain, record
        self._answered: list[tuple[str, Arguments]] = []

    def __str__(self) -> str:
        return "\n".join([*map(str, self._tools.values()), f"{FINISH}()\n  Stop looking, and go on to the answer."])

    def step(self, thought: str, action: str) -> Step:
        """Run the first call in `action`, and record it. Raises SystemFault if the tool itself broke."""
        call = read_call(action, [*self._tools, FINISH])
        known = call is not None and call.name in self._tools
        # In a reply without headings the thought runs on into the call, and often into results that the model made up.
        if thought.strip() in action:
            thought = thought.partition(call.text if call else "```")[0]
        thought = clipped(thought.strip().removeprefix("Thought:").removesuffix("Action:").strip(), _THOUGHT_TOKENS)
        # A model that writes the program has stopped looking, too.
        if (call and call.name == FINISH) or (not known and f"```{self._domain.fence}" in action):
            return Step(thought, f"{FINISH}()", finished=True)
        made = self._call(call)
        self._record(made)
        shown = clipped(call.text, self._tokens) if call else clipped(action.strip(), _GARBLE_TOKENS)
        # To a question, a refusal such as "there is no such metric" may be the answer.
        is_mistake = made.failed and (self._domain.has_programs or not known)
        return Step("" if action.strip().startswith(thought) and not call else thought, shown, made.result, is_mistake)

    def _call(self, call: Call | None) -> ToolCall:
        if call is None or call.name not in self._tools:
            problem = "There is no such tool." if call else "That is not a tool call."
            choices = ", ".join([*(tool.usage for tool in self._tools.values()), f"{FINISH}()"])
            advice = clipped(f'{problem} Write one call, as name(key="value"). Choose from {choices}.', self._tokens)
            return ToolCall(tool=call.name if call else None, result=advice, failed=True)
        tool, arguments, failed = self._tools[call.name], call.named, False
        try:
            arguments = tool.bind(call.values, call.named)
            if (tool.name, arguments) in self._answered:
                raise BadCall(f"You have made this call, and its result is above. Make another, or {FINISH}().")
            result = _traced(tool, arguments)
            self._answered.append((tool.name, arguments))
        except BadCall as mistake:
            result, failed = str(mistake), True
        except InputError:
            raise
        except Exception as error:
            fault = error if isinstance(error, SystemFault) else SystemFault(f"the tool {tool.name} broke: {error}")
            self._record(fault)
            raise fault from None
        shown = clipped(result.strip() or "(nothing)", self._tokens)
        return ToolCall(tool=tool.name, arguments=arguments, result=shown, failed=failed)


def _traced(tool: Tool, arguments: Arguments) -> str:
    """Through `dspy.Tool`, so that traces show the call. It is given no schema to check: that is the tool's job."""

    def run(**given: Any) -> str:
        return tool.run(given["arguments"])

    return str(dspy.Tool(run, name=tool.name, args={})(arguments=arguments))
