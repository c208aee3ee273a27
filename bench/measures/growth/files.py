"""Creates files that grow in width, depth, line length or pages, and the jobs for each."""

import json
from pathlib import Path

from bench.fixtures import KIB, write_config
from bench.measures.growth.job import (
    CONSTANT,
    LINEAR,
    Job,
    complete,
    listing,
    miss,
    read,
    search,
    start,
)
from bench.pdf import pdf

FILES = "files://{/path*}"
FILES_IN_TREE = 2400


def wide_folder(folder: Path, count: int) -> list[Job]:
    served, last = serve_files(folder), f"note-{count - 1:06}.txt"
    for number in range(count):
        (served / f"note-{number:06}.txt").write_text(f"Order {number} was sent.\n")
    (served / last).write_text("needle\n")
    return [
        start(CONSTANT),
        read("one file", CONSTANT, f"files:///{last}", "needle"),
        read("the folder's first part", LINEAR, "files:///", "note-000000", whole=False),
        read("all parts of the folder", LINEAR, "files:///", last),
        *_tree_walking_jobs(last, "files:///noet-000001.txt"),
    ]


def small_parts(folder: Path, count: int) -> list[Job]:
    """Parts of a tool result's size show any work that each part repeats."""
    served = serve_files(folder, "[limits]\nread = '32 KiB'\nlisted = 'all'")
    (served / "notes").mkdir()
    for number in range(count):
        (served / f"notes/note-{number:06}.txt").touch()
    last = f"note-{count - 1:06}.txt"
    return [
        read("all parts of the folder", LINEAR, "files:///notes", last),
        read("the whole tree", LINEAR, "files:///?as=tree&depth=128", last),
        read("a question", LINEAR, "files:///notes?columns=max(name)", last),
        listing(last),
    ]


def deep_tree(folder: Path, levels: int) -> list[Job]:
    """The file count is fixed, since each file is matched against every `.gitignore` above it."""
    deepest = serve_files(folder)
    for level in range(levels):
        deepest /= "d"
        deepest.mkdir()
        (deepest / ".gitignore").write_text(f"*.tmp{level}\n")
        for number in range(FILES_IN_TREE // levels):
            (deepest / f"{number}.txt").write_text(f"Order {number} was sent.\n")
    (deepest / "last.txt").write_text("needle\n")
    uri = "files:///" + "d/" * levels
    return [
        start(CONSTANT),
        read("the deepest file", LINEAR, f"{uri}last.txt", "needle"),
        *_tree_walking_jobs("last.txt", f"{uri}lsat.txt"),
    ]


def long_line(folder: Path, kibibytes: int) -> list[Job]:
    served = serve_files(folder)
    items = [{"id": f"{number:08}", "state": "sent"} for number in range(kibibytes * KIB // 37)]
    line = json.dumps([*items, {"id": "needle"}])
    (served / "line.txt").write_text(f"first\n{line}\nlast\n")
    (served / "line.json").write_text(line)
    uri = "files:///line.txt"
    return [
        read("the first part", LINEAR, uri, "first", whole=False),
        read("all parts", LINEAR, uri, "needle"),
        read("the line after", LINEAR, f"{uri}?lines=3", "last"),
        read("all parts of `lines`", LINEAR, f"{uri}?lines=2", "needle"),
        read("all parts of `tail`", LINEAR, f"{uri}?tail=2", "needle"),
        read("`grep` past it", LINEAR, f"{uri}?grep=^last", "3:last"),
        read("all parts of `grep`", LINEAR, f"{uri}?grep=needle", "needle"),
        read("`select`", LINEAR, "files:///line.json?select=$[-1].id", "needle"),
        read("all parts of `select`", LINEAR, "files:///line.json?select=$[*]", "needle"),
        search("literal", "needle", "line.txt"),
        search("ranked", "needle", "line.txt"),
    ]


def pages(folder: Path, count: int) -> list[Job]:
    served = serve_files(folder)
    text = [
        [f"Order {page * 40 + line} was packed and sent to its buyer." for line in range(40)]
        for page in range(count)
    ]
    text[-1].append("The needle is here.")
    (served / "book.pdf").write_bytes(pdf(text))
    sections = (f"<h2>Notes</h2><p>{'</p><p>'.join(lines)}</p>" for lines in text)
    (served / "book.html").write_text(f"<html><body>{''.join(sections)}</body></html>")
    uri = "files:///book.pdf"
    return [
        read("a PDF as text", LINEAR, f"{uri}?as=text", "needle"),
        read("its last page", LINEAR, f"{uri}?pages={count}", "needle"),
        read("its outline", LINEAR, f"{uri}?as=outline", "pages="),
        read("its metadata", LINEAR, f"{uri}?as=meta", str(count)),
        read("`grep`", LINEAR, f"{uri}?as=text&grep=needle", "needle"),
        read("HTML as text", LINEAR, "files:///book.html?as=text", "needle"),
        read("its headings", LINEAR, "files:///book.html?as=outline", f"Notes ({count})"),
        search("literal", "needle", "book.pdf"),
        search("ranked", "needle", "book.pdf"),
    ]


def serve_files(folder: Path, more: str = "") -> Path:
    write_config(folder, "files", f"path = 'served'\n{more}")
    (folder / "served").mkdir()
    return folder / "served"


def _tree_walking_jobs(last: str, mistyped: str) -> list[Job]:
    return [
        miss(mistyped),
        listing("files:///"),
        read("the whole tree", LINEAR, "files:///?as=tree&depth=128", last),
        read("statistics", LINEAR, "files:///?as=stats", "txt"),
        complete(FILES, "path", last, last),
        search("literal", "needle", last),
        search("ranked", "needle", last),
    ]
