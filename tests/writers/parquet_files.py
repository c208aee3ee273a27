"""Writes Parquet files with pyarrow and DuckDB. Beside each goes NAME.json, with questions and the
answers that those libraries read back."""

import base64
import json
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def shown(value):
    """A value as Resourcery documents it."""
    match value:
        case dict():
            return {str(key): shown(item) for key, item in value.items()}
        case list():
            return [shown(item) for item in value]
        case datetime() | time():
            text = value.replace(tzinfo=None).isoformat(timespec="microseconds")
            return text.rstrip("0").rstrip(".") + ("Z" if value.tzinfo else "")
        case Decimal():
            return f"{value:f}"
        case bytes():
            return base64.b64encode(value).decode()
        case date() | UUID():
            return str(value)
        case int() if abs(value) > 2**53:
            return str(value)
    return value


def expect(name, answers):
    Path(f"{name}.json").write_text(json.dumps(shown(answers)))


def expect_rows(name):
    rows = pq.read_table(name).to_pylist(maps_as_pydicts="strict")
    expect(name, {"as=json": rows})


def every_type():
    moments = [datetime(2024, 1, 15, 9, 30, 0, 250000), datetime(1969, 12, 31, 23, 59, 59, 1000)]
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    columns = {
        "flag": (pa.bool_(), [True, False]),
        "i8": (pa.int8(), [-128, 127]),
        "i64": (pa.int64(), [-(2**63), 7]),
        "u32": (pa.uint32(), [2**32 - 1, 0]),
        "u64": (pa.uint64(), [2**64 - 1, 3]),
        "f16": (pa.float16(), [1.5, -0.25]),
        "f32": (pa.float32(), [0.5, -3.25]),
        "f64": (pa.float64(), [0.1, -1e300]),
        "d9": (pa.decimal128(9, 2), [Decimal("-0.05"), Decimal("1200.70")]),
        "d18": (pa.decimal128(18, 0), [Decimal(-(10**17)), Decimal(0)]),
        "d38": (pa.decimal128(38, 20), [Decimal("-123456789012345678.5"), Decimal("1e-20")]),
        "d76": (pa.decimal256(76, 3), [Decimal("9" * 73 + ".999"), Decimal(-(2**200))]),
        "day": (pa.date32(), [date(9999, 12, 31), date(1900, 2, 28)]),
        "ms": (pa.timestamp("ms"), moments),
        "us": (pa.timestamp("us", "UTC"), moments),
        "ns": (pa.timestamp("ns"), moments),
        "clock": (pa.time32("ms"), [time(9, 30), time(23, 59, 59, 5000)]),
        "fine": (pa.time64("ns"), [time(0), time(1, 2, 3, 4)]),
        "text": (pa.string(), ['Größer "茶"\n', ""]),
        "bytes": (pa.binary(), [b"\xff\x00", b""]),
        "fixed": (pa.binary(2), [b"ab", b"\x00\x01"]),
        "uuid": (pa.uuid(), [UUID(int=2**127 + 5).bytes, UUID(int=0).bytes]),
        "nothing": (pa.null(), [None, None]),
        "matrix": (pa.list_(pa.list_(pa.int64())), [[[1, None], [], None, [2]], []]),
        "point": (point, [{"x": 1, "tags": ["a", None]}, {"x": None, "tags": None}]),
        "points": (
            pa.list_(point),
            [[{"x": 1, "tags": []}, None, {"x": 2, "tags": ["b"]}], [None]],
        ),
        "prices": (pa.map_(pa.string(), pa.decimal128(5, 2)), [{"a": 1, "b": None}, {}]),
        "by_id": (pa.map_(pa.int32(), point), [{7: {"x": 1, "tags": ["c", "d"]}, 8: None}, {}]),
    }
    return pa.table(
        {name: pa.array([a, None, b] * 200, kind) for name, (kind, (a, b)) in columns.items()}
    )


