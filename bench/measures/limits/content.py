"""Limits on what is in a file: text, data, documents and images."""

import json
import struct
import zlib
from pathlib import Path
from random import Random

from bench.fixtures import KIB, MIB
from bench.measures.limits.case import (
    FILES,
    LONG_WORK_SECONDS,
    Attempt,
    Case,
    Content,
    command_attempt,
    made,
    numbered,
    read_attempt,
    repeated,
    sparse,
    tool_attempt,
    view_attempt,
)
from bench.packed import OFFICE, zip_file

LINE = "x" * 63 + "\n"


def with_tool(name: str, content: Content) -> Attempt:
    return tool_attempt("read", f"files:///{name}", {name: content})


def deep_folder(top: Path) -> None:
    deepest = top.joinpath(*"d" * 128)
    deepest.mkdir(parents=True)
    (deepest / "a.txt").touch()


def word_file(piece: str, times: int) -> Content:
    root = f'<w:document xmlns:w="{OFFICE}/wordprocessingml/2006/main">'
    return made(
        lambda: zip_file(
            {
                "[Content_Types].xml": "<Types/>",
                "word/document.xml": f"{root}<w:body>{piece * times}</w:body></w:document>",
            }
        )
    )


def png(side: int, pixels: bytes) -> bytes:
    """A square image with four bytes a pixel. `pixels` need not fill it."""
    header = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(pixels), b"IEND"]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def noisy_image() -> bytes:
    """About 400 KiB."""
    return png(320, b"".join(b"\0" + Random(row).randbytes(4 * 320) for row in range(320)))


def entities(levels: int, width: int, text: str) -> str:
    """XML in which each entity expands to `width` copies of the previous entity."""
    steps = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * width}">' for n in range(levels - 1))
    return f'<!DOCTYPE a [<!ENTITY e0 "{text}">{steps}]><a>&e{levels - 1};</a>'


def keys(count: int, value: object) -> dict[str, object]:
    return {f"k{number}": value for number in range(count)}


