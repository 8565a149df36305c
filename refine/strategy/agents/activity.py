"""What a strategy does in one attempt beside answering: the tools that it calls, and what it has to report."""

from collections.abc import Callable, Sequence

from refine.core.corpus import Corpus
from refine.core.domains import Domain
from refine.core.errors import InputError, SystemFault, unknown
from refine.core.tools import Tool, ToolCall
from refine.strategy.agents.toolbox import Toolbox
from refine.strategy.mcp.address import McpServer
from refine.strategy.mcp.servers import Servers

# Offered only by name: an agent that can verify is another method, and no longer comparable with `react`.
_WITHHELD = "verify"


class Activity:
    def __init__(self, corpus: Callable[[], Corpus], servers: Servers, domain: Domain) -> None:
        self._corpus, self._servers, self._domain = corpus, servers, domain
        self.tool_calls: list[ToolCall] = []
        self.notices: list[str] = []
        self.on_call: Callable[[ToolCall], None] = lambda call: None
        self.fault: SystemFault | None = None
        """Kept here because a strategy may swallow the exception, and a broken tool is not the model's failure."""

    def toolbox(self, tokens: int, server: McpServer | None, names: Sequence[str]) -> Toolbox:
        try:
            tools = self._servers.tools(server) if server else [Tool.of(each) for each in self._corpus().tools]
        except SystemFault as fault:
            self.fault = fault
            raise
        offered = [tool for tool in tools if (tool.name in names if names else tool.name != _WITHHELD)]
        if not offered and not names:
            raise InputError("the MCP server has no tools to offer")
        for name in sorted(set(names) - {tool.name for tool in offered}):
            raise unknown("tool", name, (tool.name for tool in tools))
        return Toolbox(offered, tokens, self._domain, self._record)

    def _record(self, event: ToolCall | SystemFault) -> None:
        if isinstance(event, SystemFault):
            self.fault = event
        else:
            self.tool_calls.append(event)
            self.on_call(event)
