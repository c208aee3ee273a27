"""The one raw JSON-RPC client that drives every server, so that no SDK's cost is measured."""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from time import perf_counter
from typing import IO

from bench.servers import Json, Read, Server

PATIENCE_SECONDS = 60
BUFFER_BYTES = 1 << 20  # holds a whole part of a long answer
INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


class ServerError(Exception):
    """A server failed or answered wrongly, so its figures would mean nothing."""

    def __init__(self, name: str, complaint: str) -> None:
        super().__init__(f"{name} {complaint}")
        self.name = name
        self.log = ""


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
        self, name: str, pid: int, launched: float, requests: IO[bytes], replies: IO[bytes]
    ) -> None:
        self.name = name
        self.pid = pid
        self._requests = requests
        self._replies = replies
        self._ids = count(1)
        self.start_seconds = self.request("initialize", INITIALIZE).received - launched
        self._send(_encode({"method": "notifications/initialized"}))

    def request(self, method: str, params: Json) -> Reply:
        """Times from the request's first byte to the reply's last, leaving out our JSON work."""
        request_id = next(self._ids)
        request = _encode({"id": request_id, "method": method, "params": params})
        with _deadline(self.name, f"did not answer {method} in {PATIENCE_SECONDS} s"):
            sent = perf_counter()
            self._send(request)
            while line := self._replies.readline():
                received = perf_counter()
                message = self._decode(line)
                if "method" in message:  # a notification, not the reply
                    continue
                if message.get("id") != request_id or "result" not in message:
                    raise ServerError(self.name, f"answered {method} with {line[:500]!r}")
                return Reply(message["result"], sent, received)
        raise ServerError(self.name, f"exited before it answered {method}")

    def time_read(self, read: Read, expected: str) -> float:
        """The seconds that one read takes. It must give the expected text."""
        reply = self.request(read.method, read.params)
        content = reply.result.get(read.content_key)
        if not content or content[0].get("text") != expected:
            raise ServerError(self.name, f"misread {read.params}: {reply.result!s:.500}")
        return reply.seconds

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
    """Starts a fresh process that serves the folder, and ends it afterwards."""
    with ExitStack() as stack:
        log = stack.enter_context(TemporaryFile())
        stdin, to_server = _channel(server.pipes)
        from_server, stdout = _channel(server.pipes)
        requests = stack.enter_context(os.fdopen(to_server, "wb", buffering=0))
        replies = stack.enter_context(os.fdopen(from_server, "rb", buffering=BUFFER_BYTES))
        command, environment = server.command(folder), {**os.environ, **server.environment}

        launched = perf_counter()
        process = subprocess.Popen(
            command, stdin=stdin, stdout=stdout, stderr=log, cwd=folder, env=environment
        )
        stack.callback(process.wait)
        stack.callback(process.kill)
        # While we hold the server's ends too, its exit would not end our reads.
        os.close(stdin)
        os.close(stdout)

        try:
            yield Client(server.name, process.pid, launched, requests, replies)
        except ServerError as error:
            if error.name == server.name:  # other servers may be running beside this one
                log.seek(0)
                error.log = log.read()[-2000:].decode(errors="replace")
            raise


def _channel(pipe: bool) -> tuple[int, int]:
    """A reading and a writing end. Hosts written in Node give a socket pair for each stream."""
    if pipe:
        return os.pipe()
    reading, writing = socket.socketpair()
    return reading.detach(), writing.detach()


def _encode(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"


@contextmanager
def _deadline(name: str, complaint: str) -> Iterator[None]:
    """An alarm, because a timeout on the stream would add a system call to every timed read."""

    def expire(*_: object) -> None:
        raise ServerError(name, complaint)

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(PATIENCE_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