ALIASES = f"a: &a {'x' * 32 * KIB}\nb: [{'*a, ' * 1024}*a]"
GREPPED = FILES + "[[resources]]\nuri = 'a://found'\nfrom = 'files:///a.txt?grep=x'"
GLOB = FILES + "[[resources]]\nuri = 'a://all'\nfrom = ['files:///top/**/*.txt']"
IMAGES = FILES + "[[resources]]\nuri = 'a://images'\nfrom = ['files:///*.png']"
ENUMERATED = FILES + "[[resources]]\nuri = 'a://{n}'\ntext = ''\nlist.from = 'files:///a.json'"
OVER_16_MIB = {"a.txt": repeated(LINE, 16 * MIB // len(LINE) + 1)}

CASES = [
    Case(
        "`read`",
        "For the next",
        read_attempt("files:///a.txt", {"a.txt": repeated("x", 512 * KIB + 1)}),
    ),
    Case("`tool`", "For the next", with_tool("a.txt", repeated("x", 32 * KIB + 1))),
    Case("`blob`", "10 MiB", read_attempt("files:///a.bin", {"a.bin": sparse(10 * MIB + 1)})),
    Case(
        "A `.gitignore`", "1 MiB", read_attempt("files:///", {".gitignore": repeated("#", MIB + 1)})
    ),
    Case(
        "A line for `grep`", "64 MiB", view_attempt("a.txt", "grep=y", repeated("x", 64 * MIB + 1))
    ),
    Case("A view of a view", "16 MiB", read_attempt("a://found?tail=1", OVER_16_MIB, GREPPED)),
    Case("Text that is ranked", "16 MiB", read_attempt("search:///?q=y", OVER_16_MIB)),
    Case("Levels in a tree", "128", view_attempt("top", "as=tree&depth=128", deep_folder)),
    Case("Levels in statistics", "128", view_attempt("top", "as=stats", deep_folder)),
    Case("Levels in a glob", "128", read_attempt("a://all", {"top": deep_folder}, GLOB)),
    Case(
        "Data read whole",
        "32 MiB",
        view_attempt("a.json", "select=$.a", repeated(" ", 32 * MIB - 1, "{", "}")),
    ),
    Case("Aliases of YAML", "32 MiB", view_attempt("a.yaml", "as=json", ALIASES)),
    Case(
        "Entities of XML",
        "32 MiB",
        view_attempt("a.xml", "as=json", entities(2, 1025, "x" * 32 * KIB)),
    ),
    Case("Nesting of JSON", "120", view_attempt("a.json", "as=json", "[" * 121 + "]" * 121)),
    Case("Nesting of YAML", "120", view_attempt("a.yaml", "as=json", "[" * 121 + "]" * 121)),
    Case("Nesting of TOML", "80", view_attempt("a.toml", "as=json", "a = " + "[" * 81 + "]" * 81)),
    Case("Nesting of XML", "60", view_attempt("a.xml", "as=json", "<a>" * 61 + "</a>" * 61)),
    Case("Nesting of entities", "8", view_attempt("a.xml", "as=json", entities(9, 1, "x"))),
    Case(
        "A row of CSV",
        "16 MiB",
        view_attempt("a.csv", "as=json", repeated("x", 16 * MIB, "a,b\n1,", "\n")),
    ),
    Case(
        "A row of JSON Lines",
        "16 MiB",
        view_attempt("a.jsonl", "as=json", repeated("x", 16 * MIB, '"', '"\n')),
    ),
    Case(
        "Columns of a table",
        "2,000",
        view_attempt("a.json", "as=table", json.dumps([keys(2001, 1)])),
    ),
    Case(
        "Paths in an outline",
        "300",
        view_attempt("a.json", "as=outline", json.dumps(keys(7, keys(42, 1)))),
    ),
    Case(
        "Keys in an outline", "100", view_attempt("a.json", "as=outline", json.dumps(keys(101, 1)))
    ),
    Case(
        "A document",
        "256 MiB",
        view_attempt("a.pdf", "as=text", sparse(256 * MIB + 1, b"%PDF-1.4\n")),
    ),
    Case(
        "A piece of an Office file",
        "128 MiB",
        view_attempt("a.docx", "as=text", word_file(" ", 128 * MIB)),
    ),
    Case(
        "XML nodes in that",
        "2,000,000",
        view_attempt("a.docx", "as=text", word_file("<w:p/>", 2_000_000)),
    ),
    Case(
        "An image, unpacked", "512 MiB", with_tool("a.png", made(lambda: png(11_586, bytes(KIB))))
    ),
    Case(
        "Images in a tool result",
        "700 KiB",
        tool_attempt(
            "read", "a://images", {f"{n}.png": made(noisy_image) for n in range(3)}, IMAGES
        ),
    ),
    Case(
        "Text of a document",
        "128 MiB",
        view_attempt(
            "a.eml", "as=text", repeated(LINE, 2 * MIB + 1, "From: a@b.c\nSubject: a\n\n")
        ),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Levels in a list",
        "128",
        tool_attempt("list", "files:///top/**/*.txt", {"top": deep_folder}),
    ),
    Case(
        "The input of a `list.from`",
        "16 MiB",
        command_attempt(["check"], ENUMERATED, {"a.json": repeated(" ", 16 * MIB, "[1", "]")}),
    ),
    Case(
        "The cost of `\\b`",
        "too costly",
        view_attempt("a.txt", "grep=%5Cb%5Cw%7B100%7Dy%5Cb", repeated("é", 700_000, end="y")),
    ),
    Case(
        "Keys of a YAML mapping",
        "2,000,000",
        view_attempt("a.yaml", "as=json", numbered("k#: 1\n", 2_000_001)),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Keys of an XML element",
        "2,000,000",
        view_attempt("a.xml", "as=json", numbered("<k#/>", 2_000_001, "<a>", "</a>")),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Keys of a TOML file",
        "2,000,000",
        view_attempt("a.toml", "as=json", numbered("k#=1\n", 2_000_001)),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "A TOML value",
        "1,000,000",
        view_attempt("a.toml", "as=json", repeated("1,", 500_001, "a=[", "]")),
    ),
    Case(
        "Matches of `select`",
        "repeat too much",
        view_attempt("a.json", f"select=$[{'*,' * 100}*]", json.dumps([0] * 10_000)),
    ),
]
