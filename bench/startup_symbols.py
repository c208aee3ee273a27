"""Prints the functions that a start and a first read run, for `build.rs` to link together.

The argument is a release binary that has its symbols.
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.client import connect
from bench.fixtures import write_sample
from bench.measures.instructions import stop, under_callgrind
from bench.servers import locate_servers

# What hosts ask for when they connect.
LISTS = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]


def stable_prefix(symbol: str) -> str:
    """Drops the hash, which changes with each compiler. Only `std` has symbols that start `_R`."""
    return "_R" if symbol.startswith("_R") else re.sub(r"17h[0-9a-f]{16}E.*", "17h", symbol)


def main(binary: Path) -> None:
    server = locate_servers(binary).ours
    with TemporaryDirectory() as folder:
        sample, counts = write_sample(Path(folder)), Path(folder, "counts")
        with connect(under_callgrind(server, counts, "--demangle=no"), sample.parent) as client:
            for method in LISTS:
                client.request(method, {})
            client.time_read(server.read(sample), sample.read_text())
            stop(client.pid, counts)
        run = set(re.findall(r"^c?fn=\(\d+\) ([^'\n]+)", counts.read_text(), re.MULTILINE))
    ours = subprocess.check_output(["nm", "--defined-only", "--format=just-symbols", binary])
    prefixes = {stable_prefix(symbol) for symbol in run & set(ours.decode().split())}
    print(*sorted(prefixes), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
