"""The instructions of one small read, and the memory at rest, compared with an earlier release.

callgrind counts the same on a busy machine as on an idle one. It does not count the kernel's work.
"""

import os
import re
import signal
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from bench.client import connect
from bench.fixtures import write_sample
from bench.http_client import serve_http
from bench.measures.throughput import read_request, with_token
from bench.process import ServerError, deadline
from bench.report import Result, Target, mebibytes
from bench.servers import Server, Servers
from bench.usage import peak_memory

# The difference between two runs leaves out starting and stopping.
FEW, MANY = 100, 1100
STARTS = 9

Reads = Callable[[Server, Path, int], None]


def stop(pid: int, counts: Path) -> None:
    """Lets callgrind write its counts, which it cannot do when it is killed."""
    os.kill(pid, signal.SIGTERM)
    with deadline("callgrind", "wrote no counts"):
        while not (counts.exists() and "\ntotals:" in counts.read_text()):
            time.sleep(0.05)


def over_stdio(server: Server, sample: Path, count: int) -> None:
    with connect(server, sample.parent) as client:
        for _ in range(count):
            client.time_read(server.read(sample), sample.read_text())
        stop(client.pid, sample.with_name("counts"))


def over_http(server: Server, sample: Path, count: int) -> None:
    headers, body = read_request(sample.as_uri())
    with serve_http(with_token(server, sample), sample.parent) as endpoint:
        with closing(HTTPConnection(endpoint.address)) as connection:
            for _ in range(count):
                connection.request("POST", "/mcp", body, headers)
                if len(reply := connection.getresponse().read()) < sample.stat().st_size:
                    raise ServerError(server.name, f"answered with {reply!r}")
        stop(endpoint.pid, sample.with_name("counts"))


def under_callgrind(server: Server, counts: Path, *options: str) -> Server:
    valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={counts}", *options]
    return replace(server, command=lambda folder: [*valgrind, *server.command(folder)])


def per_read(server: Server, reads: Reads, sample: Path) -> float:
    counts = sample.with_name("counts")
    counted = under_callgrind(server, counts)

    def total(count: int) -> int:
        counts.unlink(missing_ok=True)
        reads(counted, sample, count)
        return int(re.findall(r"^totals: (\d+)", counts.read_text(), re.MULTILINE)[0])

    few = total(FEW)
    return (total(MANY) - few) / (MANY - FEW)


def drop_from_page_cache(program: str | Path) -> None:
    """A program that was just written is cached in large pieces, and each is resident whole."""
    with Path(program).open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def at_rest(server: Server, sample: Path) -> int:
    with connect(server, sample.parent) as client:
        client.time_read(server.read(sample), sample.read_text())
        return peak_memory(client.pid)


def measure(servers: Servers, folder: Path) -> Result:
    sample, both = write_sample(folder), [servers.ours, servers.earlier]
    rows, targets = [], []
    for name, reads in [("stdio", over_stdio), ("HTTP", over_http)]:
        ours, earlier = (per_read(server, reads, sample) for server in both)
        rows.append([f"Instructions of a read on {name}", f"{ours:,.0f}", f"{earlier:,.0f}"])
        targets.append(
            Target(f"{rows[-1][0]}, against {servers.earlier.name}", ours / earlier, 0.6)
        )
    for server in both:
        drop_from_page_cache(server.command(folder)[0])
    ours, earlier = (median(at_rest(server, sample) for _ in range(STARTS)) for server in both)
    rows.append(["Memory at rest", mebibytes(ours), mebibytes(earlier)])
    targets.append(Target(f"Memory at rest, against {servers.earlier.name}", ours / earlier, 1))
    return Result(
        title="Instructions and memory, against an earlier release",
        method=(
            f"callgrind's count for {MANY:,} reads of 4 KiB, less that for {FEW}. Over HTTP, each "
            f"read has a token. Memory is resident after one read; the median of {STARTS} starts."
        ),
        columns=["What", *(server.name for server in both)],
        rows=rows,
        targets=targets,
    )
