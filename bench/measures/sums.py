"""A filtered, grouped sum: beside DuckDB on CSV and Parquet, and beside psql on PostgreSQL."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from bench.client import Client, connect
from bench.databases import make_postgres
from bench.fixtures import MIB
from bench.process import ServerError
from bench.report import Result, Target, mebibytes, milliseconds
from bench.sampling import interleave, medians
from bench.servers import ROOT, TOOLS, Server, Servers, with_arguments
from bench.usage import MAX_MEMORY_RATIO, peak_memory

ROWS = 3_000_000
ROUNDS = 7
MAX_MEMORY = 100 * MIB
FILES = {"CSV": ("orders.csv", 2), "Parquet": ("orders.parquet", 10)}  # with the allowed ratio

# The dates are in no order, so statistics cannot rule out any row group.
ORDERS = """
    SELECT
        n AS id,
        DATE '2022-01-01' + (hash(n || 'd') % 1096)::INTEGER AS placed,
        'customer' || hash(n || 'e') % 200000 || '@example.com' AS customer,
        ['Germany', 'France', 'United States', 'Japan', 'Brazil', 'India', 'Korea, Republic of',
         'Canada', 'Spain', 'Österreich', 'Norway', 'Kenya'][(1 + hash(n || 'c') % 12)::INTEGER]
            AS country,
        ['Sencha', 'Assam', 'Tea, green', 'Rooibos', 'Mug', 'Pot, 6" wide', 'Kettle', 'Strainer']
            [(1 + hash(n || 'p') % 8)::INTEGER] AS product,
        ['paid', 'shipped', 'open', 'returned'][(1 + hash(n || 's') % 4)::INTEGER] AS status,
        (1 + hash(n || 'q') % 9)::INTEGER AS quantity,
        (hash(n || 't') % 100000 * 0.01)::DECIMAL(10, 2) AS total
    FROM range({rows}) AS numbers (n)
"""
COLUMNS = """
    id bigint PRIMARY KEY, placed date, customer text, country text, product text, status text,
    quantity integer, total numeric(10, 2)
"""

Rows = list[list[Any]]
Run = Callable[[str], tuple[float, Rows]]  # from a statement or a day, to the seconds and the rows


@contextmanager
def duckdb() -> Iterator[Run]:
    command = [TOOLS / "fastmcp/bin/python", ROOT / "bench/duck.py"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as duck:

        def run(statement: str) -> tuple[float, Rows]:
            assert duck.stdin and duck.stdout
            print(statement.replace("\n", " "), file=duck.stdin, flush=True)
            seconds, rows = json.loads(duck.stdout.readline())
            return seconds, rows

        yield run


def psql(url: str, statement: str) -> tuple[float, Rows]:
    """Times the second run in a session, since our connection is warm too."""
    command = ["psql", "-XAtq", "-c", statement, "-c", r"\echo", "-c", r"\timing", "-c", statement]
    printed = subprocess.check_output([*command, url], text=True).split("\n\n")[1]
    *rows, timing = printed.splitlines()
    return float(timing.split()[1]) / 1000, [row.split("|") for row in rows]


def ask_peer(run: Run, table: str, day: str) -> tuple[float, Rows]:
    return run(f"SELECT country, sum(total) FROM {table} WHERE placed >= '{day}' GROUP BY 1")


def ask_ours(client: Client, table: str, day: str) -> tuple[float, Rows]:
    uri = f"{table}?columns=country,sum(total)&where=placed.ge.{day}"
    reply = client.request("resources/read", {"uri": uri})
    rows = json.loads(reply.result["contents"][0]["text"])
    return reply.seconds, [list(row.values()) for row in rows]


def compare(server: Server, folder: Path, table: str, peer: Run) -> tuple[float, float, int]:
    """Our time, the peer's time and our memory. Each round has its own day, to defeat caches."""
    with connect(server, folder) as client:
        ours: Run = partial(ask_ours, client, table)
        days = {run: count(1) for run in (ours, peer)}
        answers: dict[Run, list[dict[str, Decimal]]] = {ours: [], peer: []}

        def sample(run: Run) -> float:
            seconds, rows = run(f"2023-01-{next(days[run]):02}")
            # DuckDB reads the amounts in CSV as doubles, so its sums are not exact.
            answers[run].append({key: round(Decimal(str(total)), 2) for key, total in rows})
            return seconds

        seconds = medians(interleave([ours, peer], sample, rounds=ROUNDS))
        if answers[ours] != answers[peer] or not answers[ours][0]:
            raise ServerError(server.name, f"gave {answers[ours]}, and not {answers[peer]}")
        return seconds[ours], seconds[peer], peak_memory(client.pid)


def on_file(server: Server, duck: Run, file: Path, rows: int) -> tuple[float, float, int]:
    duck(f"COPY ({ORDERS.format(rows=rows)}) TO '{file}'")
    os.sync()
    return compare(server, file.parent, file.as_uri(), partial(ask_peer, duck, f"'{file}'"))


def on_postgres(server: Server, folder: Path, duck: Run) -> tuple[float, float, int]:
    file = folder / "load.csv"
    duck(f"COPY ({ORDERS.format(rows=ROWS)}) TO '{file}'")
    url = make_postgres(f"CREATE TABLE orders ({COLUMNS});\n\\copy orders FROM '{file}' CSV HEADER")
    file.unlink()
    os.sync()
    peer = partial(ask_peer, partial(psql, url), "orders")
    return compare(with_arguments(server, url), folder, "db:///orders", peer)


def measure(servers: Servers, folder: Path) -> Result:
    rows, targets = [], []
    with duckdb() as duck:
        version = duck("SELECT version()")[1][0][0]
        for kind, (name, ratio) in FILES.items():
            ours, peer, memory = on_file(servers.ours, duck, folder / name, ROWS)
            *_, large = on_file(servers.ours, duck, folder / name, 10 * ROWS)
            (folder / name).unlink()
            rows.append([kind, *map(milliseconds, (ours, peer)), *map(mebibytes, (memory, large))])
            targets += [
                Target(f"{kind}: a grouped sum, against DuckDB", ours / peer, ratio),
                Target(f"{kind}: its memory in MiB", memory / MIB, MAX_MEMORY / MIB, "{:.1f}"),
                Target(f"{kind}: memory for ten times the rows", large / memory, MAX_MEMORY_RATIO),
            ]
        ours, peer, memory = on_postgres(servers.ours, folder, duck)
    rows.append(["PostgreSQL", *map(milliseconds, (ours, peer)), mebibytes(memory), ""])
    targets.append(Target("PostgreSQL: a grouped sum, against psql", ours / peer, 1.1))
    return Result(
        title=f"A filtered, grouped sum of {ROWS:,} rows",
        method=(
            f"The median of {ROUNDS} queries in one process, with masking on. The peer is DuckDB "
            f"{version} from Python, which also wrote the files, or psql. All answers are compared."
        ),
        columns=["Table", "Resourcery", "Peer", "Peak memory", "With ten times the rows"],
        rows=rows,
        targets=targets,
    )
