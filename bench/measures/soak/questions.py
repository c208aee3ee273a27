"""The soak's steps that ask about formats, logs, history and other servers."""

import json
import re
from random import Random
from urllib.parse import quote

from bench.http_client import Endpoint
from bench.measures.soak.answers import expect, read, result_of
from bench.measures.soak.fixture import COMMITS, NOTES, WIDE_FILES, Fixture, note_text
from bench.measures.soak.formats import ROWS, VIEWS

SITE_PAGES = 20
JOIN = (
    'SELECT a.version, count(*) AS n FROM "files:///a.parquet" a'
    ' JOIN "files:///a.xlsx" b ON b.id = a.id GROUP BY 1'
)


def page_text(number: int) -> str:
    return f"About page{number}x."


def read_format(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    _read_one_version(fixture, endpoint, *random.choice(VIEWS))


def join_sources(fixture: Fixture, endpoint: Endpoint, _: Random) -> None:
    text = _read_one_version(fixture, endpoint, "a.parquet", f"query:///?sql={quote(JOIN)}")
    expect(endpoint, json.loads(text)[0]["n"] == ROWS, f"{ROWS} joined rows", text)


def count_orders(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    view, key = random.choice([("as=patterns", "count"), ("columns=level,count()", "count()")])
    oldest = fixture.orders
    rows = json.loads(read(endpoint, f"logs:///orders?{view}"))
    is_right = oldest <= sum(row[key] for row in rows) <= fixture.orders + 1
    expect(endpoint, is_right, f"{oldest} entries or a few more", rows)


def find_commit(_: Fixture, endpoint: Endpoint, random: Random) -> None:
    number = random.randrange(COMMITS)
    name, words = random.choice([("message", "change"), ("changed", "retries =")])
    rows = json.loads(read(endpoint, f"git:///commits?{name}={quote(f'{words} {number}$')}"))
    expect(endpoint, rows[-1]["subject"] == f"Change {number}", f"change {number}", rows)


def read_site(_: Fixture, endpoint: Endpoint, random: Random) -> None:
    number = random.randrange(SITE_PAGES)
    text = read(endpoint, f"site:///{number}.md")
    expect(endpoint, page_text(number) in text, f"page {number}", text)


def read_mounted(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    number = random.randrange(NOTES)
    note, oldest = fixture.notes[number], fixture.notes[number].saved
    text = read(endpoint, f"up:///file{fixture.served / note.name}")
    possible = [note_text(number, version) for version in range(oldest, note.begun + 1)]
    expect(endpoint, text in possible, f"{note.name} from version {oldest} on", text)


def read_folder_in_parts(_: Fixture, endpoint: Endpoint, __: Random) -> None:
    """The tool's parts are small, so the folder has several."""
    names, uri = [], "files:///wide"
    while uri:
        result = result_of(endpoint, "tools/call", {"name": "read", "arguments": {"uri": uri}})
        names += [entry["name"] for entry in json.loads(result["content"][0]["text"])["entries"]]
        found = re.search(r"files:///wide\?_part=[\w-]+", result["content"][-1]["text"])
        uri = found[0] if found else ""
    expect(endpoint, names == [f"{n:06}.txt" for n in range(WIDE_FILES)], "each file once", names)


def _read_one_version(fixture: Fixture, endpoint: Endpoint, name: str, uri: str) -> str:
    file = fixture.formats[name]
    oldest = file.saved
    text = read(endpoint, uri)
    versions = [int(version) for version in set(re.findall(r"\bv(\d+)x\b", text))]
    is_right = len(versions) == 1 and oldest <= versions[0] <= file.begun
    expect(endpoint, is_right, f"one version of {uri}, from {oldest} on", text)
    return text
