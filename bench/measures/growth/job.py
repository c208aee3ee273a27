"""A job whose cost is measured, and the kinds of job that use a single stdio client."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.client import Client, connect
from bench.process import ServerError
from bench.servers import Server, with_arguments, with_cache_folder
from bench.usage import children, cpu_seconds, peak_memory_with_children

# Allowed cost ratios for ten times the size, with a margin for sorting and CPU caches.
CONSTANT, LINEAR = 3, 15


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int

    @staticmethod
    def so_far(pid: int) -> "Cost":
        return Cost(sum(map(cpu_seconds, [pid, *children(pid)])), peak_memory_with_children(pid))

    def __sub__(self, earlier: "Cost") -> "Cost":
        return Cost(self.seconds - earlier.seconds, max(self.memory - earlier.memory, 0))


@dataclass(frozen=True)
class Job:
    name: str
    allowed: int
    run: Callable[[Server, Path], Cost]


def start(allowed: int) -> Job:
    def run(server: Server, folder: Path) -> Cost:
        with _fresh_client(server, folder) as client:
            return Cost.so_far(client.pid)

    return Job("the start", allowed, run)


def read(name: str, allowed: int, uri: str, expected: str, *, whole: bool = True) -> Job:
    """Reads every part of `uri`, or only the first part if `whole` is false."""

    def ask(client: Client) -> str:
        texts, next_uri = [], uri
        while next_uri:
            content = client.request("resources/read", {"uri": next_uri}).result["contents"][0]
            texts.append(content["text"])
            next_uri = content.get("_meta", {}).get("resourcery/next") if whole else ""
        return "".join(texts)

    return _request_job(name, allowed, ask, expected)


def miss(uri: str) -> Job:
    """Reads a mistyped URI. The error suggests similar URIs, which requires scanning them all."""

    def ask(client: Client) -> str:
        return json.dumps(client.attempt("resources/read", {"uri": uri}))

    return _request_job("a mistyped URI", LINEAR, ask, '"error"')


def listing(expected: str, method: str = "resources/list") -> Job:
    def ask(client: Client) -> str:
        return json.dumps(client.list_pages(method))

    return _request_job(f"`{method}`", LINEAR, ask, expected)


def complete(template: str, variable: str, typed: str, expected: str) -> Job:
    def ask(client: Client) -> str:
        reference = {"type": "ref/resource", "uri": template}
        params = {"ref": reference, "argument": {"name": variable, "value": typed}}
        return json.dumps(client.request("completion/complete", params).result)

    return _request_job("a completion", LINEAR, ask, expected)


def search(mode: str, words: str, expected: str) -> Job:
    """The cost of a ranked search includes building the index, and fetching a site."""

    def ask(client: Client) -> str:
        while True:
            reply = client.request("resources/read", {"uri": f"search:///?mode={mode}&q={words}"})
            answer = json.loads(reply.result["contents"][0]["text"])
            if not answer.get("indexing") and "still being fetched" not in str(reply.result):
                return json.dumps(answer["hits"])

    return _request_job(f"a {mode} search", LINEAR, ask, expected)


def with_config(job: Job, config: Callable[[Server, Path], AbstractContextManager[str]]) -> Job:
    """For a config that names another server, which `config` keeps running."""

    def run(server: Server, folder: Path) -> Cost:
        with config(server, folder) as text:
            (folder / "resourcery.toml").write_text(text)
            # A `command` runs only from a config that is named.
            return job.run(with_arguments(server, "--config", "resourcery.toml"), folder)

    return replace(job, run=run)


def _request_job(name: str, allowed: int, ask: Callable[[Client], str], expected: str) -> Job:
    def run(server: Server, folder: Path) -> Cost:
        with _fresh_client(server, folder) as client:
            before = Cost.so_far(client.pid)
            answer = ask(client)
            cost = Cost.so_far(client.pid) - before
            if expected not in answer:
                raise ServerError(server.name, f"left {expected!r} out of {name}: {answer:.500}")
            return cost

    return Job(name, allowed, run)


@contextmanager
def _fresh_client(server: Server, folder: Path) -> Iterator[Client]:
    with (
        TemporaryDirectory(dir=folder.parent) as cache,
        connect(with_cache_folder(server, Path(cache)), folder) as client,
    ):
        yield client
