"""Limits on a mounted MCP server, which `excessive_server.py` exceeds."""

import json
import sys
from pathlib import Path

from bench.measures.limits.case import LONG_WORK_SECONDS, Attempt, Case, Outcome, command_attempt
from bench.servers import Server

SERVER = str(Path(__file__).with_name("excessive_server.py"))
CONFIG = ["--config", "resourcery.toml"]  # a command runs only from a config that is named


def mount(command: list[str]) -> str:
    return f"[sources.up]\nkind = 'mcp'\nsearch = true\ncommand = {json.dumps(command)}\n"


def excess(name: str, *arguments: str, limits: str = "") -> Attempt:
    config = f"{mount([sys.executable, SERVER, name])}[limits]\n{limits}"
    return command_attempt([*arguments, *CONFIG], config)


def nested(server: Server, folder: Path) -> Outcome:
    def level(number: int) -> str:
        return mount([*map(str, server.command(folder)), "--config", f"{number}.toml"])

    files = {f"{number}.toml": level(number + 1) for number in range(1, 6)}
    return command_attempt(["read", f"up://{'/up' * 5}", *CONFIG], level(1), files)(server, folder)


CASES = [
    Case(
        "A message of a mounted server",
        "64 MiB",
        excess("message", "read", "up:///a/0"),
        wait=LONG_WORK_SECONDS,
    ),
    Case("Its output that is not MCP", "1 MiB", excess("rubbish", "read", "up:///a/0")),
    Case("Entries of its list", "100,000", excess("entries", "check"), wait=LONG_WORK_SECONDS),
    Case("Pages of its list", "10,000", excess("pages", "check"), wait=LONG_WORK_SECONDS),
    Case("Size of its list", "64 MiB", excess("list", "check"), wait=LONG_WORK_SECONDS),
    Case("Its templates", "1,000", excess("templates", "check")),
    Case(
        "Its read for a search",
        "up:///a/0",
        excess("silence", "search", "--mode", "literal", "tea", limits="timeout = '10s'"),
        wait=1.5,
    ),
    Case("Nesting of commands", "4", nested),
]
