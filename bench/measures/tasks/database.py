"""Questions to a SQLite database, against DBHub. Python's sqlite3 has the answers."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from bench.measures.tasks.project import DATABASE
from bench.measures.tasks.task import Call, Script, Task, json_rows, matches, read
from bench.servers import Servers

TABLES = "SELECT group_concat(name) FROM sqlite_master WHERE type='table'"
PLANE = "SELECT * FROM planes WHERE tailnum='N14228'"
DELAYS = "SELECT origin,avg(dep_delay) FROM flights GROUP BY 1"
BOTH_SCHEMAS = "SELECT group_concat(sql) FROM sqlite_master WHERE name IN ('flights','airlines')"
BUSIEST = (
    "SELECT name,count(*) FROM flights JOIN airlines USING (carrier) "
    "GROUP BY 1 ORDER BY 2 DESC LIMIT 3"
)


def tasks(servers: Servers, project: Path) -> list[Task]:
    def select(sql: str) -> list[tuple[object, ...]]:
        with closing(sqlite3.connect(project / DATABASE)) as database:
            return database.execute(sql).fetchall()

    return [
        Task(
            "Names of tables",
            "Which tables does the flights database have?",
            _table_names(select(TABLES)),
            Script(servers.ours, [Call("list", {"uri": "db:///"})], matches(r"^db:///(\w+) ")),
            Script(servers.dbhub, [_sql(TABLES)], lambda reply: _table_names(_rows(reply))),
        ),
        Task(
            "One row",
            "What does the table planes say about N14228?",
            select(PLANE),
            Script(
                servers.ours,
                [read("db:///planes?limit=1"), read("db:///planes?where=tailnum.eq.N14228")],
                json_rows,
            ),
            Script(servers.dbhub, [_columns("planes"), _sql(PLANE)], _rows),
        ),
        Task(
            "SQL aggregate",
            "In the table flights, what is the average departure delay at each airport?",
            _rounded(select(DELAYS)),
            Script(
                servers.ours,
                [
                    read("db:///flights?limit=1"),
                    read("db:///flights?columns=origin,avg(dep_delay)"),
                ],
                lambda reply: _rounded(json_rows(reply)),
            ),
            Script(
                servers.dbhub,
                [_columns("flights"), _sql(DELAYS)],
                lambda reply: _rounded(_rows(reply)),
            ),
        ),
        Task(
            "SQL join",
            "Which 3 airlines, by name, have the most flights, and how many?",
            select(BUSIEST),
            Script(
                servers.ours,
                [read("db:///"), Call("query", {"sql": BUSIEST, "source": "db"})],
                json_rows,
            ),
            Script(servers.dbhub, [_sql(BOTH_SCHEMAS), _sql(BUSIEST)], _rows),
        ),
    ]


def _sql(statement: str) -> Call:
    return Call("execute_sql", {"sql": statement})


def _columns(table: str) -> Call:
    """Much shorter than what DBHub's own `search_objects` gives."""
    return _sql(f"SELECT group_concat(name) FROM pragma_table_info('{table}')")


def _rows(reply: str) -> list[tuple[object, ...]]:
    return [tuple(row.values()) for row in json.loads(reply)["data"]["statements"][0]["rows"]]


def _table_names(rows: Sequence[Sequence[object]]) -> list[str]:
    return sorted(re.findall(r"\b(?!sqlite_)\w+", str(rows[0][0])))


def _rounded(rows: Iterable[Sequence[object]]) -> list[tuple[object, str]]:
    """Versions of SQLite differ in the last digits of an average."""
    return [(group, f"{average:.9f}") for group, average in rows]
