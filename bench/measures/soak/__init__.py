"""Whether answers stay right, and use levels off, while everything around the server changes."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from threading import Event
from time import sleep

from bench.http_client import Endpoint, serve_http
from bench.measures.soak import levels, visitors
from bench.measures.soak.postgres import own_postgres
from bench.measures.soak.world import World
from bench.report import Result, Target
from bench.servers import Lineup, caching_in, configured

SECONDS = int(os.environ.get("BENCH_SOAK_SECONDS", "60"))
SAMPLES = 120
REST_SECONDS = 12  # idle children and threads end after ten

Step = Callable[[World, Endpoint, Random], None]

# What goes on at once, and the seconds between two steps of each.
STRANDS: dict[str, tuple[Step, float]] = {
    "Changes of files": (lambda world, _, random: world.churn(random), 0.02),
    "Changes of the config": (lambda world, _, __: world.reconfigure(), 3),
    "Restarts of the database": (lambda world, _, __: world.database.restart(), 7),
    "Reads of files": (visitors.read_file, 0.005),
    "Reads of documents": (visitors.read_document, 0.05),
    "Reads of rows": (visitors.read_rows, 0.01),
    "Reads of the config": (visitors.read_declared, 0.05),
    "Lists and completions": (visitors.browse, 0.05),
    "Searches": (visitors.search, 0.05),
    "Updates on a lasting stream": (visitors.follow_lasting, 0.05),
    "Updates on a new stream": (visitors.follow_anew, 0.02),
    "Clients that vanish": (visitors.vanish, 0.03),
}


def repeat(name: str, world: World, endpoint: Endpoint, over: Event) -> tuple[int, list[str]]:
    """The number of steps, and what was wrong with those that failed."""
    (step, pause), random = STRANDS[name], Random(name)
    steps, wrong = 0, []
    while not over.wait(pause):
        steps += 1
        try:
            with endpoint.visit() as visit:
                step(world, visit, random)
        except visitors.FAILURES as error:
            wrong.append(f"{error!r:.300}")
    return steps, wrong


def measure(servers: Lineup, folder: Path) -> Result:
    server, over = caching_in(configured(servers.ours), folder / "cache"), Event()
    with own_postgres(folder) as database:
        world = World(folder, database)
        with serve_http(server, folder) as endpoint, ThreadPoolExecutor(len(STRANDS)) as pool:
            world.lasting = endpoint.listen(world.uri("lasting.txt"))
            strands = {name: pool.submit(repeat, name, world, endpoint, over) for name in STRANDS}
            samples = []
            try:
                for _ in range(SAMPLES):
                    sleep(SECONDS / SAMPLES)
                    samples.append(levels.sample(endpoint.pid))
            finally:
                over.set()
            done = {name: strand.result() for name, strand in strands.items()}
            sleep(REST_SECONDS)
            rows, targets = levels.judge(samples, levels.sample(endpoint.pid))

    counts = "; ".join(f"{name.lower()}: {steps:,}" for name, (steps, _) in done.items())
    complaints = "".join(
        f"\n\n**{name}: {len(wrong):,} wrong.** The first: `{wrong[0]}`"
        for name, (_, wrong) in done.items()
        if wrong
    )
    wrong_answers = sum(len(wrong) for _, wrong in done.values())
    return Result(
        title=f"A soak of {SECONDS} s",
        method=(
            f"All at once, over HTTP, with every answer checked: {counts}. Each figure is the "
            f"least in a quarter of the run, or is taken {REST_SECONDS} s after it. "
            f"`BENCH_SOAK_SECONDS` sets the length.{complaints}"
        ),
        columns=["Use", "First quarter", "Second", "Third", "Last", "Most", "At rest"],
        rows=rows,
        targets=[Target("Wrong answers in the soak", wrong_answers, 0, "{:,}"), *targets],
    )
