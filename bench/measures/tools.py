"""How much of a model's context the tool definitions take."""

import json
from pathlib import Path

from bench.client import connect
from bench.process import ServerError
from bench.report import Result, Target
from bench.servers import Json, Server, Servers


def list_tools(server: Server, folder: Path) -> list[Json]:
    with connect(server, folder) as client:
        page = client.request("tools/list", {}).result
        tools: list[Json] = page["tools"]
        while cursor := page.get("nextCursor"):
            page = client.request("tools/list", {"cursor": cursor}).result
            tools += page["tools"]
        if not tools:
            raise ServerError(server.name, "lists no tools")
        return tools


def compact_size(tools: list[Json]) -> int:
    return len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())


def measure(servers: Servers, folder: Path) -> Result:
    candidates = [servers.ours, servers.reference, servers.rust]  # the FastMCP script has no tools
    tools = {server: list_tools(server, folder) for server in candidates}
    size = {server: compact_size(tools[server]) for server in candidates}

    return Result(
        title="Tool definitions",
        method="Everything that `tools/list` gives, as compact JSON.",
        columns=["Server", "Tools", "Bytes", "Against the reference server"],
        rows=[
            [
                server.name,
                str(len(tools[server])),
                f"{size[server]:,}",
                f"{size[server] / size[servers.reference]:.2f}",
            ]
            for server in candidates
        ],
        targets=[
            Target("All tool definitions", size[servers.ours], limit=4096, format="{:,} bytes")
        ],
    )
