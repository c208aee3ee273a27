"""A raw JSON-RPC client for stdio, used for every server so that no SDK's cost is measured."""

import json
import os
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import IO

from bench.process import Process, ServerError, deadline, launch
from bench.servers import Json, Read, Server

UPDATED = "notifications/resources/updated"
BUFFER_BYTES = 1 << 20  # holds a whole part of a long answer
INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


@dataclass(frozen=True)
class Reply:
    result: Json
    sent: float
    received: float

    @property
    def seconds(self) -> float:
        return self.received - self.sent


class Client:
    """A connection to a server that has answered `initialize`. Get one from `connect`."""

    def __init__(
        self, name: str, process: Process, requests: IO[bytes], replies: IO[bytes]
    ) -> None:
        self.name = name
        self.pid = process.pid
        self._requests = requests
        self._replies = replies
        self._ids = count(1)
        self._notifications: deque[Json] = deque()  # received while waiting for a reply
        greeting = self.request("initialize", INITIALIZE)
        self.start_seconds = greeting.received - process.launched
        self.instructions: str = greeting.result.get("instructions", "")
        self._send(encode({"method": "notifications/initialized"}))

    def request(self, method: str, params: Json) -> Reply:
        """Times from the request's first byte to the reply's last, without our JSON work."""
        request_id = next(self._ids)
        request = encode({"id": request_id, "method": method, "params": params})
        with deadline(self.name, f"did not answer {method}"):
            sent = perf_counter()
            self._send(request)
            while line := self._replies.readline():
                received = perf_counter()
                message = self._decode(line)
                if "method" in message:  # a notification, not the reply
                    self._notifications.append(message)
                    continue
                if message.get("id") != request_id or "result" not in message:
                    raise ServerError(self.name, f"answered {method} with {line[:500]!r}")
                return Reply(message["result"], sent, received)
        raise ServerError(self.name, f"exited before it answered {method}")

    def attempt(self, method: str, params: Json) -> Json:
        """Returns the whole reply, which may be an error."""
        with deadline(self.name, f"did not answer {method}"):
            self._send(encode({"id": next(self._ids), "method": method, "params": params}))
            while line := self._replies.readline():
                if "method" not in (message := self._decode(line)):
                    return message
                self._notifications.append(message)
        raise ServerError(self.name, f"exited before it answered {method}")

    def request_at_once(self, method: str, params: Json, times: int) -> None:
        """Sends the request `times` times before reading any reply. All must succeed."""
        requests = (
            {"id": next(self._ids), "method": method, "params": params} for _ in range(times)
        )
        with deadline(self.name, f"did not answer every {method}"):
            self._send(b"".join(map(encode, requests)))
            for _ in range(times):
                if "result" not in (reply := self._decode(self._replies.readline())):
                    raise ServerError(self.name, f"answered {method} with {reply!s:.500}")

    def time_read(self, read: Read, expected: str) -> float:
        """Returns the seconds that one read takes, and checks the text."""
        reply = self.request(read.method, read.params)
        content = reply.result.get(read.content_key)
        if not content or content[0].get("text") != expected:
            raise ServerError(self.name, f"misread {read.params}: {reply.result!s:.500}")
        return reply.seconds

    def read_parts(self, uri: str) -> tuple[float, list[str]]:
        """Returns the seconds that all the parts of an answer take, and the text of each."""
        seconds, parts = 0.0, []
        while uri:
            reply = self.request("resources/read", {"uri": uri})
            item = reply.result["contents"][0]
            seconds += reply.seconds
            parts.append(item["text"])
            uri = item.get("_meta", {}).get("resourcery/next", "")
        return seconds, parts

    def list_pages(self, method: str) -> list[Json]:
        pages = [self.request(method, {}).result]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(self.request(method, {"cursor": cursor}).result)
        return pages

    def read_rows(self, uri: str) -> tuple[float, list[Json]]:
        """Returns the seconds that all the parts of a table take, and its rows."""
        seconds, parts = self.read_parts(uri)
        return seconds, [row for part in parts for row in json.loads(part)]

    def subscribe(self, file: Path) -> None:
        self.request("resources/subscribe", {"uri": file.as_uri()})

    def await_update(self, file: Path) -> None:
        """Waits for the next update, which must be about this file."""
        with deadline(self.name, f"sent no update for {file.name}"):
            while (message := self._next_notification()).get("method") != UPDATED:
                pass
        if message["params"]["uri"] != file.as_uri():
            raise ServerError(self.name, f"sent {message} when {file.name} changed")

    def _next_notification(self) -> Json:
        if self._notifications:
            return self._notifications.popleft()
        if line := self._replies.readline():
            return self._decode(line)
        raise ServerError(self.name, "exited while an update was due")

    def _decode(self, line: bytes) -> Json:
        try:
            message: Json = json.loads(line)
        except ValueError:
            raise ServerError(self.name, f"wrote {line[:500]!r}, which is not JSON") from None
        return message

    def _send(self, line: bytes) -> None:
        try:
            os.write(self._requests.fileno(), line)
        except ConnectionError:
            raise ServerError(self.name, "closed its input") from None


@contextmanager
def connect(server: Server, folder: Path) -> Iterator[Client]:
    """Starts a server and connects to it on stdio."""
    with ExitStack() as stack:
        stdin, to_server = _channel(server.pipes)
        from_server, stdout = _channel(server.pipes)
        requests = stack.enter_context(os.fdopen(to_server, "wb", buffering=0))
        replies = stack.enter_context(os.fdopen(from_server, "rb", buffering=BUFFER_BYTES))
        process = stack.enter_context(launch(server, folder, stdin=stdin, stdout=stdout))
        # Close our copies of the server's ends, or reads would not see EOF when it exits.
        os.close(stdin)
        os.close(stdout)
        yield Client(server.name, process, requests, replies)


def _channel(pipe: bool) -> tuple[int, int]:
    """Returns the read and write ends. MCP hosts written in Node use a socket pair per stream."""
    if pipe:
        return os.pipe()
    reading, writing = socket.socketpair()
    return reading.detach(), writing.detach()


def encode(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"
