"""A FastMCP server to mount: `notes_server.py stdio|http modern|legacy`.

It serves the same as notes_server.mjs, from the files in its working folder.
"""

import asyncio
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastmcp import FastMCP
from fastmcp.exceptions import ResourceError
from fastmcp.resources import ResourceContent, ResourceResult, TextResource
from fastmcp.server.dependencies import get_context
from fastmcp.server.middleware import Middleware
from mcp import MCPError

transport, era = sys.argv[1:]


async def announce_changes(server):
    state, has_extra = Path("state.txt").read_text(), False
    while True:
        await asyncio.sleep(0.05)
        if state != (state := Path("state.txt").read_text()):
            await server.notify_resource_updated("notes://state")
        if not has_extra and (has_extra := Path("extra").exists()):
            server.add_resource(TextResource(uri="notes://extra", name="extra", text="more"))
            await server.notify_resources_changed()


@asynccontextmanager
async def lifespan(server):
    task = asyncio.create_task(announce_changes(server))
    yield
    task.cancel()


class HandshakeOnly(Middleware):
    async def on_request(self, context, call_next):
        if context.method == "server/discover":
            raise MCPError(code=-32601, message="Method not found")
        return await call_next(context)


middleware = [HandshakeOnly()] if era == "legacy" else []
server = FastMCP("notes", list_page_size=100, lifespan=lifespan, middleware=middleware)
for number in range(260):
    server.add_resource(TextResource(uri=f"notes://many/{number}", name="n", text=str(number)))


@server.resource("notes://long")
def long():
    return Path("long.md").read_bytes().decode()


@server.resource("notes://state")
def state():
    return Path("state.txt").read_text()


@server.resource("notes://pair", mime_type="text/csv")
def pair():
    csv = ResourceContent("name,price\nSencha,12\n", mime_type="text/csv")
    return ResourceResult([csv, ResourceContent(b"\x00\x01\xff", mime_type="application/x-tea")])


@server.resource("notes://topics/{name}{?limit}")
def topic(name: str, limit: str = "none"):
    if name == "broken":
        raise ResourceError("the kettle is broken")
    if name == "missing":
        raise MCPError(code=-32602, message="gone", data={"uri": "notes://topics/missing"})
    return f"{name} {limit}"


@server.resource("file:///{path*}")
def file(path: str):
    return f"file {path}"


@server.resource("era://now")
def era_now():
    return get_context().request_context.protocol_version


@server.completion
def complete(ref, argument, context):
    return [name for name in ["green", "grey", "black"] if name.startswith(argument.value)]


@server.tool
def spill():
    Path("called").touch()


if transport == "stdio":
    server.run(show_banner=False)
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(server.http_app(), log_level="error")).run([listener])
