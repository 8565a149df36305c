"""One connection to an MCP server, for threads to share. The SDK is asynchronous, so it gets a thread of its own."""

import functools
import json
import logging
import os
import tempfile
from concurrent.futures import Future
from contextlib import ExitStack, suppress

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import BearerAuth
from mcp.server.mcpserver import MCPServer

from refine.core.errors import SystemFault
from refine.core.redaction import one_line
from refine.core.tools import Arguments, BadCall, Tool
from refine.strategy.mcp.address import TOKEN_VARIABLE, McpServer

_SECONDS = 300
_PAGES = 100

# The SDK logs a traceback, which may quote a secret, for what it also raises.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("mcp").propagate = False


class Connection:
    """Starts connecting at once. A server that breaks is not started again: every later use raises SystemFault."""

    def __init__(self, server: McpServer, own: MCPServer | None = None) -> None:
        self._server = server
        self._listed: Future[list[types.Tool]] = Future()
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile("a+", errors="replace"))
            # Without `legacy`, the SDK would call a server in this process directly, and not through its messages.
            self._client = Client(own, mode="legacy") if own else self._remote()
            self._portal = stack.enter_context(start_blocking_portal())
            self._portal.start_task_soon(self._hold)
            self._stack = stack.pop_all()

    def tools(self) -> list[Tool]:
        if error := self._listed.exception():
            raise self._fault(error)
        return [
            Tool(
                tool.name,
                self._server.scrubbed(tool.description or ""),
                json.loads(json.dumps(tool.input_schema), object_hook=self._scrubbed),
                functools.partial(self._call, tool.name),
            )
            for tool in self._listed.result()
        ]

    def close(self) -> None:
        """Returns once the server's process has ended."""
        with self._stack, suppress(RuntimeError):
            self._portal.call(self._portal.stop, True)

    def _scrubbed(self, schema: dict[str, object]) -> dict[str, object]:
        return {key: self._server.scrubbed(each) if isinstance(each, str) else each for key, each in schema.items()}

    def _remote(self) -> Client:
        if self._server.is_url:
            token = os.environ.get(TOKEN_VARIABLE, "").strip()
            return Client(self._server.url(), auth=BearerAuth(token) if token else None, read_timeout_seconds=_SECONDS)
        environment, (program, *arguments) = self._server.command()
        launch = StdioServerParameters(command=program, args=arguments, env=environment)
        return Client(stdio_client(launch, self._log), read_timeout_seconds=_SECONDS)

    async def _hold(self) -> None:
        failure: Exception = ConnectionError("the run has stopped")
        try:
            async with self._client:
                self._listed.set_result(await self._list())
                await anyio.sleep_forever()
        except Exception as error:
            failure = error
        finally:
            if not self._listed.done():
                self._listed.set_exception(failure)

    async def _list(self) -> list[types.Tool]:
        tools, cursor = [], None
        for _ in range(_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                return tools
        raise ValueError("its list of tools has no end")

    def _call(self, name: str, arguments: Arguments) -> str:
        try:
            result = self._portal.call(self._client.call_tool, name, arguments)
        except Exception as error:
            if isinstance(error, MCPError) and error.code == types.INVALID_PARAMS:
                raise BadCall(self._server.scrubbed(str(error))) from None
            raise self._fault(error) from None
        text = self._server.scrubbed("\n".join(map(_text, result.content)) or _structured(result))
        if result.is_error:
            raise BadCall(text)
        return text

    def _fault(self, error: BaseException) -> SystemFault:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        message = f"the MCP server {self._server.address or 'refine mcp'!r} broke: {str(error) or type(error).__name__}"
        if not self._log.closed:
            size = os.fstat(self._log.fileno()).st_size
            lines = (
                os.pread(self._log.fileno(), 8192, max(0, size - 8192)).decode(errors="replace").strip().splitlines()
            )
            message += "".join(f"; it last said: {line}" for line in lines[-1:])
        return SystemFault(one_line(self._server.scrubbed(message)))


def _text(block: types.ContentBlock) -> str:
    part = block.resource if isinstance(block, types.EmbeddedResource) else block
    return str(getattr(part, "text", None) or getattr(part, "uri", f"({block.type} content left out)"))


def _structured(result: types.CallToolResult) -> str:
    return "" if result.structured_content is None else json.dumps(result.structured_content, ensure_ascii=False)
