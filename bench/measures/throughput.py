"""Reads per second over HTTP, and whether memory stays constant under that load."""

import json
import re
import subprocess
from pathlib import Path

from bench.client import encode
from bench.fixtures import SAMPLE, write_sample
from bench.http_client import HEADERS, STATELESS, STATELESS_META, Endpoint, serve_http
from bench.process import ServerError
from bench.report import Result, Target, mebibytes
from bench.servers import Server, Servers, with_arguments
from bench.usage import MAX_MEMORY_RATIO, private_memory

CONNECTIONS = 32
SECONDS = 5
TOKEN = "a-token-for-the-benchmark"
SUMMARY = 'function done(all) print("answered " .. all.requests .. " with " .. all.bytes) end'
FEW, MANY = 100_000, 1_000_000


def with_token(server: Server, file: Path) -> Server:
    """Makes Resourcery ask for TOKEN, which may read only `file`."""
    config = file.with_name("token.toml")
    config.write_text(
        f"[[auth.tokens]]\nname = 'bench'\ntoken = '{TOKEN}'\nallow = '{file.as_uri()}'"
    )
    return with_arguments(server, "--config", str(config))


def read_request(uri: str, token: str = TOKEN) -> tuple[dict[str, str], bytes]:
    """The headers and the body of a read without a session."""
    method = "resources/read"
    headers = HEADERS | {
        "authorization": f"Bearer {token}",
        "mcp-protocol-version": STATELESS,
        "mcp-method": method,
        "mcp-name": uri,
    }
    params = {"uri": uri, "_meta": STATELESS_META}
    return headers, encode({"id": 1, "method": method, "params": params})


def wrk(endpoint: Endpoint, uri: str, token: str, script: Path, *options: str) -> list[str]:
    """Writes wrk's Lua script to `script`, and returns a command that reads `uri` repeatedly."""
    headers, body = read_request(uri, token)
    script.write_text(f'wrk.method, wrk.body = "POST", {json.dumps(body.decode())}\n{SUMMARY}')
    named = [f"-H{name}: {value}" for name, value in headers.items()]
    return ["wrk", "-t1", f"-s{script}", *named, *options, endpoint.url]


def load(endpoint: Endpoint, file: Path, seconds: int) -> int:
    """Returns the number of answered reads. On average, an answer must be as long as the file."""
    options = f"-c{CONNECTIONS}", f"-d{seconds}s"
    command = wrk(endpoint, file.as_uri(), TOKEN, file.with_name("read.lua"), *options)
    run = subprocess.run(command, capture_output=True, text=True)
    found = re.search(r"answered (\d+) with (\d+)", run.stdout)
    count, size = map(int, found.groups()) if found else (0, 0)
    if count == 0 or size < count * file.stat().st_size or "Non-2xx" in run.stdout:
        raise ServerError(endpoint.name, f"failed under wrk: {run.stdout[:500]}{run.stderr}")
    return count


def measure(servers: Servers, folder: Path) -> Result:
    sample = write_sample(folder)
    ours = with_token(servers.ours, sample)

    with serve_http(servers.fastmcp, folder) as endpoint:
        load(endpoint, sample, 1)
        theirs = load(endpoint, sample, SECONDS) / SECONDS

    with serve_http(ours, folder) as endpoint:
        counts: list[int] = []
        memory = {}
        for reads in (FEW, MANY):
            while sum(counts) < reads:
                counts.append(load(endpoint, sample, 2))
            memory[reads] = private_memory(endpoint.pid)
        rate = sum(counts) / len(counts) / 2

    return Result(
        title="Reads over HTTP",
        method=(
            f"`wrk` reads the 4 KiB `{SAMPLE}` on {CONNECTIONS} connections, and shares the cores "
            "with the server. Ours checks a token and its `allow`; FastMCP checks nothing."
        ),
        columns=["Server", "Reads a second", f"Heap after {FEW:,}", f"After {MANY:,}"],
        rows=[
            [ours.name, f"{rate:,.0f}", *map(mebibytes, memory.values())],
            [servers.fastmcp.name, f"{theirs:,.0f}", "", ""],
        ],
        targets=[
            Target("FastMCP's reads a second over HTTP, against ours", theirs / rate, 1 / 40),
            Target(
                f"Memory after {MANY:,} reads, against {FEW:,}",
                memory[MANY] / memory[FEW],
                MAX_MEMORY_RATIO,
            ),
        ],
    )
