"""Limits on what another server sends, tested against mock servers on loopback."""

import gzip
import itertools
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from bench.client import connect
from bench.fixtures import MIB
from bench.measures.limits.case import (
    FILES,
    LONG_WORK_SECONDS,
    Attempt,
    Case,
    Outcome,
    ask,
    command_attempt,
    read_attempt,
    request_attempt,
    write,
)
from bench.mock_server import JSON, Answer, mock_server, response, silent
from bench.servers import Json, Server

API = "[sources.api]\nkind = 'http'\nurl = '{url}'\npaths = '/{{n}}'\n"
OPENAPI = "[sources.api]\nkind = 'http'\nurl = '{url}'\nopenapi = '{url}/openapi.json'\n"
WEB = (
    "[sources.web]\nkind = 'web'\nallow = '127.0.0.1'\nrobots = false\n"
    "[[resources]]\nuri = 'a://page'\nfrom = 'web:///?url={url}'"
)
S3 = "[sources.s3]\nkind = 's3'\nurl = 's3://bucket'\nendpoint = '{url}'\nanonymous = true\n"
CLOUDWATCH = "[sources.logs]\nkind = 'cloudwatch'\nendpoint = '{url}'\ngroups.app = 'app'\n"
OPENSEARCH = "[sources.logs]\nkind = 'opensearch'\nurl = '{url}'\nindices.app = 'app'\n"
OAUTH = (
    FILES + "[auth.oauth]\nissuer = '{url}'\naudience = '{url}/mcp'\nscopes.read = ['files:///**']"
)
EMBEDDINGS = FILES + "[search.embeddings]\nurl = '{url}'\nmodel = 'a'\n"
ENUMERATED = API + "[[resources]]\nuri = 'a://{{id}}'\ntext = ''\nlist.from = 'api:///1'"
# With these, no source looks for the machine's own credentials.
AWS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
EMPTY_API = b'{"openapi": "3.1.0", "paths": {}}'


def with_mock(answer: Answer, attempt_at: Callable[[str], Attempt]) -> Attempt:
    """`attempt_at` takes the URL of a server that gives `answer`."""

    def attempt(server: Server, folder: Path) -> Outcome:
        with mock_server(answer) as url:
            return attempt_at(url)(
                replace(server, environment={**server.environment, **AWS}), folder
            )

    return attempt


def fetch_attempt(uri: str, answer: Answer, config: str = API) -> Attempt:
    return with_mock(answer, lambda url: read_attempt(uri, config=config.format(url=url)))


def check_attempt(answer: Answer, config: str) -> Attempt:
    """For a limit whose message is for the operator."""
    return with_mock(answer, lambda url: command_attempt(["check"], config.format(url=url)))


def list_attempt(method: str, answer: Answer, config: str) -> Attempt:
    return with_mock(answer, lambda url: request_attempt(method, {}, config=config.format(url=url)))


def as_json(make: Callable[[], object]) -> Answer:
    return lambda _: response(json.dumps(make()).encode(), JSON)


def endless_pages(row: Json) -> Answer:
    def page(path: str) -> bytes:
        link = f'Link: </1?page={int(path.partition("=")[2] or 1) + 1}>; rel="next"'
        return response(json.dumps([row]).encode(), f"{JSON}\r\n{link}")

    return page


def openapi(paths: Json, **shared: Json) -> Answer:
    """`shared` are the parameters that a `$ref` may name."""
    return as_json(
        lambda: {"openapi": "3.1.0", "paths": paths, "components": {"parameters": shared}}
    )


def route(parameters: Iterable[Json]) -> Json:
    return {"get": {"parameters": list(parameters)}}


def reference(name: str) -> Json:
    return {"$ref": f"#/components/parameters/{name}"}


def parameter(name: str) -> Json:
    return {"name": name, "in": "query", "schema": {"type": "string"}}


def log_events(count: int) -> Answer:
    """A response of CloudWatch with `count` MiB of events, which are new in each response."""
    numbers = itertools.count()

    def event() -> Json:
        number, time = next(numbers), 1_705_311_000_000
        return {
            "eventId": str(number),
            "logStreamName": "a",
            "timestamp": time + number,
            "message": "x" * MIB,
        }

    return as_json(lambda: {"events": [event() for _ in range(count)]})


def gzip_bomb(_: str) -> bytes:
    return response(gzip.compress(b"x" * (64 * MIB + 1), 1), "Content-Encoding: gzip")


def redirecting(path: str) -> bytes:
    step = int(path[1:])
    return response(b"", f"Location: /{step + 1}", 302) if step < 11 else response(b"there")


def wide_listing(path: str) -> bytes:
    """100,001 keys, a thousand to a page."""
    first = int(path.partition("continuation-token=")[2].partition("&")[0] or 0)
    end = min(first + 1000, 100_001)
    metadata = "<Size>1</Size><LastModified>2024-01-01T00:00:00Z</LastModified>"
    keys = "".join(f"<Contents><Key>{n:06}</Key>{metadata}</Contents>" for n in range(first, end))
    more = f"<NextContinuationToken>{end}</NextContinuationToken>" if end < 100_001 else ""
    return response(f"<ListBucketResult>{keys}{more}</ListBucketResult>".encode())


