"""OpenSearch nodes on loopback, and a proxy that records what is sent to them."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from bench.servers import ROOT, Json

START_NODE = """
for script in tools databases search; do source "scripts/$script.sh"; done
install_opensearch && opensearch_node "$@"
"""
START_SECONDS = 300


@dataclass(frozen=True)
class Request:
    target: str
    content_type: str
    body: bytes

    def send(self, connection: HTTPConnection) -> None:
        connection.request("POST", self.target, self.body, {"content-type": self.content_type})


@dataclass(frozen=True)
class Node:
    name: str
    address: str
    folder: Path

    def get(self, target: str) -> Json:
        with closing(HTTPConnection(self.address, timeout=START_SECONDS)) as connection:
            connection.request("GET", target)
            answer: Json = json.load(connection.getresponse())
            return answer

    def kill(self) -> None:
        with suppress(FileNotFoundError, ProcessLookupError, ValueError):  # it never started
            os.kill(int(self.folder.with_suffix(".pid").read_text()), signal.SIGKILL)

    def wait_for_green(self, nodes: int) -> None:
        until = time.monotonic() + START_SECONDS
        while time.monotonic() < until:
            with suppress(OSError, HTTPException):
                health = self.get("/_cluster/health")
                if (health.get("status"), health.get("number_of_nodes")) == ("green", nodes):
                    return
            time.sleep(0.5)
        raise TimeoutError(self.folder.with_suffix(".log").read_text()[-2000:])


def _free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def cluster(size: int, heap: str) -> Iterator[list[Node]]:
    with TemporaryDirectory() as temporary:
        Path(temporary).chmod(0o755)  # the nodes run as another user if this one is root
        names = [f"node{number}" for number in range(size)]
        nodes = [Node(name, _free_address(), Path(temporary, name)) for name in names]
        transports = [_free_address() for _ in nodes]
        try:
            for node, transport in zip(nodes, transports, strict=True):
                settings = {
                    "node.name": node.name,
                    "http.port": node.address.split(":")[1],
                    "transport.port": transport.split(":")[1],
                    "discovery.seed_hosts": transports,
                    "cluster.initial_cluster_manager_nodes": names,
                }
                lines = (f"{key}: {json.dumps(value)}" for key, value in settings.items())
                command = ["bash", "-ec", START_NODE, "bash", str(node.folder), heap, *lines]
                subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
            nodes[0].wait_for_green(size)
            yield nodes
        finally:
            for node in nodes:
                node.kill()


@contextmanager
def recording(node: Node) -> Iterator[tuple[str, list[Request]]]:
    """The address of a proxy for `node`, and the POST requests that it has passed on."""
    requests: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            request = Request(self.path, self.headers["content-type"], body)
            requests.append(request)
            with closing(HTTPConnection(node.address)) as connection:
                request.send(connection)
                response = connection.getresponse()
                self.send_response_only(response.status)
                self.end_headers()
                self.wfile.write(response.read())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{proxy.server_port}", requests
        proxy.shutdown()
