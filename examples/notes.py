"""Resources in Python, for a source of the kind `mcp`. It needs `pip install fastmcp`."""

from fastmcp import FastMCP

server = FastMCP("notes")


@server.resource("notes://teas", mime_type="text/csv")
def teas() -> str:
    return "name,price\nSencha,12\nOolong,18\nAssam,9\n"
