"""A million passages in a shared index on two nodes, behind two replicas."""

import json
import os
import random
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from itertools import accumulate, cycle
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter, sleep
from urllib.parse import quote

from bench import opensearch
from bench.fixtures import MIB
from bench.http_client import Endpoint, serve_http
from bench.opensearch import Node, Request
from bench.process import ServerError
from bench.report import Result, Target, mebibytes, milliseconds
from bench.servers import Server, Servers, with_config_file
from bench.usage import peak_memory

FILES = 100_000
PASSAGES_PER_FILE = 10
WORDS_PER_PASSAGE = 60
QUERIES = 200
WARM_UP = 1500  # the JVM compiles as it goes
SECONDS_WITHOUT_A_NODE = 20


def write_tree(tree: Path) -> list[str]:
    """Words follow Zipf's law. Returns queries of four words in a row, each from another file."""
    chance = random.Random(7)
    words = ["".join(chance.choices("abcdefghilmnoprtu", k=3 + at % 6)) for at in range(50_000)]
    weights = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
    queries = []
    for number in range(FILES):
        sections = [
            chance.choices(words, cum_weights=weights, k=WORDS_PER_PASSAGE)
            for _ in range(PASSAGES_PER_FILE)
        ]
        file = tree / str(number // 500) / f"{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"## {one[0]}\n\n{' '.join(one[1:])}\n\n" for one in sections))
        queries.append(" ".join(sections[3][20:24]))
    return chance.sample(queries, WARM_UP + QUERIES)


def configure(folder: Path, tree: Path, addresses: Sequence[str]) -> Path:
    urls = json.dumps([f"http://{address}/bench" for address in addresses])
    folder.mkdir(exist_ok=True)
    config = f"[search]\nurl = {urls}\n[sources.docs]\nkind = 'files'\npath = '{tree}'\n"
    (folder / "resourcery.toml").write_text(config + "[limits]\nrate = '10000/s'\n")
    return folder


def index(server: Server, folder: Path) -> tuple[float, int]:
    """The seconds and the peak memory of `resourcery index`."""
    started, peak = perf_counter(), 0
    with subprocess.Popen([server.command(folder)[0], "index"], cwd=folder) as child:
        while child.poll() is None:
            with suppress(LookupError, ProcessLookupError):  # it has just ended
                peak = peak_memory(child.pid)
            sleep(0.02)
    if child.returncode:
        raise ServerError(server.name, "failed to index")
    return perf_counter() - started, peak


def search(replica: Endpoint, query: str) -> tuple[float, bool]:
    """The seconds of a search, and whether it gave a full and complete page."""
    started = perf_counter()
    reply = replica.attempt("resources/read", {"uri": f"search:///?q={quote(query)}"})
    seconds = perf_counter() - started
    answer = json.loads(reply["result"]["contents"][0]["text"]) if "result" in reply else {}
    return seconds, answer.get("complete", False) and len(answer["hits"]) == 10


def record(
    server: Server, folder: Path, tree: Path, node: Node, queries: list[str]
) -> list[list[Request]]:
    """The requests that a replica sends for each query."""
    recorded = []
    with (
        opensearch.recording(node) as (address, requests),
        serve_http(server, configure(folder / "recorded", tree, [address])) as replica,
    ):
        for query in queries:
            search(replica, query)
            recorded.append(requests.copy())
            requests.clear()
    return recorded


def replay(connections: Sequence[HTTPConnection], requests: Sequence[Request]) -> float:
    """Sends the requests at once, as a replica does, and reads the answers without parsing them."""
    started, pairs = perf_counter(), list(zip(requests, connections, strict=True))
    for request, connection in pairs:
        request.send(connection)
    for _, connection in pairs:
        connection.getresponse().read()
    return perf_counter() - started


def measure(servers: Servers, folder: Path) -> Result:
    server, tree = with_config_file(servers.ours), folder / "tree"
    queries = write_tree(tree)
    warm_up, queries = queries[:WARM_UP], queries[WARM_UP:]
    with opensearch.cluster(2, "2g") as nodes, ExitStack() as stack:
        manager = nodes[0].get("/_cluster/state/cluster_manager_node,nodes")
        nodes.sort(
            key=lambda node: node.name != manager["nodes"][manager["cluster_manager_node"]]["name"]
        )
        configure(folder, tree, [node.address for node in nodes])
        (building, indexer_memory), (again, second_memory) = (
            index(server, folder),
            index(server, folder),
        )
        nodes[0].wait_for_green(2)
        size = nodes[0].get("/bench/_stats")["_all"]["primaries"]["store"]["size_in_bytes"]
        os.sync()
        with serve_http(server, folder) as replica:
            for query in warm_up:
                search(replica, query)
        recorded = record(server, folder, tree, nodes[0], queries)

        replicas, starts = [], []
        for query in queries[:2]:
            started = perf_counter()
            replicas.append(stack.enter_context(serve_http(server, folder)))
            if not search(replicas[-1], query)[1]:
                raise ServerError(server.name, "did not answer its first search")
            starts.append(perf_counter() - started)
        connections = [stack.enter_context(closing(HTTPConnection(nodes[0].address))) for _ in "ab"]
        ours, direct = [], []
        for replica, query, requests in zip(cycle(replicas), queries, recorded, strict=False):
            ours.append(search(replica, query)[0])
            direct.append(replay(connections, requests))
        shares = [whole - part for whole, part in zip(ours, direct, strict=True)]

        nodes[0].kill()
        outcomes, until = [], perf_counter() + SECONDS_WITHOUT_A_NODE
        for replica, query in zip(cycle(replicas), cycle(queries)):
            outcomes.append(search(replica, query))
            if perf_counter() > until:
                break
        memory = max(peak_memory(replica.pid) for replica in replicas)
    failed = sum(not is_good for _, is_good in outcomes)
    return Result(
        title="A shared index",
        method=(
            f"{FILES * PASSAGES_PER_FILE:,} generated passages in {FILES:,} files. Two OpenSearch "
            f"nodes and two replicas share this machine. Each of {QUERIES} queries is sent through "
            "a replica over HTTP, and then its requests are sent to the cluster directly. At last "
            "the cluster manager, which is the replicas' first node, is killed."
        ),
        columns=["What", "Measured"],
        rows=[
            ["Indexing", f"{building:.0f} s, into {mebibytes(size)} for each copy"],
            ["Indexing again, with no change", f"{again:.1f} s"],
            ["Median query through a replica", milliseconds(median(ours))],
            ["Its requests sent directly", milliseconds(median(direct))],
            ["Our share, at the 90th percentile", milliseconds(quantiles(shares, n=10)[-1])],
            [
                f"Slowest of {len(outcomes):,} searches after the kill",
                milliseconds(max(seconds for seconds, _ in outcomes)),
            ],
        ],
        targets=[
            Target("Our median share of a query", median(shares) * 1e3, 10, "{:.1f} ms"),
            Target("A replica's peak memory", memory / MIB, 60, "{:.0f} MiB"),
            Target("From a replica's launch to its first hits", max(starts), 1, "{:.2f} s"),
            Target("Searches that fail after the kill", failed, 0, "{:.0f}"),
            Target(
                "The indexer's peak memory",
                max(indexer_memory, second_memory) / MIB,
                300,
                "{:.0f} MiB",
            ),
        ],
    )
