"""Exceeds each limit of docs/reference/limits.md slightly. A prompt answer must name it."""

import re
from dataclasses import replace
from pathlib import Path

from bench.fixtures import GIB
from bench.measures.limits import (
    archives,
    callers,
    content,
    costly,
    mounted,
    over_http,
    sites,
    skills,
    source_code,
    stores,
    tables,
    upstream,
)
from bench.measures.limits.case import Case, Outcome
from bench.process import TIMEOUT_SECONDS, ServerError
from bench.report import Result, Target, mebibytes, milliseconds, missed_or_closest
from bench.servers import Server, Servers, with_cache_folder, with_config_file

MEMORY_CAP = GIB
MAX_ANSWER_SECONDS = 1
AREAS = [
    callers,
    over_http,
    content,
    tables,
    archives,
    source_code,
    skills,
    stores,
    upstream,
    sites,
    mounted,
    costly,
]
CASES: list[Case] = [case for area in AREAS for case in area.CASES]
# The reasons why a limit is not tried, each with its limits.
NOT_TRIED = {
    "Work past it only waits, which `fair` and the tests show": (
        "`unsent`, request bodies in flight, unread replies on stdio, statements across sources, "
        "database connections, conversions, threads, memory for whole files, and searches"
    ),
    "It sizes a cache, a batch or a sample, so no answer names it": (
        "`cache` and the other caches, temporary files, failed conversions, completion candidates, "
        "a map's definitions of one file, the members of a `deepObject`, page headers and footers, "
        "wrappers of a log line, a site's address, `robots.txt`, subscriptions at "
        "an `mcp` source, the files and time of a page of `skills/list`, the time of the overview, "
        "requests for embeddings, and the line that ends an `mcp` source's child"
    ),
    "Reaching it takes gibibytes of real data": (
        "512 MiB in Parquet pages, 1 GiB of a site, and 200,000 resources for a glob"
    ),
    "It is a wait of half a minute or more": (
        "a `Crawl-delay`, the start of a `command`, a `--remote` server, and a batch of embeddings"
    ),
    "The limit on steps comes first, unless the machine is busy": "the time of parsing code",
    "It needs the machine's metadata service": "the wait for EC2's credentials",
    "It needs a cluster, which `scripts/test` and `shared` have": (
        "the text, estimates, groups and fields of OpenSearch, the shared index, and "
        "`resourcery index`"
    ),
}


def capped(server: Server) -> Server:
    """Caps writable memory, since threads reserve far more address space than they use."""
    cap = ["prlimit", f"--data={MEMORY_CAP}:"]
    return replace(server, command=lambda folder: [*cap, *server.command(folder)])


def attempt(case: Case, server: Server, folder: Path) -> Outcome:
    """A crash or a hang fails this case only, so that the other cases still run."""
    folder.mkdir()
    server = capped(server) if case.is_capped else server
    try:
        return case.attempt(with_cache_folder(server, folder / ".cache"), folder)
    except ServerError as error:
        return Outcome(f"**{error}**", TIMEOUT_SECONDS, None)


def is_named(case: Case, outcome: Outcome) -> bool:
    """Matches "1,000" as "1000" and "4 MiB" as "4.0MiB", but not "10" within "100"."""
    pattern = case.expected.replace(",", ",?").replace(" ", r"(\.0)? ?")
    return bool(re.search(rf"(?<![\w.]){pattern}(?!\d)", outcome.message))


def measure(servers: Servers, folder: Path) -> Result:
    server = with_config_file(servers.ours)
    tried = [(case, attempt(case, server, folder / str(n))) for n, case in enumerate(CASES)]

    unnamed = [case.limit for case, outcome in tried if not is_named(case, outcome)]
    delays = [
        Target(
            f"Seconds to answer past: {case.limit}", outcome.seconds - case.wait, MAX_ANSWER_SECONDS
        )
        for case, outcome in tried
    ]
    label = f"Limits not named, of {len(CASES)}" + "".join(f"; {limit}" for limit in unnamed)
    untried = "".join(f"\n- {reason}: {limits}." for reason, limits in NOT_TRIED.items())
    return Result(
        title="Just past each limit",
        method=(
            f"A fresh process for each, with {TIMEOUT_SECONDS} s and, unless reaching the limit "
            f"takes more, {mebibytes(MEMORY_CAP)} of memory. "
            "Other services are mocks on loopback. Where the limit is "
            f"a time, the target counts only the seconds beyond it, as it does for a limit "
            f"that takes long work to reach. Not tried:\n{untried}"
        ),
        columns=["Limit", "Must say", "Named", "Time", "Peak memory"],
        rows=[
            [
                case.limit,
                case.expected,
                "yes"
                if is_named(case, outcome)
                else f"**no**: {outcome.message[:80] or 'nothing said'}",
                milliseconds(outcome.seconds),
                mebibytes(outcome.memory) if outcome.memory else "",
            ]
            for case, outcome in tried
        ],
        targets=[
            Target(label, len(unnamed), 0, "{}"),
            *missed_or_closest(delays),
        ],
    )
