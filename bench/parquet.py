"""Writes plain Parquet files, and the oversized schemas that no library would write."""

import struct
from collections.abc import Mapping, Sequence

# Thrift's compact types, and Parquet's.
I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
INT64, BYTE_ARRAY = 2, 6

Field = tuple[int, int, bytes]  # the number, the type and the encoded value
Column = Sequence[int] | Sequence[str]


def parquet(groups: Sequence[Mapping[str, Column]]) -> bytes:
    """One row group for each mapping of names to columns."""
    data, written, rows = bytearray(), [], 0
    for group in groups:
        start, count = len(data), len(next(iter(group.values())))
        chunks = [_append_chunk(data, name, values) for name, values in group.items()]
        size = _number(2, len(data) - start, I64)
        written.append(_struct(_list(1, STRUCT, chunks), size, _number(3, count, I64)))
        rows += count
    columns = [leaf(name, _type_of(values)) for name, values in groups[0].items()]
    return with_schema([branch("root", len(columns)), *columns], bytes(data), written, rows)


def with_schema(
    schema: list[bytes], data: bytes = b"", groups: Sequence[bytes] = (), rows: int = 0
) -> bytes:
    """`schema` has each branch before its children."""
    footer = _struct(
        _number(1, 1), _list(2, STRUCT, schema), _number(3, rows, I64), _list(4, STRUCT, groups)
    )
    return b"PAR1" + data + footer + struct.pack("<I", len(footer)) + b"PAR1"


def leaf(name: str, kind: int = INT64) -> bytes:
    is_text = [_number(6, 0)] if kind == BYTE_ARRAY else []
    return _struct(_number(1, kind), _number(3, 0), (4, BINARY, _text(name)), *is_text)


def branch(name: str, children: int) -> bytes:
    return _struct(_number(3, 0), (4, BINARY, _text(name)), _number(5, children))


def _append_chunk(data: bytearray, name: str, values: Column) -> bytes:
    """Appends one uncompressed page, and returns the footer's entry for it."""
    page = b"".join(
        struct.pack("<q", one)
        if isinstance(one, int)
        else struct.pack("<I", len(one)) + one.encode()
        for one in values
    )
    layout = _struct(_number(1, len(values)), _number(2, 0), _number(3, 3), _number(4, 3))
    header = _struct(
        _number(1, 0), _number(2, len(page)), _number(3, len(page)), (5, STRUCT, layout)
    )
    offset, size = len(b"PAR1") + len(data), len(header) + len(page)
    data += header + page
    about = _struct(
        _number(1, _type_of(values)),
        _list(2, I32, [_varint(0)]),
        _list(3, BINARY, [_text(name)]),
        _number(4, 0),
        *(
            _number(n, value, I64)
            for n, value in [(5, len(values)), (6, size), (7, size), (9, offset)]
        ),
    )
    return _struct(_number(2, offset, I64), (3, STRUCT, about))


def _type_of(values: Column) -> int:
    return INT64 if isinstance(values[0], int) else BYTE_ARRAY


def _struct(*fields: Field) -> bytes:
    encoded, previous = [], 0
    for number, kind, value in fields:
        encoded += [bytes([(number - previous) << 4 | kind]), value]
        previous = number
    return b"".join(encoded) + b"\0"


def _list(number: int, kind: int, items: Sequence[bytes]) -> Field:
    size = len(items)
    head = bytes([size << 4 | kind]) if size < 15 else bytes([0xF0 | kind]) + _varint(size)
    return number, LIST, head + b"".join(items)


def _number(number: int, value: int, kind: int = I32) -> Field:
    return number, kind, _varint(value << 1)


def _text(text: str) -> bytes:
    return _varint(len(text)) + text.encode()


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
