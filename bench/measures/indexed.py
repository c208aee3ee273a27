"""`literal` and `regex` searches once an index exists, compared with ripgrep."""

import shutil
from itertools import cycle, islice
from pathlib import Path

from bench.client import Client, connect
from bench.measures.exact import SEARCHES
from bench.report import Result, Target, mebibytes, milliseconds
from bench.sampling import interleave, medians
from bench.servers import Servers
from bench.tree import REGISTRY, ripgrep, search, with_tree
from bench.usage import peak_memory

FILES = 45_000
ROUNDS = 9
# It matches each of SEARCHES.
ADDED_LINE = "\n// spurious wakeup: fn no_backoff() unsafe impl<T> Sync for Queue\n"


def copy_crates(tree: Path) -> list[Path]:
    """Copies FILES of the registry's files, some of them twice if it has fewer."""
    files = sorted(path for path in REGISTRY.rglob("*") if path.is_file())
    copies = []
    for number, file in enumerate(islice(cycle(files), FILES)):
        copy = tree / str(number // len(files)) / file.relative_to(REGISTRY)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copies.append(shutil.copyfile(file, copy))
    return copies


def save_with_line(file: Path) -> None:
    """Saves as an editor does, by renaming."""
    draft = file.with_suffix(".draft")
    draft.write_bytes(file.read_bytes() + ADDED_LINE.encode())
    draft.replace(file)


def measure(servers: Servers, folder: Path) -> Result:
    tree, scanning = folder / "tree", folder / "without-index"
    edited = iter([file for file in copy_crates(tree) if file.name == "lib.rs"])
    scanning.mkdir()
    rows, targets, differing = [], [], []

    def compare(clients: dict[str, Client], case: tuple[str, str, list[str]], edits: bool) -> None:
        mode, query, flags = case
        what = f"{mode} `{query}`{', just after an edit' if edits else ''}"
        counts: dict[str, int] = {}

        def run(who: str) -> float:
            if who == "ripgrep":
                seconds, counts[who] = ripgrep(*flags, "--regexp", query, tree=tree)
                return seconds
            if edits:
                save_with_line(next(edited))
            seconds, answer = search(clients["indexed"], query, f"&mode={mode}&limit=1000")
            if answer != search(clients["scan"], query, f"&mode={mode}&limit=1000")[1]:
                differing.append(what)
            counts[who] = len(answer["hits"])
            return seconds

        seconds = medians(interleave(["ours", "ripgrep"], run, rounds=ROUNDS))
        run("ripgrep")
        times = map(milliseconds, seconds.values())
        rows.append([what, *times, f"{counts['ours']}, {counts['ripgrep']}"])
        targets.append(
            Target(f"{what}, against ripgrep", seconds["ours"] / seconds["ripgrep"], 0.2)
        )

    with (
        connect(with_tree(servers.ours, folder, tree), folder) as indexed,
        connect(with_tree(servers.ours, scanning, tree), scanning) as scan,
    ):
        while search(indexed, "first")[1].get("indexing"):
            pass
        for edits in (False, True):
            for case in SEARCHES:
                compare({"indexed": indexed, "scan": scan}, case, edits)
        memory = peak_memory(indexed.pid)

    targets.append(Target("Answers that differ from a scan's", len(differing), 0, "{:.0f}"))
    return Result(
        title=f"Exact search of {FILES:,} files, with an index",
        method=(
            f"Cargo's registry sources, with masking on; the median of {ROUNDS} runs, in turns. "
            "Each answer is compared with that of a server without an index. "
            f"Peak memory, with indexing, is {mebibytes(memory)}."
        ),
        columns=["Search", "resourcery", "ripgrep", "Lines found by each"],
        rows=rows,
        targets=targets,
    )
