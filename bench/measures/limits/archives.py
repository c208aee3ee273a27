"""Limits on compressed files, archives and mail."""

import gzip
import lzma
import struct
import zlib

from bench.fixtures import GIB, KIB, MIB
from bench.measures.limits.case import Case, made, read_attempt, repeated, sparse, view_attempt
from bench.packed import mailbox, tar_file, zip_file

MESSAGE = "From: ada@example.com\nSubject: Tea\n"
# A frame that asks for a window of 2^28 bytes, with one raw block of one byte.
WIDE_ZSTANDARD = bytes.fromhex("28b52ffd 00 90 090000 78")


def nested_zip(levels: int) -> bytes:
    return zip_file({"a.zip": nested_zip(levels - 1)} if levels > 1 else {"a.txt": "text"})


def long_names(count: int) -> bytes:
    """Each name takes 32 KiB."""
    return zip_file({str(number).ljust(32 * KIB, "x"): "" for number in range(count)})


def many_entries() -> bytes:
    """Each file is below 100 folders of its own, which count too."""
    return zip_file({f"{number}/{'d/' * 99}a": "" for number in range(2476)})


def wide_xz() -> bytes:
    """Claims a window of 192 MiB, which would take 2 GiB to compress with."""
    packed = bytearray(lzma.compress(b"text", preset=0))
    packed[16] = 31
    packed[20:24] = struct.pack("<I", zlib.crc32(packed[12:20]))
    return bytes(packed)


CASES = [
    Case(
        "A decompressed file",
        "128 MiB",
        view_attempt("a.txt.gz", "tail=1", made(lambda: gzip.compress(b"\n" * MIB) * 129)),
    ),
    Case(
        "A member of an archive",
        "4 GiB",
        read_attempt(
            "files:///a.zip/a.txt",
            {
                "a.zip": made(
                    lambda: bytes(21 * MIB) + zip_file({"a.txt": "x"}, {"a.txt": 4 * GIB + 1})
                )
            },
        ),
    ),
    Case("Entries of an archive", "250,000", view_attempt("a.zip", "as=tree", made(many_entries))),
    Case(
        "Paths of an archive",
        "32 MiB",
        view_attempt("a.zip", "as=tree", made(lambda: long_names(1025))),
    ),
    Case(
        "A tree for a further view",
        "16 MiB",
        view_attempt("a.zip", "as=tree&grep=y", made(lambda: long_names(513))),
    ),
    Case(
        "Headers of a tar file",
        "1 MiB",
        view_attempt("a.tar", "as=tree", made(lambda: tar_file({"x" * MIB: b""}))),
    ),
    Case(
        "Nesting of archives",
        "4",
        read_attempt(f"files://{'/a.zip' * 5}/a.txt", {"a.zip": made(lambda: nested_zip(5))}),
    ),
    Case(
        "Messages of a mailbox",
        "250,000",
        read_attempt("files:///a.mbox/1.eml", {"a.mbox": repeated(mailbox([MESSAGE]), 250_001)}),
    ),
    Case(
        "Levels of forwarding",
        "16",
        view_attempt(
            "a.eml",
            "as=text",
            f"{MESSAGE}Content-Type: message/rfc822\n\n" * 17 + f"{MESSAGE}\ntext",
        ),
    ),
    Case(
        "An archive that is searched",
        "32 MiB",
        read_attempt(
            "search:///?q=none&mode=literal",
            {"a.tar": sparse(32 * MIB + 1, tar_file({"a.txt": b"text"}))},
        ),
    ),
    Case("The window of xz", "128 MiB", view_attempt("a.txt.xz", "tail=1", made(wide_xz))),
    Case(
        "The window of Zstandard",
        "128 MiB",
        view_attempt("a.txt.zst", "tail=1", made(lambda: WIDE_ZSTANDARD)),
    ),
]
