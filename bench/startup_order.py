"""Writes packaging/startup.ld, which lists the functions that a start and a first read run.

    CARGO_PROFILE_RELEASE_STRIP=false cargo build --release
    python3 -m bench.startup_order target/release/resourcery

A list that is out of date only costs memory, which `scripts/bench instructions` shows.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.client import connect
from bench.fixtures import write_sample
from bench.measures.instructions import stop, under_callgrind
from bench.servers import ROOT, locate_servers

# What hosts ask for when they connect.
LISTS = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]


def functions_run(binary: Path) -> set[str]:
    server = locate_servers(binary).ours
    with TemporaryDirectory() as folder:
        sample, counts = write_sample(Path(folder)), Path(folder, "counts")
        with connect(under_callgrind(server, counts, "--demangle=no"), sample.parent) as client:
            for method in LISTS:
                client.request(method, {})
            client.time_read(server.read(sample), sample.read_text())
            stop(client.pid, counts)
        return set(re.findall(r"^c?fn=\(\d+\) ([^'\n]+)", counts.read_text(), re.MULTILINE))


def functions_with_files(binary: Path) -> Iterator[tuple[str, str]]:
    """Each function, with a pattern for its object file. Many crates instantiate one generic."""
    file = "*"
    for line in subprocess.check_output(["readelf", "-sW", binary], text=True).splitlines():
        match line.split()[3:]:
            case ["FILE", _, _, _, name]:
                file = f"*.{name.split('.')[0]}.*-cgu*" if "-cgu" in name else "*"
            case ["FUNC", binding, _, section, name] if section != "UND":
                yield name, file if binding == "LOCAL" else "*"


def section_pattern(symbol: str) -> str:
    """Leaves out the hashes, which change with each compiler. Only `std` has symbols with `_R`."""
    return ".text*." + re.sub(r"(^_R|17h(?=[0-9a-f]{16}E)).*", r"\1*", symbol)


def main(binary: Path) -> None:
    run, sections = functions_run(binary), defaultdict(set)
    for symbol, file in functions_with_files(binary):
        if symbol in run:
            sections[file].add(section_pattern(symbol))
    lines = ["/* Written by bench/startup_order.py. */", "SECTIONS { .text.start : {"]
    for file, patterns in sorted(sections.items()):
        lines += [f"{file}(", *sorted(patterns), ")"]
    lines.append("} } INSERT BEFORE .text;\n")
    (ROOT / "packaging/startup.ld").write_text("\n".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
