"""Creates tables that grow in rows, columns, row groups or sheets, and the questions to each."""

import gzip
import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from bench.databases import make_sqlite, users
from bench.measures.growth.files import serve_files
from bench.measures.growth.job import LINEAR, Job, read, search
from bench.packed import sheet, workbook, zip_file
from bench.parquet import parquet

HEADER = ["id", "name", "region"]
GROUP_ROWS = 100


def questions(folder: Path, count: int) -> list[Job]:
    url = make_sqlite(users(count), folder)
    served = serve_files(folder, f"[sources.db]\nkind = 'sql'\nurl = '{url}'")
    rows = _rows(count)
    csv = _csv(HEADER, rows)
    (served / "a.csv").write_text(csv)
    (served / "a.csv.gz").write_bytes(gzip.compress(csv.encode()))
    objects = [dict(zip(HEADER, row, strict=True)) for row in rows]
    (served / "a.json").write_text(json.dumps(objects))
    (served / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in objects))
    total, last = str(count * (count + 1) // 2), f"Customer {count}"
    join = 'SELECT sum(u.id) FROM "files:///a.csv" a JOIN "db:///users" u ON u.name = a.name'
    grouped = 'SELECT count(*) FROM (SELECT name FROM "files:///a.csv" GROUP BY 1)'
    return [
        *(
            read(f"a sum of `{name}`", LINEAR, f"files:///{name}?columns=sum(id)", total)
            for name in ["a.csv", "a.csv.gz", "a.json", "a.jsonl"]
        ),
        read("a sum in a database", LINEAR, "db:///users?columns=sum(id)", total),
        read("a few groups", LINEAR, "files:///a.csv?columns=region,median(id)", "median"),
        read("`distinct`", LINEAR, "files:///a.csv?columns=distinct(name)", str(count)),
        read("statistics", LINEAR, "files:///a.csv?as=stats", str(count)),
        read("all parts of `where`", LINEAR, "files:///a.csv?where=id.gt.1", last),
        read("the first part of `order`", LINEAR, "files:///a.csv?order=-id", last, whole=False),
        read(
            "the first part of a group for each row",
            LINEAR,
            "files:///a.csv?columns=name,count()",
            "Customer 1",
            whole=False,
        ),
        read("a join across sources", LINEAR, f"query:///?sql={join}", total),
        read("`GROUP BY` in SQL", LINEAR, f"query:///?sql={grouped}", str(count)),
    ]


def columns(folder: Path, count: int) -> list[Job]:
    served, names = serve_files(folder), [f"c{number}" for number in range(count)]
    rows = [[number] * count for number in range(100)]
    (served / "a.csv").write_text(_csv(names, rows))
    (served / "a.json").write_text(json.dumps([dict(zip(names, row, strict=True)) for row in rows]))
    (served / "a.parquet").write_bytes(parquet([dict.fromkeys(names, range(100))]))
    (served / "a.xlsx").write_bytes(zip_file(workbook([sheet([names, *rows])])))
    return [
        read(f"{what} of `{name}`", LINEAR, f"files:///{name}?{view}", names[-1])
        for name in ["a.csv", "a.json", "a.parquet", "a.xlsx"]
        for what, view in [("statistics", "as=stats"), ("CSV", "as=csv")]
    ]


def row_groups(folder: Path, count: int) -> list[Job]:
    rows = count * GROUP_ROWS
    ids = [range(start + 1, start + GROUP_ROWS + 1) for start in range(0, rows, GROUP_ROWS)]
    content = parquet([{"id": own, "name": [f"Customer {n}" for n in own]} for own in ids])
    (serve_files(folder) / "a.parquet").write_bytes(content)
    uri = "files:///a.parquet"
    return [
        read("its metadata", LINEAR, f"{uri}?as=meta", str(rows)),
        read("a sum", LINEAR, f"{uri}?columns=sum(id)", str(rows * (rows + 1) // 2)),
        read("all parts", LINEAR, f"{uri}?as=json", f"Customer {rows}"),
    ]


def sheet_rows(folder: Path, count: int) -> list[Job]:
    content = zip_file(workbook([sheet([HEADER, *_rows(count)])]))
    (serve_files(folder) / "a.xlsx").write_bytes(content)
    uri, last = "files:///a.xlsx", f"Customer {count}"
    return [
        read("a sum", LINEAR, f"{uri}?columns=sum(id)", str(count * (count + 1) // 2)),
        read("all parts as JSON", LINEAR, f"{uri}?as=json", last),
        read("all parts as text", LINEAR, f"{uri}?as=text", last),
        search("literal", last, "a.xlsx"),
    ]


def sheets(folder: Path, count: int) -> list[Job]:
    content = zip_file(workbook([sheet([HEADER, *_rows(20)])] * count))
    (serve_files(folder) / "a.xlsx").write_bytes(content)
    uri, last = "files:///a.xlsx", f"S{count - 1}"
    return [
        read("the last sheet", LINEAR, f"{uri}?sheet={last}", "Customer 20"),
        read("the outline", LINEAR, f"{uri}?as=outline", last),
        read("all as text", LINEAR, f"{uri}?as=text", last),
    ]


def _csv(header: list[str], rows: Iterable[Iterable[str | int]]) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in chain([header], rows))


def _rows(count: int) -> list[list[str | int]]:
    return [[number, f"Customer {number}", f"r{number % 7}"] for number in range(1, count + 1)]
