"""A question, its answer, and the calls by which each side reaches it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.servers import Json, Server

Reader = Callable[[str], object]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    guesses: str = ""  # words in the arguments that nothing has given, and a model might try


@dataclass(frozen=True)
class Script:
    """`answer` stands in for the model: it takes the answer from the last reply, at no cost."""

    server: Server
    calls: Sequence[Call]
    answer: Reader


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    question: str
    expected: object
    ours: Script
    peer: Script


def read(uri: str, guesses: str = "") -> Call:
    return Call("read", {"uri": uri}, guesses)


def read_text_file(path: str, **part: int) -> Call:
    return Call("read_text_file", {"path": path, **part})


def lucky_head(project: Path, path: str, last_words: str) -> Call:
    """The peer cannot search a file, so it is granted a perfect guess at how much to read."""
    text = (project / path).read_text()
    return read_text_file(path, head=text[: text.index(last_words)].count("\n") + 1)


def lucky_tail(project: Path, path: str, first_words: str) -> Call:
    text = (project / path).read_text()
    # The reference server counts an empty line after the last line feed.
    return read_text_file(path, tail=text[text.index(first_words) :].count("\n") + 1)


def matches(pattern: str) -> Reader:
    return lambda reply: re.findall(pattern, reply, re.MULTILINE)


def json_rows(reply: str) -> list[tuple[object, ...]]:
    return [tuple(row.values()) for row in json.loads(reply)]


def commonest(values: Iterable[object], count: int) -> list[tuple[object, ...]]:
    return [*Counter(values).most_common(count)]
