"""Questions about documents, against MarkItDown's server unless a plain read is shorter."""

import re
from pathlib import Path

from bench.measures.tasks.project import FLIGHT_TABLES, csv_rows
from bench.measures.tasks.task import (
    Call,
    Reader,
    Script,
    Task,
    commonest,
    json_rows,
    lucky_head,
    read,
)
from bench.servers import Servers

GUIDE = "examples/shop/assets/brewing-guide.pdf"
PAPER, MANUAL, PLANES = "papers/tracemonkey.pdf", "papers/ply.html", "data/planes.xlsx"
# The words of each document that answer its question.
OOLONG = ["Tea Celsius Minutes", "Oolong 90 3"]
COMPUTER = ["performed on a MacBook Pro with 2.2", "GHz Core 2 processor and 2 GB RAM"]
IGNORING = ["t_ignore rule is reserved by lex.py", "used to skip over whitespace"]


def tasks(servers: Servers, project: Path) -> list[Task]:
    def convert(path: str) -> list[Call]:
        return [Call("convert_to_markdown", {"uri": (project / path).as_uri()})]

    def search(words: str, path: str) -> list[Call]:
        return [Call("search", {"query": words, "in": path})]

    planes = csv_rows((project.parent / FLIGHT_TABLES / "planes.csv").read_text())
    return [
        Task(
            "Short PDF",
            f"How is oolong brewed, by {GUIDE}?",
            OOLONG,
            Script(servers.ours, [read(GUIDE)], _quoting(OOLONG)),
            Script(servers.markitdown, convert(GUIDE), _quoting(OOLONG)),
        ),
        Task(
            "Fact in a paper",
            f"In {PAPER}, which computer were the benchmarks run on?",
            COMPUTER,
            Script(
                servers.ours,
                search("which computer were the benchmarks run on", PAPER),
                _quoting(COMPUTER),
            ),
            Script(servers.markitdown, convert(PAPER), _quoting(COMPUTER)),
        ),
        Task(
            "HTML manual",
            f"By {MANUAL}, how do I ignore whitespace characters in the lexer?",
            IGNORING,
            Script(
                servers.ours,
                search("ignore whitespace characters in the lexer", MANUAL),
                _quoting(IGNORING),
            ),
            Script(
                servers.reference, [lucky_head(project, MANUAL, IGNORING[-1])], _quoting(IGNORING)
            ),
        ),
        Task(
            "Workbook count",
            f"Which 3 makers built the most planes in {PLANES}, and how many?",
            commonest((plane["manufacturer"] for plane in planes), 3),
            Script(
                servers.ours,
                [
                    read(f"{PLANES}?limit=1"),
                    read(f"{PLANES}?columns=manufacturer,count()&order=-count()&limit=3"),
                ],
                json_rows,
            ),
            Script(servers.markitdown, convert(PLANES), _makers),
        ),
    ]


def _quoting(phrases: list[str]) -> Reader:
    """Ignores spaces and markup, since MarkItDown runs the words of a PDF together."""

    def bare(text: str) -> str:
        return re.sub(r"</?tt>|[\s|`]", "", text)

    return lambda reply: [phrase for phrase in phrases if bare(phrase) in bare(reply)]


def _makers(markdown: str) -> object:
    header, _, *rows = (line.split(" | ") for line in markdown.splitlines() if line[:1] == "|")
    return commonest((row[header.index("manufacturer")] for row in rows), 3)
