"""How soon a site of 1,000 pages is searchable, against mirroring it with wget2."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from time import perf_counter, sleep

from bench.client import connect
from bench.fixtures import KIB, write_config
from bench.process import ServerError
from bench.report import Result, Target
from bench.servers import ROOT, TOOLS, Servers, with_cache_folder, with_config_file
from bench.tree import search

CHAPTERS, PAGES_EACH = 27, 36
PAGES = 1 + CHAPTERS * (1 + PAGES_EACH)
REQUESTS_AT_ONCE = 4
DELAYS = [0.0, 0.03]
RUNS = 3
LAST_WORD = "zymurgy"


def write_site(folder: Path) -> Path:
    """Has Sphinx build a manual with prose, code and signatures. Returns its folder."""
    source, chance = folder / "source", random.Random(1)
    syllables = [consonant + vowel for consonant in "bdfklmnprst" for vowel in "aeiou"]
    words = ["".join(chance.choices(syllables, k=3)) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def text(length: int) -> str:
        return " ".join(chance.choices(words, weights, k=length))

    def section(name: str) -> str:
        return (
            f"{text(2)}\n{'-' * 13}\n\n{text(60)} :doc:`index`.\n\n{text(40)} ``{text(1)}``.\n\n"
            f".. code-block:: python\n\n   {text(1)} = {name}({text(1)!r}, 2)\n\n"
            f".. py:function:: {name}({text(1)}: str, count: int = 1) -> str\n\n   {text(25)}.\n\n"
        )

    def write(path: str, body: str) -> None:
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        (source / path).write_text(f"{text(2)}\n{'=' * 13}\n\n{body}")

    write("index.rst", ".. toctree::\n   :glob:\n   :maxdepth: 1\n\n   */index\n")
    for chapter in range(CHAPTERS):
        write(f"c{chapter}/index.rst", ".. toctree::\n   :glob:\n   :maxdepth: 1\n\n   *\n")
        for page in range(PAGES_EACH):
            body = "".join(section(f"f{chapter}_{page}_{number}") for number in range(4))
            is_last = (chapter, page) == (CHAPTERS - 1, PAGES_EACH - 1)
            write(f"c{chapter}/p{page}.rst", body + (LAST_WORD if is_last else ""))
    options = ["-q", "-C", "-D", "html_copy_source=0", "-D", "html_use_index=0"]
    command = [str(TOOLS / "sites/bin/sphinx-build"), *options, "-d", str(folder / "doctrees")]
    subprocess.run([*command, source, folder / "site"], check=True)
    return folder / "site"


@contextmanager
def serve(site: Path, delay: float) -> Iterator[str]:
    command = [sys.executable, str(ROOT / "bench/site_server.py"), str(site), str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}/"
        finally:
            server.kill()


def mirror(url: str, folder: Path) -> float:
    options = ["--quiet", "--no-proxy", "--recursive", "--level=0", "--no-parent"]
    os.sync()
    started = perf_counter()
    subprocess.run(
        ["wget2", *options, f"--max-threads={REQUESTS_AT_ONCE}", url], cwd=folder, check=False
    )
    seconds = perf_counter() - started
    if (count := len(list(folder.rglob("*.html")))) < PAGES:
        raise ServerError("wget2", f"mirrored {count} of {PAGES} pages")
    return seconds


def until_searchable(servers: Servers, url: str, folder: Path) -> float:
    """From the start of the process to the first complete ranked search."""
    write_config(folder, "site", f"url = '{url}'")
    server = with_cache_folder(with_config_file(servers.ours), folder / "cache")
    os.sync()
    started = perf_counter()
    with connect(server, folder) as client:
        while (found := search(client, LAST_WORD)[1]).get("indexing"):
            sleep(0.05)
        seconds = perf_counter() - started
        stats = client.request("resources/read", {"uri": "site:///?as=stats"}).result
        count = json.loads(stats["contents"][0]["text"])["files"]
        if not found["complete"] or len(found["hits"]) != 1 or count != PAGES:
            raise ServerError(server.name, f"has {count} of {PAGES} pages, and found {found}")
    return seconds


def measure(servers: Servers, folder: Path) -> Result:
    site, rows, targets = write_site(folder), [], []
    for delay in DELAYS:
        with serve(site, delay) as url:
            runs = [
                (
                    mirror(url, Path(mkdtemp(dir=folder))),
                    until_searchable(servers, url, Path(mkdtemp(dir=folder))),
                )
                for _ in range(RUNS)
            ]
        wget, ours = (median(times) for times in zip(*runs, strict=True))
        rows.append([f"{delay * 1000:.0f} ms", f"{wget:.2f} s", f"{ours:.2f} s"])
        label = f"A site is searchable, against wget2, with a delay of {rows[-1][0]}"
        targets.append(Target(label, ours / wget, 2, "{:.2f}"))
    size = sum(file.stat().st_size for file in site.rglob("*.html")) / PAGES / KIB
    return Result(
        title=f"A site of {PAGES:,} pages",
        method=(
            f"Sphinx pages of {size:.0f} KiB, found by their links, from a server on loopback that "
            f"delays each answer. `wget2 --max-threads={REQUESTS_AT_ONCE}` makes as many requests "
            f"at once as Resourcery. Each time is the median of {RUNS} runs from nothing."
        ),
        columns=["Delay", "wget2 has a mirror", "Resourcery's search is complete"],
        rows=rows,
        targets=targets,
    )
