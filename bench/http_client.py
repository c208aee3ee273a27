"""A minimal Streamable HTTP client: requests and subscriptions, with or without a session."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from itertools import count
from pathlib import Path

from bench.client import INITIALIZE, encode
from bench.process import TIMEOUT_SECONDS, ServerError, deadline, launch
from bench.servers import Json, Server

STATELESS = "2026-07-28"
STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
}
HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}

Messages = Iterator[Json]


class Endpoint:
    """A server that listens on loopback. Get one from `serve_http`."""

    def __init__(
        self, name: str, pid: int, address: str, connections: ExitStack, token: str | None = None
    ) -> None:
        self.name = name
        self.pid = pid
        self.url = f"http://{address}/mcp"
        self.address = address
        self._connections = connections
        self._ids = count(1)
        self._token = token
        self._headers = HEADERS | ({"authorization": f"Bearer {token}"} if token else {})

    @contextmanager
    def temporary_client(self, token: str | None = None) -> Iterator["Endpoint"]:
        """A client of the same server. On exit, its connections close without ending sessions."""
        with ExitStack() as connections:
            yield Endpoint(self.name, self.pid, self.address, connections, token or self._token)

    def send(self, method: str, params: Json) -> HTTPConnection:
        """Sends a stateless request on a new connection, and leaves the reply unread."""
        headers = {"mcp-protocol-version": STATELESS, "mcp-method": method}
        if "uri" in params:
            headers["mcp-name"] = params["uri"]
        elif "name" in params:
            headers["mcp-name"] = params["name"]
        request = self._request(method, {"_meta": STATELESS_META, **params})
        connection = self._connect()
        connection.request("POST", "/mcp", encode(request), self._headers | headers)
        return connection

    def attempt(self, method: str, params: Json) -> Json:
        """Returns the whole reply, which may be an error. A plain-text reply becomes an error."""
        with self.temporary_client() as client:
            response = client.send(method, params).getresponse()
            if response.headers.get_content_type() == "text/plain":
                return {"error": {"code": response.status, "message": response.read().decode()}}
            for message in _messages(response):
                if "method" not in message:
                    return message
        raise ServerError(self.name, f"answered {method} with an empty {response.status}")

    def listen(self, uri: str) -> Messages:
        """Subscribes without a session, and returns the stream after the acknowledgement."""
        method = "subscriptions/listen"
        headers = {"mcp-protocol-version": STATELESS, "mcp-method": method}
        params = {"_meta": STATELESS_META, "notifications": {"resourceSubscriptions": [uri]}}
        messages = _messages(self._post(self._connect(), headers, self._request(method, params)))
        first = next(messages, {})
        if first.get("params", {}).get("notifications") != params["notifications"]:
            raise ServerError(self.name, f"acknowledged {method} with {first}")
        return messages

    def initialize(self, connection: HTTPConnection | None = None) -> str:
        """Opens a session, and returns its id."""
        handshake = self._call(connection or self._connect(), {}, "initialize", INITIALIZE)
        return handshake.headers["mcp-session-id"]

    def subscribe(self, uri: str) -> Messages:
        """Opens a session, subscribes, and returns the session's stream."""
        connection = self._connect()
        headers = {
            "mcp-protocol-version": str(INITIALIZE["protocolVersion"]),
            "mcp-session-id": self.initialize(connection),
        }
        self._post(connection, headers, {"method": "notifications/initialized"}).read()
        self._call(connection, headers, "resources/subscribe", {"uri": uri})
        connection.request("GET", "/mcp", headers=self._headers | headers)
        return _messages(self._accepted(connection))

    def _connect(self) -> HTTPConnection:
        connection = HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)
        return self._connections.enter_context(closing(connection))

    def _request(self, method: str, params: Json) -> Json:
        return {"id": next(self._ids), "method": method, "params": params}

    def _call(
        self, connection: HTTPConnection, headers: dict[str, str], method: str, params: Json
    ) -> HTTPResponse:
        response = self._post(connection, headers, self._request(method, params))
        messages = list(_messages(response))
        if not any("result" in message for message in messages):
            raise ServerError(self.name, f"answered {method} with {messages}")
        return response

    def _post(
        self, connection: HTTPConnection, headers: dict[str, str], message: Json
    ) -> HTTPResponse:
        connection.request("POST", "/mcp", encode(message), self._headers | headers)
        return self._accepted(connection)

    def _accepted(self, connection: HTTPConnection) -> HTTPResponse:
        response = connection.getresponse()
        if response.status >= 300:
            raise ServerError(self.name, f"answered {response.status}: {response.read(500)!r}")
        return response


@contextmanager
def serve_http(server: Server, folder: Path) -> Iterator[Endpoint]:
    """Starts a server on a free port, and reads that port from the server's log."""
    with launch(server, folder, "--http", "0") as process, ExitStack() as connections:
        with deadline(server.name, "did not name its URL"):
            while not (url := re.search(r"http://(\S+)/mcp", process.log())):
                time.sleep(0.01)
            while not _is_listening(url[1]):
                time.sleep(0.01)
        try:
            yield Endpoint(server.name, process.pid, url[1], connections)
        except (ConnectionError, HTTPException) as error:
            raise ServerError(server.name, f"broke a connection: {error!r}") from None


def _is_listening(address: str) -> bool:
    with closing(HTTPConnection(address)) as connection:
        try:
            connection.connect()
        except ConnectionRefusedError:
            return False
    return True


def _messages(response: HTTPResponse) -> Messages:
    """The body is either JSON or server-sent events, some of which are empty."""
    for line in response:
        if (data := line.removeprefix(b"data:").strip()).startswith(b"{"):
            yield json.loads(data)
    response.close()  # frees the connection for its next request
