"""A real tree to search, and the searches that the measures share."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from urllib.parse import quote

from bench.client import Client
from bench.servers import TOOLS, Json, Server, configured

REGISTRY = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry/src"


def serving(server: Server, folder: Path, tree: Path, copies: int = 1) -> Server:
    """Ours, with `tree` as code:///, code1:/// and so on, and its index in `folder`."""
    names = ["code", *(f"code{number}" for number in range(1, copies))]
    sources = (f"[sources.{name}]\nkind = 'files'\npath = '{tree}'\n" for name in names)
    (folder / "resourcery.toml").write_text("".join(sources))
    return replace(configured(server), environment={"XDG_CACHE_HOME": str(folder / "cache")})


def search(client: Client, query: str, more: str = "") -> tuple[float, Json]:
    reply = client.request("resources/read", {"uri": f"search:///?q={quote(query)}{more}"})
    return reply.seconds, json.loads(reply.result["contents"][0]["text"])


def ripgrep(*arguments: str) -> tuple[float, int]:
    """The seconds that a search of the registry takes, and the lines that it prints."""
    command = [str(TOOLS / "ripgrep/bin/rg"), "--line-number", "--hidden", "--no-require-git"]
    started = perf_counter()
    found = subprocess.run([*command, *arguments, REGISTRY], capture_output=True, check=False)
    return perf_counter() - started, found.stdout.count(b"\n")
