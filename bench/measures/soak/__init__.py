"""Whether answers stay correct and resource use levels off while files and the config change."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from threading import Event
from time import sleep

from bench.http_client import Endpoint, serve_http
from bench.measures.soak import clients, questions, resource_use
from bench.measures.soak.fixture import Fixture
from bench.measures.soak.postgres import private_postgres
from bench.mock_server import mock_server, site
from bench.report import Result, Target
from bench.servers import Servers, with_cache_folder, with_config_file

SECONDS = int(os.environ.get("BENCH_SOAK_SECONDS", "60"))
SAMPLES = 120
COOL_DOWN_SECONDS = 12  # idle children and threads end after ten seconds

Step = Callable[[Fixture, Endpoint, Random], None]

# The workloads that run concurrently, each with the seconds between its steps.
WORKLOADS: dict[str, tuple[Step, float]] = {
    "Changes of files": (lambda fixture, _, random: fixture.churn(random), 0.02),
    "Changes of the config": (lambda fixture, _, __: fixture.reconfigure(), 3),
    "Restarts of the database": (lambda fixture, _, __: fixture.database.restart(), 7),
    "Reads of files": (clients.read_file, 0.005),
    "Reads of documents": (clients.read_document, 0.05),
    "Reads of rows": (clients.read_rows, 0.01),
    "Reads of the config": (clients.read_declared, 0.05),
    "Views of tables, archives, mail, code and skills": (questions.read_format, 0.02),
    "SQL across sources": (questions.join_sources, 0.1),
    "Patterns and tables of a log": (questions.count_orders, 0.1),
    "Searches of git's history": (questions.find_commit, 0.1),
    "Reads of a site": (questions.read_site, 0.1),
    "Reads through a mounted server": (questions.read_mounted, 0.05),
    "Folders in parts": (questions.read_folder_in_parts, 0.2),
    "Lists and completions": (clients.browse, 0.05),
    "Searches": (clients.search, 0.05),
    "Updates on a long-lived stream": (clients.follow_long_lived_stream, 0.05),
    "Updates on a new stream": (clients.follow_new_stream, 0.02),
    "Clients that disconnect": (clients.disconnect, 0.03),
}


def repeat(name: str, fixture: Fixture, endpoint: Endpoint, stop: Event) -> tuple[int, list[str]]:
    """Runs one workload until `stop` is set. Returns the number of steps, and the failures."""
    (step, pause), random = WORKLOADS[name], Random(name)
    steps, wrong = 0, []
    while not stop.wait(pause):
        steps += 1
        try:
            with endpoint.temporary_client() as client:
                step(fixture, client, random)
        except clients.FAILURES as error:
            wrong.append(f"{error!r:.300}")
    return steps, wrong


def measure(servers: Servers, folder: Path) -> Result:
    server, stop = with_cache_folder(with_config_file(servers.ours), folder / "cache"), Event()
    (folder / "served").mkdir()
    with (
        private_postgres(folder) as database,
        mock_server(site(questions.page_text, questions.SITE_PAGES)) as site_url,
        serve_http(servers.ours, folder / "served") as mounted,
    ):
        fixture = Fixture(folder, database, site_url, mounted.url)
        with serve_http(server, folder) as endpoint, ThreadPoolExecutor(len(WORKLOADS)) as pool:
            fixture.long_lived_stream = endpoint.listen(fixture.uri("long-lived.txt"))
            workloads = {
                name: pool.submit(repeat, name, fixture, endpoint, stop) for name in WORKLOADS
            }
            samples = []
            try:
                for _ in range(SAMPLES):
                    sleep(SECONDS / SAMPLES)
                    samples.append(resource_use.sample(endpoint.pid))
            finally:
                stop.set()
            done = {name: workload.result() for name, workload in workloads.items()}
            fixture.come_to_rest()
            sleep(COOL_DOWN_SECONDS)
            rows, targets = resource_use.summarize(samples, resource_use.sample(endpoint.pid))

    counts = "; ".join(f"{name.lower()}: {steps:,}" for name, (steps, _) in done.items())
    failures = "".join(
        f"\n\n**{name}: {len(wrong):,} wrong.** The first: `{wrong[0]}`"
        for name, (_, wrong) in done.items()
        if wrong
    )
    wrong_answers = sum(len(wrong) for _, wrong in done.values())
    return Result(
        title=f"A soak of {SECONDS} s",
        method=(
            f"All at once, over HTTP, with every answer checked: {counts}. Each figure is the "
            f"least in a quarter of the run, or is taken {COOL_DOWN_SECONDS} s after it. "
            f"`BENCH_SOAK_SECONDS` sets the length.{failures}"
        ),
        columns=["Use", "First quarter", "Second", "Third", "Last", "Most", "At rest"],
        rows=rows,
        targets=[Target("Wrong answers in the soak", wrong_answers, 0, "{:,}"), *targets],
    )
