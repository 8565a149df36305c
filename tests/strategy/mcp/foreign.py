"""Someone else's MCP server. It adds its process id to the file that it is given."""

import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("foreign", log_level=None)


@server.tool()
def greet(name: str) -> str:
    """Say hello."""
    return f"Hello {name}: {len(os.environ['PASSED'])} {os.environ['PASSED']} {os.environ.get('OTHER_KEY')}"


@server.tool()
def crash() -> str:
    print(f"giving up on {os.environ['PASSED']}", file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    with open(sys.argv[1], "a") as started:  # noqa: PTH123
        print(os.getpid(), file=started)
    server.run()
