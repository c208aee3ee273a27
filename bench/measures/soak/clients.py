"""What clients do during the soak. Each step raises one of `FAILURES` if an answer is wrong."""

import json
import socket
import struct
from http.client import HTTPConnection, HTTPException
from random import Random
from time import monotonic, sleep

from bench.http_client import Endpoint, Messages
from bench.measures.fanout import receives_update
from bench.measures.soak.answers import expect, read, result_of
from bench.measures.soak.fixture import NOTES, Fixture, VersionedFile, log_line, note_text
from bench.measures.soak.postgres import ROWS
from bench.process import ServerError

# An answer that is wrong, missing, or not of the expected shape.
FAILURES = (ServerError, OSError, HTTPException, LookupError, ValueError)
RELOAD_SECONDS = 2
# The server keeps an abandoned session for five minutes, so a steady flow would look like a leak.
MAX_ABANDONED_SESSIONS = 20
RESET_ON_CLOSE = struct.pack("ii", 1, 0)


def read_file(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    number = random.randrange(NOTES)
    note, oldest = fixture.notes[number], fixture.notes[number].saved
    text = read(endpoint, fixture.uri(note.name))
    possible = [note_text(number, version) for version in range(oldest, note.begun + 1)]
    expect(endpoint, text in possible, f"{note.name} from version {oldest} on", text)

    oldest = fixture.logged
    tail = read(endpoint, fixture.uri("app.log?tail=3"))
    ends = range(oldest, fixture.logged + 2)
    possible = ["".join(map(log_line, range(end - 2, end + 1))) for end in ends]
    expect(endpoint, tail in possible, f"the log up to line {oldest} or later", tail)


def read_document(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    number, document = random.choice(list(enumerate(fixture.documents)))
    oldest = document.saved
    text = read(endpoint, fixture.uri(f"{document.name}?as=text"))
    possible = (f"Report {number}, version {n}." for n in range(oldest, document.begun + 1))
    expect(endpoint, any(each in text for each in possible), f"version {oldest} or later", text)


def read_rows(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    """An error is right only if the database was down at some time during the read."""
    key, asked = random.randint(1, ROWS - 2), monotonic()
    uri, keys = random.choice(
        [
            (f"db:///users/{key}", [key]),
            (f"db:///users?where=id.gt.{key}&limit=2", [key + 1, key + 2]),
        ]
    )
    reply = endpoint.attempt("resources/read", {"uri": uri})
    if "error" in reply:
        is_missing = "not found" in reply["error"]["message"].lower()
        expect(endpoint, fixture.database.up_since > asked and not is_missing, uri, reply)
        return
    found = json.loads(reply["result"]["contents"][0]["text"])
    names = [row["name"] for row in (found if isinstance(found, list) else [found])]
    expect(endpoint, names == [f"Customer {key}" for key in keys], uri, found)


def read_declared(fixture: Fixture, endpoint: Endpoint, _: Random) -> None:
    due = sum(saved < monotonic() - RELOAD_SECONDS for saved in fixture.config_save_times)
    version = int(read(endpoint, "config://version"))
    expect(
        endpoint,
        due <= version <= len(fixture.config_save_times),
        f"config {due} or later",
        version,
    )


def browse(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    notes = {fixture.uri(note.name) for note in fixture.notes}
    listed = result_of(endpoint, "resources/list", {})["resources"]
    for entries in (listed, json.loads(read(endpoint, fixture.uri("")))["entries"]):
        uris = [entry["uri"] for entry in entries if entry["uri"] in notes]
        expect(endpoint, sorted(uris) == sorted(notes), "each note once", uris)

    name = random.choice(fixture.notes).name
    reference = {"type": "ref/resource", "uri": "files://{/path*}"}
    params = {"ref": reference, "argument": {"name": "path", "value": name}}
    values = result_of(endpoint, "completion/complete", params)["completion"]["values"]
    expect(endpoint, name in values, name, values)


def search(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    """A ranked search may lack its hit only while it says that it is indexing."""
    number, mode = random.randrange(NOTES), random.choice(["ranked", "literal", "regex"])
    uri = f"search:///?q=topic{number}x&mode={mode}&in=files"
    answer = json.loads(read(endpoint, uri))
    hits = [hit["uri"].partition("?")[0] for hit in answer["hits"]]
    expected = fixture.uri(fixture.notes[number].name)
    is_right = hits[:1] == [expected] and (mode == "ranked" or len(hits) == 1)
    expect(endpoint, is_right or answer.get("indexing", False), f"{expected} for {uri}", answer)


def follow_long_lived_stream(fixture: Fixture, endpoint: Endpoint, _: Random) -> None:
    _follow(fixture, endpoint, fixture.followed["long-lived.txt"], fixture.long_lived_stream)


def follow_new_stream(fixture: Fixture, endpoint: Endpoint, _: Random) -> None:
    file = fixture.followed["short-lived.txt"]
    _follow(fixture, endpoint, file, endpoint.listen(fixture.uri(file.name)))


def disconnect(fixture: Fixture, endpoint: Endpoint, random: Random) -> None:
    """Disconnects while subscribed, while waiting for an answer, or halfway through a request."""
    document = fixture.uri(f"{random.choice(fixture.documents).name}?as=text")
    uri = random.choice([document, fixture.uri(""), f"db:///users/{random.randint(1, ROWS)}"])
    way = random.random()
    if fixture.abandoned_sessions < MAX_ABANDONED_SESSIONS:
        fixture.abandoned_sessions += 1
        endpoint.subscribe(fixture.uri(random.choice(fixture.notes).name))
        return
    if way < 0.4:
        endpoint.listen(uri)
        return
    if way < 0.8:
        slow = random.choice([uri, "db:///users?grep=x", "search:///?q=steady"])
        connection = endpoint.send("resources/read", {"uri": slow})
    else:
        connection = HTTPConnection(endpoint.address)
        connection.request("POST", "/mcp", b'{"jsonrpc"', {"content-length": "1000"})
    sleep(random.random() / 200)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
    connection.close()


def _follow(fixture: Fixture, endpoint: Endpoint, file: VersionedFile, stream: Messages) -> None:
    uri = fixture.uri(file.name)
    file.save()
    expect(endpoint, receives_update(stream, uri), f"an update of {uri}", "the end of the stream")
    text = read(endpoint, uri)
    expect(endpoint, text == str(file.saved), f"version {file.saved} of {uri}", text)