def too_many_pages(server: Server, folder: Path) -> Outcome:
    with mock_server(endless_pages({})) as url:
        write(folder, API.format(url=url))
        with connect(server, folder) as client:
            uri = "api:///1"
            for _ in range(999):
                first = client.request("resources/read", {"uri": uri}).result["contents"][0]
                uri = first["_meta"]["resourcery/next"]
            return ask(client, "resources/read", {"uri": uri})


CHAIN = {f"p{n}": reference(f"p{n + 1}") for n in range(16)} | {"p16": parameter("a")}
COSTLY_ROUTE = route([reference("p1")] * 900)

CASES = [
    Case(
        "An answer of an API",
        "64 MiB",
        fetch_attempt("api:///0", lambda _: response(bytes(64 * MIB + 1))),
    ),
    Case("A web page, unpacked", "64 MiB", fetch_attempt("a://page", gzip_bomb, WEB)),
    Case(
        "A stall in an answer",
        "10 s",
        fetch_attempt("api:///0", lambda _: response(b"ab")[:-1]),
        wait=10,
    ),
    Case("Redirects", "10", fetch_attempt("api:///0", redirecting)),
    Case("Pages of an API", "1,000", too_many_pages),
    Case(
        "An OpenAPI document",
        "32 MiB",
        fetch_attempt("api:///", lambda _: response(EMPTY_API.ljust(32 * MIB + 1)), OPENAPI),
    ),
    Case("Entries of a folder in S3", "100,000", fetch_attempt("s3:///", wide_listing, S3)),
    Case(
        "Pages for a question",
        "200",
        fetch_attempt("api:///1?columns=count()", endless_pages({"id": 1})),
    ),
    Case(
        "Size of those pages",
        "32 MiB",
        fetch_attempt("api:///1?columns=count()", endless_pages({"id": "x" * MIB})),
    ),
    Case(
        "Pages in a `list.from`",
        "lacks resources",
        list_attempt("resources/list", endless_pages({"id": 1}), ENUMERATED),
    ),
    Case(
        "The wait for an OpenAPI document",
        "lacks resources",
        list_attempt("resources/list", silent, OPENAPI),
        wait=2 * 5,  # for the source's root, and again for its entries
    ),
    Case(
        "Files of an OpenAPI document",
        "2,000",
        check_attempt(openapi({f"/{n}": {"$ref": f"{n}.json"} for n in range(2001)}), OPENAPI),
    ),
    Case(
        "Values looked up in it",
        "2,000,000",
        check_attempt(
            openapi({f"/{n}": reference("a") for n in range(150)}, a=COSTLY_ROUTE, **CHAIN), OPENAPI
        ),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Entries of an API that are searched",
        "10,000",
        fetch_attempt(
            "search:///?q=none&mode=literal",
            openapi({f"/{n}": route([]) for n in range(10_001)}),
            OPENAPI,
        ),
    ),
    Case(
        "Parameters of a route",
        "1,000",
        check_attempt(openapi({"/a": route(parameter(f"p{n}") for n in range(1001))}), OPENAPI),
    ),
    Case(
        "A chain of `$ref`s",
        "16",
        check_attempt(openapi({"/a": route([reference("p0")])}, **CHAIN), OPENAPI),
    ),
    Case(
        "A response of CloudWatch",
        "32 MiB",
        fetch_attempt("logs:///app?tail=1", log_events(32), CLOUDWATCH),
    ),
    Case(
        "Text from CloudWatch",
        "16 MiB",
        fetch_attempt("logs:///app?tail=100", log_events(17), CLOUDWATCH),
    ),
    Case(
        "A response of OpenSearch",
        "64 MiB",
        fetch_attempt("logs:///app?tail=1", gzip_bomb, OPENSEARCH),
    ),
    Case("An issuer's metadata", "1 MiB", check_attempt(as_json(lambda: "x" * MIB), OAUTH)),
    Case(
        "The wait for an issuer",
        "5 s",
        check_attempt(silent, OAUTH + "\njwks_url = '{url}'"),
        wait=5,
    ),
    Case(
        "Dimensions of an embedding",
        "no usable vector",
        check_attempt(
            as_json(lambda: {"data": [{"index": 0, "embedding": [1] * 16_001}]}), EMBEDDINGS
        ),
    ),
    Case(
        "The wait for a query's embedding",
        "not answer in time",
        fetch_attempt("search:///?q=green tea", silent, EMBEDDINGS),
        wait=3,
    ),
    Case(
        "A response of a `--remote` server",
        "268,435,456 bytes",
        with_mock(
            lambda _: response(b" " * (256 * MIB + 1), JSON),
            lambda url: command_attempt(["read", "--remote", url, "a://b"], ""),
        ),
        wait=LONG_WORK_SECONDS,
    ),
]