def types():
    table = every_type()
    small = {"row_group_size": 250, "data_page_size": 64, "write_batch_size": 35}
    deltas = {"text": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY"}
    deltas |= {
        "fixed": "DELTA_BYTE_ARRAY",
        "i64": "DELTA_BINARY_PACKED",
        "f64": "BYTE_STREAM_SPLIT",
    }
    variants = {
        codec: {"compression": codec} for codec in ["gzip", "zstd", "lz4", "brotli", "none"]
    }
    variants |= {
        "snappy": {"write_page_checksum": True, "write_page_index": True},
        "v2": {"data_page_version": "2.0", "compression": "zstd", "store_decimal_as_integer": True},
        "deltas": {"use_dictionary": False, "column_encoding": deltas},
        "deltas2": {"use_dictionary": False, "column_encoding": deltas, "data_page_version": "2.0"},
        "old": {
            "use_deprecated_int96_timestamps": True,
            "use_compliant_nested_type": False,
            "store_schema": False,
        },
    }
    for name, options in variants.items():
        pq.write_table(table, f"{name}.parquet", **small, **options)
        expect_rows(f"{name}.parquet")
    pq.write_table(table.slice(0, 0), "empty.parquet")
    expect_rows("empty.parquet")

    duck = duckdb.connect()
    duck.register("source", table.drop_columns(["f16", "d76"]))
    for version in ["V1", "V2"]:
        name = f"duckdb-{version}.parquet"
        duck.execute(f"COPY source TO '{name}' (PARQUET_VERSION {version})")
        expect_rows(name)

    # Python's own values cannot show these.
    duck.execute("""COPY (SELECT 0.1::FLOAT AS f, 'NaN'::DOUBLE AS n, '{"a": [1, 2]}'::JSON AS j,
        INTERVAL '14 months 3 days 4.5 seconds' AS i,
        TIMESTAMP_NS '2024-01-15 09:30:00.123456789' AS t) TO 'odd.parquet'""")
    row = {"f": 0.1, "n": "NaN", "j": {"a": [1, 2]}, "i": "P14M3DT4.5S"}
    expect("odd.parquet", {"as=json": [row | {"t": "2024-01-15T09:30:00.123456789"}]})


def questions():
    """Every column rises with the row, so that statistics rule out most row groups."""
    rows = [
        {
            "id": n - 500,
            "big": 2**63 - 500 + n,
            "placed": datetime(2024, 1, 1) + timedelta(hours=7 * n),
            "total": None if n < 150 else Decimal(n - 600) / 4,
            "weight": n / 8,
            "name": f"{'aAéz'[n // 250]}{n:04}{'x' * 80}",
            "buyer": {"land": ["NO", "DE", "JP"][n % 3]},
        }
        for n in range(1000)
    ]
    kinds = {"id": pa.int32(), "big": pa.uint64(), "placed": pa.timestamp("us")}
    kinds |= {"total": pa.decimal128(20, 2), "weight": pa.float32(), "name": pa.string()}
    table = pa.Table.from_pylist(rows, pa.schema(kinds | {"buyer": pa.struct({"land": "string"})}))
    pq.write_table(table, "pyarrow.parquet", row_group_size=100)
    duck = duckdb.connect()
    duck.execute("COPY (FROM 'pyarrow.parquet') TO 'duckdb.parquet'")
    filters = {
        "id.ge.399": "id >= 399",
        "id.lt.-400": "id < -400",
        "id.in.-500,499": "id IN (-500, 499)",
        f"big.ge.{2**63 + 99}": f"big >= {2**63 + 99}",
        "placed.gt.2024-09-01T12:00": "placed > '2024-09-01 12:00:00'",
        "month(placed).eq.2024-03": "strftime(placed, '%Y-%m') = '2024-03'",
        "total.le.-100.25": "total <= -100.25",
        "total.null.true": "total IS NULL",
        "total.not.null": "total IS NOT NULL",
        "weight.eq.12.375": "weight = 12.375",
        f"name.eq.{rows[599]['name']}": f"name = '{rows[599]['name']}'",
        "buyer.land.eq.DE": "buyer.land = 'DE'",
    }
    columns = """buyer.land AS "buyer.land", count(*) AS "count()", sum(id)::INT AS "sum(id)",
        max(placed) AS "max(placed)" """
    for name in ["pyarrow.parquet", "duckdb.parquet"]:
        answers = {}
        for ours, sql in filters.items():
            found = duck.execute(
                f"SELECT {columns} FROM '{name}' WHERE {sql} GROUP BY 1 ORDER BY 1"
            )
            keys = [column[0] for column in found.description]
            answer = [dict(zip(keys, row, strict=True)) for row in found.fetchall()]
            answers[f"columns={','.join(keys)}&where={ours}"] = answer
        expect(name, answers)


globals()[sys.argv[1]]()
