"""Whether one search answers a question about a real package, and how well it ranks the files."""

import math
import os
import re
import sqlite3
import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bench import corpus
from bench.client import Client, connect
from bench.report import Result, Target
from bench.servers import ROOT, Json, Servers
from bench.tree import search, with_tree

QUESTIONS = ROOT / "bench/questions"
# The held-out questions must not be tuned to, so they are asked only on request.
SETS = ["tuning", "held-out"] if os.environ.get("BENCH_HELD_OUT") else ["tuning"]
KINDS = ["code", "symbol", "prose"]


@dataclass(frozen=True)
class Outcome:
    questions: str
    kind: str
    ndcg: float
    peer_ndcg: float
    is_first: bool
    is_answered: bool
    size: int


def ndcg(question: Json, found: Sequence[str]) -> float:
    """nDCG@10, where the answer's file and the files in `also` are relevant."""
    wanted = {question["answer"].split(":")[0], *question.get("also", [])}
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(found[:10]) if path in wanted)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(len(wanted)))


def has_answer(reply: str, lines: Sequence[str]) -> bool:
    """Whether the reply has at least half of the answer's lines, apart from brackets."""
    wanted = [line.strip() for line in lines if re.search(r"\w", line)]
    return sum(line in reply for line in wanted) * 2 >= len(wanted)


def full_text_index(tree: Path) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE files USING fts5(name, text, tokenize = porter)")
    files = (file for file in sorted(tree.rglob("*")) if file.is_file())
    rows = ((str(file.relative_to(tree)), file.read_text(errors="replace")) for file in files)
    database.executemany("INSERT INTO files VALUES (?, ?)", rows)
    return database


def ask(
    client: Client, peer: sqlite3.Connection, tree: Path, questions: str, question: Json
) -> Outcome:
    path, lines = question["answer"].split(":")
    first, last = map(int, lines.split("-"))
    hits = search(client, question["q"])[1]["hits"]
    call = {"name": "search", "arguments": {"query": question["q"]}}
    reply = client.request("tools/call", call).result["content"][0]["text"]
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["q"]))
    ranked = peer.execute("SELECT name FROM files(?) ORDER BY rank LIMIT 10", [words])
    answer = (tree / path).read_text().split("\n")[first - 1 : last]
    return Outcome(
        questions=questions,
        kind=question["kind"],
        ndcg=ndcg(question, [hit["title"] for hit in hits]),
        peer_ndcg=ndcg(question, [name for (name,) in ranked]),
        is_first=bool(hits) and hits[0]["title"] == path,
        is_answered=has_answer(reply, answer),
        size=len(reply.encode()),
    )


def packages() -> list[str]:
    return sorted(file.stem for file in (QUESTIONS / "tuning").glob("*.toml"))


def ask_about(package: str, servers: Servers, folder: Path, config: str = "") -> Iterator[Outcome]:
    """`config` is added to that of the server."""
    sets = {
        name: tomllib.loads((QUESTIONS / name / f"{package}.toml").read_text()) for name in SETS
    }
    tree = folder / "tree"
    if not tree.exists():
        corpus.fetch(sets["tuning"]["package"], tree)
    peer, server = full_text_index(tree), with_tree(servers.ours, folder, tree)
    with (folder / "resourcery.toml").open("a") as file:
        file.write(config)
    indexing = [server.command(folder)[0], "index"]
    subprocess.run(indexing, cwd=folder, env={**os.environ, **server.environment}, check=True)
    with connect(server, folder) as client:
        for name, one in sets.items():
            yield from (ask(client, peer, tree, name, question) for question in one["questions"])


def row(outcomes: Sequence[Outcome]) -> list[str]:
    return [
        f"{outcomes[0].questions}, {outcomes[0].kind}",
        str(len(outcomes)),
        f"{mean(one.ndcg for one in outcomes):.3f}",
        f"{mean(one.peer_ndcg for one in outcomes):.3f}",
        f"{mean(one.is_first for one in outcomes):.0%}",
        f"{mean(one.is_answered for one in outcomes):.0%}",
        f"{mean(one.size for one in outcomes):,.0f}",
    ]


def measure(servers: Servers, folder: Path) -> Result:
    outcomes = [one for name in packages() for one in ask_about(name, servers, folder / name)]
    groups = {
        (name, kind): [one for one in outcomes if (one.questions, one.kind) == (name, kind)]
        for name in SETS
        for kind in KINDS
    }
    code, symbol, prose = (groups[SETS[-1], kind] for kind in KINDS)
    return Result(
        title="Ranking",
        method=(
            f"Model-labelled questions about {len(packages())} published packages, each served on "
            "its own. A question is answered if the tool's first reply has at least half of the "
            "labelled lines. FTS5 uses the Porter stemmer and BM25, and indexes the paths too. "
            f"The targets are for the {SETS[-1]} questions. BENCH_HELD_OUT=1 adds the unseen ones."
        ),
        columns=["Questions", "Count", "nDCG@10", "FTS5's", "File is first", "Answered", "Bytes"],
        rows=[row(group) for group in groups.values()],
        targets=[
            Target(
                "Questions that one call does not answer",
                mean(not one.is_answered for one in code + symbol + prose),
                0.3,
            ),
            Target(
                "Symbols whose definition is not first",
                mean(not one.is_first for one in symbol),
                0.1,
            ),
            Target("1 - nDCG@10 on code", 1 - mean(one.ndcg for one in code + symbol), 0.17),
            Target(
                "nDCG@10 of FTS5 on prose, against ours",
                mean(one.peer_ndcg for one in prose) / mean(one.ndcg for one in prose),
                1,
            ),
        ],
    )
