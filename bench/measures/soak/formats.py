"""A file of each format that has its version inside, and the views that must show that version."""

import gzip
from collections.abc import Callable

from bench.packed import mail, mailbox, sheet, tar_file, workbook, zip_file
from bench.parquet import parquet

ROWS = 200


def marker(version: int) -> str:
    return f"v{version}x"


def _csv(version: int) -> bytes:
    return (
        "id,version\n" + "".join(f"{n},{marker(version)}\n" for n in range(1, ROWS + 1))
    ).encode()


def _workbook(version: int) -> bytes:
    rows: list[list[str | int]] = [[n, marker(version)] for n in range(1, ROWS + 1)]
    return zip_file(workbook([sheet([["id", "version"], *rows])]))


FORMATS: dict[str, Callable[[int], bytes]] = {
    "a.csv": _csv,
    "a.parquet": lambda n: parquet([{"id": range(1, ROWS + 1), "version": [marker(n)] * ROWS}]),
    "a.xlsx": _workbook,
    "a.zip": lambda n: zip_file({"a.csv": _csv(n)}),
    "a.tar.gz": lambda n: gzip.compress(tar_file({"a.csv": _csv(n)})),
    "a.mbox": lambda n: mailbox([mail(marker(n), "Hello", {"a.csv": _csv(n)})]).encode(),
    "a.py": lambda n: f"def {marker(n)}():\n    pass\n".encode(),
    "skills/tea/SKILL.md": lambda n: f"---\nname: tea\ndescription: {marker(n)}\n---\n".encode(),
}

GROUPS = "?columns=version,count()"
# The file, and a URI that depends on it.
VIEWS = [
    *((name, f"files:///{name}{GROUPS}") for name in ["a.csv", "a.parquet", "a.xlsx"]),
    *((name, f"files:///{name}/a.csv{GROUPS}") for name in ["a.zip", "a.tar.gz"]),
    ("a.xlsx", "files:///a.xlsx?as=text"),
    ("a.mbox", "files:///a.mbox?as=outline"),
    ("a.mbox", f"files:///a.mbox/1.eml/a.csv{GROUPS}"),
    ("a.py", "files:///a.py?as=outline"),
    ("a.py", "files:///?as=map"),
    ("skills/tea/SKILL.md", "skill:///tea/SKILL.md"),
]
