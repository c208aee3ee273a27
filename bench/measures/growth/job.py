"""A job whose cost is measured, and the kinds of job that one client on stdio asks for."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.client import Client, connect
from bench.process import ServerError
from bench.servers import Server, caching_in
from bench.usage import children, cpu_seconds, peak_memory

# How much more ten times the size may cost. Sorting and the processor's caches take the slack.
CONSTANT, LINEAR = 3, 15


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int

    @staticmethod
    def so_far(pid: int) -> "Cost":
        family = [pid, *children(pid)]
        return Cost(sum(map(cpu_seconds, family)), sum(map(peak_memory, family)))

    def __sub__(self, earlier: "Cost") -> "Cost":
        return Cost(self.seconds - earlier.seconds, max(self.memory - earlier.memory, 0))


@dataclass(frozen=True)
class Job:
    name: str
    allowed: int
    run: Callable[[Server, Path], Cost]


def start(allowed: int) -> Job:
    def run(server: Server, folder: Path) -> Cost:
        with _fresh(server, folder) as client:
            return Cost.so_far(client.pid)

    return Job("the start", allowed, run)


def read(name: str, allowed: int, uri: str, expected: str, *, whole: bool = True) -> Job:
    """All parts of it, or only the first."""

    def ask(client: Client) -> str:
        texts, following = [], uri
        while following:
            content = client.request("resources/read", {"uri": following}).result["contents"][0]
            texts.append(content["text"])
            following = content.get("_meta", {}).get("resourcery/next") if whole else ""
        return "".join(texts)

    return _asking(name, allowed, ask, expected)


def miss(uri: str) -> Job:
    """Its error suggests what is near, which takes a look at all that there is."""

    def ask(client: Client) -> str:
        return json.dumps(client.attempt("resources/read", {"uri": uri}))

    return _asking("a mistyped URI", LINEAR, ask, '"error"')


def listing(expected: str, method: str = "resources/list") -> Job:
    def ask(client: Client) -> str:
        pages = [client.request(method, {}).result]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(client.request(method, {"cursor": cursor}).result)
        return json.dumps(pages)

    return _asking(f"`{method}`", LINEAR, ask, expected)


def complete(template: str, variable: str, typed: str, expected: str) -> Job:
    def ask(client: Client) -> str:
        reference = {"type": "ref/resource", "uri": template}
        params = {"ref": reference, "argument": {"name": variable, "value": typed}}
        return json.dumps(client.request("completion/complete", params).result)

    return _asking("a completion", LINEAR, ask, expected)


def search(mode: str, words: str, expected: str) -> Job:
    """A ranked one builds its index first."""

    def ask(client: Client) -> str:
        while True:
            reply = client.request("resources/read", {"uri": f"search:///?mode={mode}&q={words}"})
            answer = json.loads(reply.result["contents"][0]["text"])
            if not answer.get("indexing"):
                return json.dumps(answer["hits"])

    return _asking(f"a {mode} search", LINEAR, ask, expected)


def _asking(name: str, allowed: int, ask: Callable[[Client], str], expected: str) -> Job:
    def run(server: Server, folder: Path) -> Cost:
        with _fresh(server, folder) as client:
            before = Cost.so_far(client.pid)
            answer = ask(client)
            cost = Cost.so_far(client.pid) - before
            if expected not in answer:
                raise ServerError(server.name, f"left {expected!r} out of {name}: {answer:.500}")
            return cost

    return Job(name, allowed, run)


@contextmanager
def _fresh(server: Server, folder: Path) -> Iterator[Client]:
    with (
        TemporaryDirectory(dir=folder.parent) as cache,
        connect(caching_in(server, Path(cache)), folder) as client,
    ):
        yield client
