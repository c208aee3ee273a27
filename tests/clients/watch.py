"""Subscribes to a file in ./docs, changes that folder, and prints what it was told."""

import asyncio
import json
import warnings
from pathlib import Path

from connect import connect
from mcp import MCPDeprecationWarning
from mcp.client.subscriptions import ResourcesListChanged, ResourceUpdated
from mcp.types import ResourceListChangedNotification, ResourceUpdatedNotification

URI = "docs:///plan.md"
PATIENCE_SECONDS = 30


async def watch(client, next_event):
    async def read():
        return (await client.read_resource(URI)).contents[0].text

    async def uris():
        return [resource.uri for resource in (await client.list_resources()).resources]

    # Whatever the client keeps of these answers must not outlive the updates.
    before = await read()
    await uris()

    with Path("docs/plan.md").open("a") as plan:
        plan.write(", revised")
    updated = (await next_event()).uri
    after = await read()

    Path("docs/new.md").touch()
    event = await next_event()
    assert isinstance(event, ResourcesListChanged), event
    return {
        "revision": client.protocol_version,
        "before": before,
        "updated": updated,
        "after": after,
        "added": [uri for uri in await uris() if uri.endswith("new.md")],
    }


async def main():
    events = asyncio.Queue()

    async def queue_event(message):
        """Gives a session's notifications the shape that `listen` does."""
        if isinstance(message, ResourceUpdatedNotification):
            events.put_nowait(ResourceUpdated(message.params.uri))
        elif isinstance(message, ResourceListChangedNotification):
            events.put_nowait(ResourcesListChanged())

    async with asyncio.timeout(PATIENCE_SECONDS), connect(message_handler=queue_event) as client:
        if client.mode == "auto":
            listen = client.listen(resource_subscriptions=[URI], resources_list_changed=True)
            async with listen as subscription:
                seen = await watch(client, lambda: anext(subscription))
        else:
            warnings.simplefilter("ignore", MCPDeprecationWarning)  # the old way is the point
            await client.subscribe_resource(URI)
            seen = await watch(client, events.get)
        print(json.dumps(seen))


asyncio.run(main())
