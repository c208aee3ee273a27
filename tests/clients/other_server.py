"""A server on the Python SDK, for `--remote` to talk to."""

from mcp.server import MCPServer

server = MCPServer("other", log_level="CRITICAL")


@server.resource("memo://today")
def memo() -> str:
    return "Order more oolong."


@server.resource("greeting://{name}")
def greeting(name: str) -> str:
    return f"Hello, {name}"


server.run()
