"""Runs each line of its input in DuckDB, and prints the seconds and the rows as a line of JSON."""

import json
import sys
from time import perf_counter

import duckdb

connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
for statement in sys.stdin:
    started = perf_counter()
    rows = connection.execute(statement).fetchall()
    print(json.dumps([perf_counter() - started, rows], default=str), flush=True)
