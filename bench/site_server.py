"""Serves a folder from memory: `site_server.py FOLDER DELAY_SECONDS`. It prints its port."""

import asyncio
import mimetypes
import sys
from pathlib import Path
from typing import cast


def response(status: str, media_type: str, body: bytes) -> bytes:
    head = f"HTTP/1.1 {status}\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def serve(folder: Path, delay: float) -> None:
    loop, missing = asyncio.get_running_loop(), response("404 Not Found", "text/plain", b"")
    responses = {
        f"/{file.relative_to(folder)}": response(
            "200 OK", mimetypes.guess_type(file)[0] or "text/plain", file.read_bytes()
        )
        for file in folder.rglob("*")
        if file.is_file()
    }
    responses["/"] = responses["/index.html"]

    class Connection(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self.transport, self.received = cast(asyncio.Transport, transport), b""

        def data_received(self, data: bytes) -> None:
            *requests, self.received = (self.received + data).split(b"\r\n\r\n")
            for request in requests:
                path = request.split(b" ")[1].decode().partition("?")[0]
                loop.call_later(delay, self.transport.write, responses.get(path, missing))

    server = await loop.create_server(Connection, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), float(sys.argv[2])))
