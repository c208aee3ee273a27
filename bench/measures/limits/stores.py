"""Limits of the sources that keep their content on this machine: SQLite, logs and git."""

import itertools
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random

from bench.client import Client, connect
from bench.databases import users
from bench.fixtures import KIB, MIB
from bench.measures.limits.case import (
    LONG_WORK_SECONDS,
    Attempt,
    Case,
    Outcome,
    ask,
    made,
    observed,
    read_attempt,
    repeated,
    request_attempt,
    write,
)
from bench.repository import write_repository
from bench.servers import Server

SQL = "[sources.db]\nkind = 'sql'\nurl = 'a.db'\nquery_tool = true\n"
LOGS = "[sources.logs]\nkind = 'logs'\nstreams.app = 'app.log*'\n"
GIT = "[sources.git]\nkind = 'git'\npath = 'repo'\n"
ENDLESS_QUERY = (
    "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT max(n) FROM s"
)
WIDE_ROW = f"CREATE TABLE t (a); INSERT INTO t VALUES (hex(zeroblob({8 * MIB + 1})));"


def database(script: str) -> Callable[[Path], None]:
    def make(file: Path) -> None:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(script)

    return make


def query_attempt(sql: str, limits: str = "") -> Attempt:
    params = {"name": "query", "arguments": {"source": "db", "sql": sql}}
    return request_attempt(
        "tools/call", params, {"a.db": database(users(1000))}, f"{SQL}[limits]\n{limits}"
    )


def locked(server: Server, folder: Path) -> Outcome:
    write(folder, SQL, {"a.db": database(users(1))})
    with closing(sqlite3.connect(folder / "a.db")) as writer, connect(server, folder) as client:
        writer.execute("BEGIN EXCLUSIVE")
        return ask(client, "resources/read", {"uri": "db:///users"})


def rotations(log: Path) -> None:
    for number in range(501):
        Path(f"{log}.{number + 1}").write_text("2024-01-15T09:30:00Z INFO started\n")


def repository(*sizes: int) -> Callable[[Path], None]:
    """One commit, with a text file of each size."""

    def text(number: int, size: int) -> str:
        return (f"{number:063}\n" * (size // 64 + 1))[:size]

    return lambda folder: write_repository(
        folder, [{f"{number}.txt": text(number, size) for number, size in enumerate(sizes)}]
    )


def huge_tree(folder: Path) -> None:
    """The head's tree is a loose object whose header only claims its size."""
    write_repository(folder, [{}])
    person = "Ada <ada@example.com> 1 +0000"
    commit = f"tree {'a' * 40}\nauthor {person}\ncommitter {person}\n\nChange\n"
    (folder / "refs/heads/main").write_text("b" * 40)
    for digit, text in [("a", f"tree {512 * MIB + 1}\0"), ("b", f"commit {len(commit)}\0{commit}")]:
        (folder / "objects" / (digit * 2)).mkdir(exist_ok=True)
        (folder / "objects" / (digit * 2) / (digit * 38)).write_bytes(zlib.compress(text.encode()))


def log_with_fields(count: int) -> str:
    fields = " ".join(f"k{number}=1" for number in range(count))
    return f"time=2024-01-15T09:30:00Z level=info msg=started {fields}\n"


def count_fields(client: Client) -> str:
    row = client.read_rows("logs:///app?as=json")[1][0]
    return f"{sum(name.startswith('k') for name in row)} fields"


def unlike_entries() -> str:
    """Each has words of its own, so no two share a pattern."""
    chance = Random(1)
    words = ("".join(chance.choices("abcdefghijklmnop", k=7)) for _ in itertools.count())
    entries = (" ".join(itertools.islice(words, 5)) for _ in range(1100))
    return "".join(f"2024-01-15T09:30:00Z INFO {entry}\n" * 3 for entry in entries)


CASES = [
    Case("`timeout`", "1 s", query_attempt(ENDLESS_QUERY, "timeout = '1s'"), wait=1),
    Case("`tool`, for a query", "`tool` limit", query_attempt("SELECT * FROM users")),
    Case("A SQL statement", "256 KiB", query_attempt("SELECT 1 AS ".ljust(256 * KIB + 1, "a"))),
    Case(
        "A row of a database", "16 MiB", read_attempt("db:///t", {"a.db": database(WIDE_ROW)}, SQL)
    ),
    Case(
        "A view of rows",
        "16 MiB",
        read_attempt("db:///users?tail=1", {"a.db": database(users(190_000))}, SQL),
    ),
    Case("The wait for a lock", "5 s", locked, wait=5),
    Case("Files of a log stream", "500", read_attempt("logs:///app", {"app.log": rotations}, LOGS)),
    Case(
        "An entry of a log",
        "64 MiB",
        read_attempt(
            "logs:///app?as=patterns",
            {"app.log": repeated(f"  {'x' * 61}\n", MIB, "2024-01-15T09:30:00Z INFO started\n")},
            LOGS,
        ),
    ),
    Case(
        "Fields of a log",
        "300",
        read_attempt("logs:///app?as=stats", {"app.log": log_with_fields(301)}, LOGS),
    ),
    Case(
        "Fields in a log's row",
        "1,000 fields",
        observed(count_fields, {"app.log": log_with_fields(1001)}, LOGS),
    ),
    Case(
        "Patterns",
        "1,000",
        read_attempt("logs:///app?as=patterns", {"app.log": made(unlike_entries)}, LOGS),
    ),
    Case(
        "Rows that are searched",
        "16 MiB",
        read_attempt(
            "search:///?q=none&mode=literal&in=db",
            {"a.db": database(users(250_000))},
            SQL + "search = true",
        ),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Commits that are searched",
        "10,000",
        read_attempt(
            "search:///?q=none&mode=literal&in=git",
            {"repo": lambda folder: write_repository(folder, [{}] * 10_001)},
            GIT + "search = true",
        ),
    ),
    Case(
        "A file for `changed`",
        "8 MiB",
        read_attempt("git:///commits?changed=x", {"repo": repository(8 * MIB + 1)}, GIT),
    ),
    Case("An object of git", "512 MiB", read_attempt("git:///files", {"repo": huge_tree}, GIT)),
    Case(
        "`limit` of commits",
        "10,000",
        read_attempt("git:///commits?limit=10001", {"repo": repository(1)}, GIT),
    ),
    Case(
        "A file in history",
        "64 MiB",
        read_attempt("git:///files/0.txt", {"repo": repository(64 * MIB + 1)}, GIT),
    ),
    Case(
        "A file in a patch",
        "8 MiB",
        read_attempt("git:///commits/main", {"repo": repository(8 * MIB + 1)}, GIT),
    ),
    Case(
        "A patch",
        "16 MiB",
        read_attempt(
            "git:///commits/main",
            {"repo": repository(8 * MIB, 8 * MIB, 1)},
            GIT + "[limits]\nread = '32 MiB'",
        ),
    ),
]
