"""Whether any job's cost grows faster than expected, from a usual input size to ten times that."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.fixtures import MIB
from bench.measures.growth import (
    archives,
    files,
    history,
    records,
    remote,
    source_code,
    subscribers,
    tables,
)
from bench.measures.growth.job import Cost, Job
from bench.report import Result, Target, mebibytes, milliseconds, missed_or_closest
from bench.servers import Server, Servers, with_config_file

ROUNDS = 3
# A smaller baseline is rounded up to these, since its ratio would be noise.
MIN_SECONDS, MIN_MEMORY = 0.002, 4 * MIB

# What grows, its usual count, and a function that creates that many and returns the jobs.
DIMENSIONS: list[tuple[str, int, Callable[[Path, int], list[Job]]]] = [
    ("files in one folder", 5000, files.wide_folder),
    ("files, in small parts", 5000, files.small_parts),
    ("levels of a tree", 12, files.deep_tree),
    ("KiB in one line", 1500, files.long_line),
    ("rows", 15_000, records.rows),
    ("tables", 200, records.tables),
    ("declared resources", 1000, records.declared),
    ("subscribers", 100, subscribers.jobs),
    ("pages", 50, files.pages),
    ("rows for a question", 15_000, tables.questions),
    ("columns", 150, tables.columns),
    ("row groups of Parquet", 100, tables.row_groups),
    ("rows of a sheet", 5000, tables.sheet_rows),
    ("sheets", 50, tables.sheets),
    ("log entries", 20_000, history.log_entries),
    ("log files", 40, history.log_files),
    ("commits", 900, history.commits),
    ("definitions in a file", 1500, source_code.definitions),
    ("source files", 300, source_code.modules),
    ("skills", 100, source_code.skills),
    ("members of an archive", 2000, archives.members),
    ("messages", 300, archives.messages),
    ("attachments", 100, archives.attachments),
    ("pages of a site", 100, remote.site_pages),
    ("routes of an API", 200, remote.api_routes),
    ("resources of a mounted server", 1000, remote.mounted_resources),
]


def cheapest(server: Server, job: Job, folder: Path) -> Cost:
    """The minimum of a few runs, since noise only adds. Stops repeating after a second."""
    costs = [job.run(server, folder)]
    while len(costs) < ROUNDS and sum(cost.seconds for cost in costs) < 1:
        costs.append(job.run(server, folder))
    return Cost(min(cost.seconds for cost in costs), min(cost.memory for cost in costs))


def measure(servers: Servers, folder: Path) -> Result:
    cost, rows, targets = partial(cheapest, with_config_file(servers.ours)), [], []
    for counted, usual, prepare in DIMENSIONS:
        small, large = folder / f"{prepare.__name__}-1", folder / f"{prepare.__name__}-10"
        small.mkdir()
        large.mkdir()
        checks = []
        for job, tenfold in zip(prepare(small, usual), prepare(large, 10 * usual), strict=True):
            before, after = cost(job, small), cost(tenfold, large)
            slower = after.seconds / max(before.seconds, MIN_SECONDS)
            larger = after.memory / max(before.memory, MIN_MEMORY)
            times = [milliseconds(before.seconds), milliseconds(after.seconds), f"{slower:.1f}"]
            sizes = [mebibytes(before.memory), mebibytes(after.memory), f"{larger:.1f}"]
            rows.append([f"{usual:,} {counted}", job.name, *times, *sizes, str(job.allowed)])
            checks += [
                Target(f"Tenfold {counted}: {what} for {job.name}", ratio, job.allowed, "{:.1f}")
                for what, ratio in [("CPU time", slower), ("memory", larger)]
            ]
        targets += missed_or_closest(checks)

    return Result(
        title="Ten times the size",
        method=(
            f"Each job is the first of a fresh process, and the cheapest of up to {ROUNDS} runs. "
            "Time is CPU time, and memory is what the job adds to the peak; both count the child "
            f"that converts. A ratio is against at least {milliseconds(MIN_SECONDS)} or "
            f"{mebibytes(MIN_MEMORY)}. The targets show every miss, or else the tightest pass."
        ),
        columns=[
            "Usual size",
            "Job",
            "Time",
            "Tenfold",
            "Ratio",
            "Memory",
            "Tenfold",
            "Ratio",
            "At most",
        ],
        rows=rows,
        targets=targets,
    )
