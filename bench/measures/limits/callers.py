"""Limits on what a caller sends, and on what the config declares."""

import math
from pathlib import Path

from bench.client import Client, connect
from bench.fixtures import KIB, MIB
from bench.measures.limits.case import (
    FILES,
    Attempt,
    Case,
    Files,
    Outcome,
    ask,
    command_attempt,
    many_files,
    observed,
    read_attempt,
    repeated,
    request_attempt,
    sparse,
    tool_attempt,
    write,
)
from bench.servers import Server

TEXT = {"a.txt": "text\n"}
DATA = {"a.json": "[]"}
READ = {"uri": "files:///a.txt"}
PADDED = {**READ, "padding": "x" * 4 * MIB}


def start_attempt(config: str, files: Files | None = None) -> Attempt:
    return command_attempt(["serve"], config, files)


def too_many_subscriptions(server: Server, folder: Path) -> Outcome:
    write(folder, FILES)
    with connect(server, folder) as client:
        for number in range(10_000):
            client.request("resources/subscribe", {"uri": f"files:///{number}"})
        return ask(client, "resources/subscribe", READ)


def declare(uri: str, members: str | list[str]) -> str:
    return f"[[resources]]\nuri = '{uri}'\nfrom = {members!r}\n"


def count_listed(client: Client) -> str:
    pages = client.list_pages("resources/list")
    is_capped = pages[-1].get("_meta", {}).get("resourcery/capped")
    return f"{sum(len(page['resources']) for page in pages)} resources, and capped is {is_capped}"


def size_of_overview(client: Client) -> str:
    text = client.request("tools/call", {"name": "list", "arguments": {}}).result["content"][0]
    return f"{math.ceil(len(text['text'].encode()) / KIB)} KiB"


ALIASES = "".join(declare(f"a://{n}", f"a://{n + 1}") for n in range(16))
NESTED = FILES + ALIASES + declare("a://16", "files:///a.txt")
WIDE = FILES + declare("a://all", "files:///many/*")
BUNDLES = "".join(declare(f"a://{n}", "files:///many/*") for n in range(5))
COSTLY = FILES + BUNDLES + declare("a://all", [f"a://{n}" for n in range(5)])
LONG_ALLOW = f"[[auth.tokens]]\nname = 'a'\ntoken = '{'0a' * 32}'\nallow = 'files://{'/*' * 64}'"
MANY_SOURCES = "".join(FILES.replace(".files", f".{'s' * 40}{n}") for n in range(200))
PHRASES = "%20".join(f"%22a{n}%20b%22" for n in range(17))
COMPLETION = {
    "ref": {"type": "ref/resource", "uri": "files://{/path*}"},
    "argument": {"name": "path", "value": "many/"},
}

CASES = [
    Case(
        "`listed`",
        "1,000 resources, and capped is True",
        observed(count_listed, {"many": many_files(1000)}),
    ),
    Case("`subscriptions`", "10,000", too_many_subscriptions),
    Case("A message on stdio", "4 MiB", request_attempt("resources/read", PADDED)),
    Case("A URI", "16 KiB", read_attempt("files:///".ljust(16 * KIB + 1, "a"))),
    Case("A config", "16 MiB", start_attempt("", {"resourcery.toml": repeated("#", 16 * MIB + 1)})),
    Case(
        "An `env_file`",
        "16 MiB",
        start_attempt("server.env_file = 'e'", {"e": sparse(16 * MIB + 1)}),
    ),
    Case("Segments in `allow`", "63", start_attempt(FILES + LONG_ALLOW)),
    Case("`tail`", "1,000,000", read_attempt("files:///a.txt?tail=1000001", TEXT)),
    Case("`context`", "1,000", read_attempt("files:///a.txt?grep=a&context=1001", TEXT)),
    Case("`depth`", "128", read_attempt("files:///?as=tree&depth=129")),
    Case("A compiled pattern", "10 MiB", read_attempt("files:///a.txt?grep=%5Cw%7B1000%7D", TEXT)),
    Case(
        "Length of `select`", "1,024", read_attempt(f"files:///a.json?select=$.{'a' * 1023}", DATA)
    ),
    Case(
        "Brackets in `select`",
        "8",
        read_attempt(f"files:///a.json?select=${'[?@' * 9}{']' * 9}", DATA),
    ),
    Case("`..` in `select`", "2", read_attempt("files:///a.json?select=$..a..b..c", DATA)),
    Case(
        "Selectors in `select`",
        "256",
        read_attempt(f"files:///a.json?select=$[{'0,' * 256}0]", DATA),
    ),
    Case("A search's query", "4,096", read_attempt(f"search:///?q={'a' * 4097}")),
    Case(
        "Words of a search",
        "64",
        read_attempt(f"search:///?q={'%20'.join(map(str, range(100, 165)))}"),
    ),
    Case("A search's `limit`", "1,000", read_attempt("search:///?q=a&limit=1001")),
    Case(
        "Values in a completion",
        "100 values, and hasMore is true",
        request_attempt("completion/complete", COMPLETION, {"many": many_files(101)}),
    ),
    Case("Members of a bundle", "1,000", read_attempt("a://all", {"many": many_files(1001)}, WIDE)),
    Case("Nesting of aliases", "16", read_attempt("a://0", TEXT, NESTED)),
    Case(
        "Resources consulted",
        "5,000",
        read_attempt("a://all", {"many": many_files(1000)}, COSTLY),
    ),
    Case("Phrases of a search", "16", read_attempt(f"search:///?q={PHRASES}")),
    Case("A glob", "1 KiB", tool_attempt("list", f"files:///*{'a' * KIB}", {})),
    Case(
        "Files of one glob",
        "20,000",
        request_attempt(
            "tools/call",
            {"name": "list", "arguments": {"uri": "files:///many/*"}},
            {"many": many_files(20_001)},
            FILES + "[limits]\ntool = '4 MiB'",
        ),
    ),
    Case("The overview", "4 KiB", observed(size_of_overview, config=MANY_SOURCES)),
    Case(
        "A host's config file",
        "256 MiB",
        command_attempt(["install", "cursor"], FILES, {".cursor/mcp.json": sparse(256 * MIB + 1)}),
    ),
]
