"""Helpers for the search measures, which use Cargo's registry sources as a realistic tree."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from urllib.parse import quote

from bench.client import Client
from bench.servers import TOOLS, Json, Server, with_config_file

REGISTRY = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry/src"


def with_tree(server: Server, folder: Path, tree: Path, copies: int = 1) -> Server:
    """Makes Resourcery serve `tree` as code:///, code1:/// and so on, indexed in `folder`."""
    names = ["code", *(f"code{number}" for number in range(1, copies))]
    sources = (f"[sources.{name}]\nkind = 'files'\npath = '{tree}'\n" for name in names)
    (folder / "resourcery.toml").write_text("".join(sources))
    return replace(with_config_file(server), environment={"XDG_CACHE_HOME": str(folder / "cache")})


def search(client: Client, query: str, more: str = "") -> tuple[float, Json]:
    reply = client.request("resources/read", {"uri": f"search:///?q={quote(query)}{more}"})
    return reply.seconds, json.loads(reply.result["contents"][0]["text"])


def ripgrep(*arguments: str, tree: Path = REGISTRY) -> tuple[float, int]:
    """Returns the seconds taken and the number of lines found."""
    command = [str(TOOLS / "ripgrep/bin/rg"), "--line-number", "--hidden", "--no-require-git"]
    started = perf_counter()
    found = subprocess.run([*command, *arguments, tree], capture_output=True, check=False)
    return perf_counter() - started, found.stdout.count(b"\n")
