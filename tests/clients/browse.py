"""Browses examples/shop, and prints what it saw."""

import asyncio
import json

from connect import connect
from mcp import MCPError
from mcp.types import ResourceTemplateReference


async def browse(client):
    resources = (await client.list_resources()).resources
    for resource in resources:
        await client.read_resource(resource.uri)
    template = (await client.list_resource_templates()).resource_templates[0].uri_template
    read = await client.read_resource("docs://returns")
    completed = await client.complete(
        ResourceTemplateReference(type="ref/resource", uri=template),
        {"name": "topic", "value": "sh"},
    )
    tool = await client.call_tool("read", {"uri": "docs://README"})
    try:
        missing = await client.read_resource("docs://none")
    except MCPError as error:
        missing = error.data["uri"]
    return {
        "revision": client.protocol_version,
        "first": resources[0].uri,
        "template": template,
        "text": read.contents[0].text.splitlines(keepends=True)[0],
        "completed": completed.completion.values,
        "tool": tool.content[0].text.splitlines(keepends=True)[0],
        "missing": missing,
    }


async def main():
    async with connect() as client:
        print(json.dumps(await browse(client)))


asyncio.run(main())
