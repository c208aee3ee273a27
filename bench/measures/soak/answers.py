"""Asks the server, and raises `ServerError` for an answer that is not as expected."""

from bench.http_client import Endpoint
from bench.process import ServerError
from bench.servers import Json


def read(endpoint: Endpoint, uri: str) -> str:
    return str(result_of(endpoint, "resources/read", {"uri": uri})["contents"][0]["text"])


def result_of(endpoint: Endpoint, method: str, params: Json) -> Json:
    reply = endpoint.attempt(method, params)
    expect(endpoint, "result" in reply, f"a result of {method} {params}", reply)
    return dict(reply["result"])


def expect(endpoint: Endpoint, holds: bool, expected: str, found: object) -> None:
    if not holds:
        raise ServerError(endpoint.name, f"should have given {expected}, but gave {found}")
