"""Limits on callers over HTTP, and on the requests that they have in flight."""

import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from time import perf_counter, sleep

from bench.fixtures import KIB
from bench.http_client import serve_http
from bench.measures.limits.callers import PADDED, READ, TEXT
from bench.measures.limits.case import FILES, Attempt, Case, Outcome, ask, write
from bench.measures.limits.sites import SITE
from bench.measures.limits.upstream import API
from bench.mock_server import Answer, mock_server, silent, site
from bench.process import TIMEOUT_SECONDS
from bench.servers import Json, Server

ADMISSION_SECONDS = 0.5
HEAD = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def tokens(count: int) -> str:
    return "".join(f"[[auth.tokens]]\nname = 'c{n}'\ntoken = '{n:032}'\n" for n in range(count))


def read_after(params: Json, limits: str = "", earlier: int = 0) -> Attempt:
    def attempt(server: Server, folder: Path) -> Outcome:
        write(folder, f"{FILES}[limits]\n{limits}", TEXT)
        with serve_http(server, folder) as endpoint:
            for _ in range(earlier):
                endpoint.attempt("resources/read", params)
            return ask(endpoint, "resources/read", params)

    return attempt


def one_more_in_flight(callers: int, each: int) -> Attempt:
    """`callers` have `each` requests waiting. If there are several, a new caller asks."""

    def attempt(server: Server, folder: Path) -> Outcome:
        with mock_server(silent) as url:
            write(
                folder, f"{API.format(url=url)}{tokens(callers + 1)}[limits]\nconcurrent = {each}"
            )
            with serve_http(server, folder) as endpoint, ExitStack() as stack:
                clients = [
                    stack.enter_context(endpoint.temporary_client(f"{number:032}"))
                    for number in range(callers + 1)
                ]
                for client in clients[:callers] * each:
                    client.send("resources/read", {"uri": "api:///a"})
                sleep(ADMISSION_SECONDS)
                return ask(clients[-1 if callers > 1 else 0], "resources/read", {"uri": "api:///a"})

    return attempt


def at_once(config: str, uris: list[str], first: Answer = silent) -> Attempt:
    """Counts the requests that reach a server which answers only `/` and files, with `first`."""

    def attempt(server: Server, folder: Path) -> Outcome:
        waiting: list[str] = []

        def answer(path: str) -> bytes:
            if path[1:].removesuffix(".html").isdigit():
                waiting.append(path)
                return b""
            return first(path)

        with mock_server(answer) as url:
            write(folder, config.format(url=url))
            token = f"{0:032}" if "auth" in config else None
            with serve_http(server, folder) as endpoint, endpoint.temporary_client(token) as client:
                for uri in uris:
                    client.send("resources/read", {"uri": uri})
                sleep(2 * ADMISSION_SECONDS)
                return Outcome(f"{len(waiting)} at once", 0, None)

    return attempt


def raw_request(text: str) -> Attempt:
    """Sends `text`, and waits until the server hangs up."""

    def attempt(server: Server, folder: Path) -> Outcome:
        write(folder, f"{FILES}[limits]\ntimeout = '2s'")
        with serve_http(server, folder) as endpoint:
            host, _, port = endpoint.address.rpartition(":")
            with socket.create_connection((host, int(port)), TIMEOUT_SECONDS) as connection:
                started, reply = perf_counter(), b""
                with suppress(ConnectionError, TimeoutError):
                    connection.sendall(text.encode())
                    while piece := connection.recv(KIB):
                        reply += piece
                seconds = perf_counter() - started
                return Outcome(f"Closed after {seconds:.0f} s: {reply!r}", seconds, None)

    return attempt


API_READS = [f"api:///{number}" for number in range(33)]

CASES = [
    Case("`body`", "4 MiB", read_after(PADDED)),
    Case("`rate`", "`rate` limit of 5", read_after(READ, "rate = '5/h'", earlier=5)),
    Case("`concurrent`", "256", one_more_in_flight(1, 256)),
    Case("Requests of all callers", "8", one_more_in_flight(8, 1)),
    Case("Requests that one token runs", "16 at once", at_once(API + tokens(1), API_READS)),
    Case("Requests to an API", "32 at once", at_once(API, API_READS)),
    Case("Requests to a site", "4 at once", at_once(SITE, ["site:///"], site(str, 9))),
    Case("Headers", "431", raw_request(f"{HEAD}Padding: {'x' * 128 * KIB}\r\n\r\n")),
    Case("A stall in a body", "after 2 s", raw_request(f"{HEAD}Content-Length: 9\r\n\r\n"), wait=2),
    Case("A stall in the headers", "after 8 s", raw_request(HEAD), wait=8),
]
