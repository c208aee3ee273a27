"""Limits on questions to tables, on Parquet files and workbooks, and on SQL across sources."""

import json
import struct
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from bench.client import Client
from bench.fixtures import GIB, KIB, MIB
from bench.measures.limits.case import (
    LONG_WORK_SECONDS,
    Attempt,
    Case,
    Content,
    made,
    numbered,
    observed,
    read_attempt,
    repeated,
    sparse,
    view_attempt,
)
from bench.packed import relationships, sheet, workbook, zip_file
from bench.parquet import branch, leaf, parquet, with_schema

SMALL_SHEET = sheet([["a"], [1]])
ODS = "urn:oasis:names:tc:opendocument:xmlns"
COUNTING = "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT {}) "


def parquet_attempt(make: Callable[[], bytes]) -> Attempt:
    return view_attempt("a.parquet", "as=json", made(make))


def long_footer(file: Path) -> None:
    sparse(33 * MIB, b"PAR1")(file)
    with file.open("ab") as output:
        output.write(struct.pack("<I", 32 * MIB + 1) + b"PAR1")


def sheet_attempt(make: Callable[[], str]) -> Attempt:
    return view_attempt("a.xlsx", "as=json", made(lambda: zip_file(workbook([make()]))))


def large_part(name: str, size: int) -> Attempt:
    members = workbook([SMALL_SHEET]) | {
        "xl/_rels/sheet0.xml.rels": relationships([("comments", "comments.xml")]),
        "xl/comments.xml": "<comments/>",
    }
    return view_attempt("a.xlsx", "as=json", made(lambda: zip_file(members, {name: size})))


def merged_cells(count: int) -> str:
    merges = "".join(f'<mergeCell ref="A{n + 3}:B{n + 3}"/>' for n in range(count))
    return sheet([["a"], [1]], f"<mergeCells>{merges}</mergeCells>")


def repeated_cells(rows: int, columns: int) -> bytes:
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="float" '
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}office:value="1"/>'
    content = (
        f'<office:document-content xmlns:office="{ODS}:office:1.0" xmlns:table="{ODS}:table:1.0">'
        f'<office:body><office:spreadsheet><table:table table:name="a">{row}</table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zip_file({"mimetype": kind, "content.xml": content})


def sql_uri(sql: str) -> str:
    return f"query:///?sql={quote(sql, safe=',()*:/')}"


def sql_attempt(sql: str, rows: Content = "a\n1\n") -> Attempt:
    return read_attempt(sql_uri(sql), {"a.csv": rows})


def nested_statement(levels: int) -> str:
    table = sql_uri(nested_statement(levels - 1)) if levels > 1 else "files:///a.csv"
    return f'SELECT * FROM "{table}"'


def question(query: str, rows: Content) -> Attempt:
    return view_attempt("a.csv", query, rows)


def estimated(client: Client) -> str:
    column = json.loads(client.read_parts("files:///a.csv?as=stats")[1][0])["columns"][0]
    return f"Estimated: {column.get('estimated')}"


SPARSE_ROWS = json.dumps([{f"k{number}": 1 for number in range(2000)}, *[{}] * 8000])
TABLES = " UNION ".join(f'SELECT * FROM "files:///a.csv?limit={n + 1}"' for n in range(33))
SELF_JOIN = 'SELECT max(x.a + y.a) FROM "files:///a.csv" x, "files:///a.csv" y'

CASES = [
    Case(
        "Cells in a row of CSV",
        "500,000",
        question("as=json", repeated("1,", 500_000, "a,b\n1,2\n", "1\n")),
    ),
    Case(
        "Columns of `as=stats`", "2,000", question("as=stats", numbered("k#,", 2000, end="z\n1\n"))
    ),
    Case(
        "Rows times keys",
        "too many different keys",
        view_attempt("a.json", "as=stats", SPARSE_ROWS),
    ),
    Case("Groups", "500,000", question("columns=a,count()", numbered("#\n", 500_001, "a\n"))),
    Case(
        "Memory of groups",
        "192 MiB",
        question("columns=a,count()", numbered(f"# {'x' * 4 * KIB}\n", 50_000, "a\n")),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Values for `distinct`",
        "estimate",
        question("columns=distinct(a)", numbered("#\n", 4_000_001, "a\n")),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Values for `top`",
        "top",
        observed(estimated, {"a.csv": numbered("k#\n", 400_001, "a\nk1\n")}),
        wait=LONG_WORK_SECONDS,
    ),
    Case("A Parquet footer", "32 MiB", view_attempt("a.parquet", "as=json", long_footer)),
    Case(
        "Fields of Parquet",
        "100,000",
        parquet_attempt(lambda: with_schema([branch("root", 100_000), *[leaf("a")] * 100_000])),
    ),
    Case(
        "Levels of Parquet",
        "60",
        parquet_attempt(lambda: with_schema([*[branch("a", 1)] * 61, leaf("a")])),
    ),
    Case(
        "Paths of Parquet",
        "64 MiB",
        parquet_attempt(
            lambda: with_schema([branch("root", 1), branch("a" * MIB, 64), *[leaf("a")] * 64])
        ),
    ),
    Case(
        "A row of Parquet",
        "16 MiB",
        parquet_attempt(lambda: parquet([{"a": ["x" * (16 * MIB + 1)]}])),
    ),
    Case("A sheet", "4 GiB", large_part("xl/sheet0.xml", 4 * GIB + 1)),
    Case("Shared text of a workbook", "512 MiB", large_part("xl/sharedStrings.xml", 512 * MIB + 1)),
    Case("Styles of a workbook", "64 MiB", large_part("xl/styles.xml", 64 * MIB + 1)),
    Case("Comments of a sheet", "64 MiB", large_part("xl/comments.xml", 64 * MIB + 1)),
    Case("Columns of a sheet", "16,384", sheet_attempt(lambda: sheet([range(16_385)]))),
    Case(
        "Merged cells",
        "2,000,000",
        sheet_attempt(lambda: merged_cells(2_000_001)),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Text in a sheet's row", "16 MiB", sheet_attempt(lambda: sheet([["x" * (8 * MIB + 1)] * 2]))
    ),
    Case(
        "A sheet's row as stored",
        "64 MiB",
        sheet_attempt(lambda: SMALL_SHEET.replace("</row>", " " * 65 * MIB + "</row>", 1)),
    ),
    Case(
        "Cells of an `.ods` file",
        "4,000,000",
        view_attempt("a.ods", "as=json", made(lambda: repeated_cells(4001, 1000))),
    ),
    Case(
        "An `.xls` file",
        "256 MiB",
        view_attempt("a.xls", "as=json", sparse(256 * MIB + 1, bytes.fromhex("d0cf11e0a1b11ae1"))),
    ),
    Case(
        "A statement across sources", "15 KiB", sql_attempt("SELECT 1 AS ".ljust(15 * KIB + 1, "a"))
    ),
    Case("Its tables", "32", sql_attempt(TABLES)),
    Case("Its levels", "3", sql_attempt(nested_statement(4))),
    Case(
        "Its rows",
        "50 million",
        sql_attempt(SELF_JOIN, numbered("#\n", 7100, "a\n")),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Its memory",
        "256 MiB",
        sql_attempt(COUNTING.format(300) + f"SELECT zeroblob({MIB}), n FROM s ORDER BY -n"),
    ),
    Case("One of its values", "4 MiB", sql_attempt(f"SELECT length(randomblob({4 * MIB + 1}))")),
]
