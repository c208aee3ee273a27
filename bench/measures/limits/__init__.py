"""Exceeds each limit of docs/reference/limits.md slightly. A prompt answer must name it."""

import re
from dataclasses import replace
from pathlib import Path

from bench.fixtures import GIB
from bench.measures.limits import callers, content, stores, upstream
from bench.measures.limits.case import Case, Outcome
from bench.process import TIMEOUT_SECONDS, ServerError
from bench.report import Result, Target, mebibytes, milliseconds, missed_or_closest
from bench.servers import Server, Servers, with_cache_folder, with_config_file

MEMORY_CAP = GIB
MAX_ANSWER_SECONDS = 1
NOT_TRIED = (
    "those past which work only waits or is dropped (`listed`, `cache`, unread replies, and "
    "connections, requests and conversions at once); those that take gibibytes or minutes to reach "
    "(a log unpacked, the memory and text of a conversion, 512 MiB in an Office file, the paths of "
    "a completion, the wait for a `--remote` server); the waits for a connection and in a list; "
    "10,000 sessions, and all callers' requests together; the cells of a workbook; the depth of a "
    "list; the size of a tree and of a `list.from`; the length of a masked secret; images in a "
    "tool result; the rows, commits and entries that are searched; an API's pages in a "
    "`list.from`; OAuth; and CloudWatch"
)


def capped(server: Server) -> Server:
    """Caps writable memory, since threads reserve far more address space than they use."""
    cap = ["prlimit", f"--data={MEMORY_CAP}:"]
    return replace(server, command=lambda folder: [*cap, *server.command(folder)])


def attempt(case: Case, server: Server, folder: Path) -> Outcome:
    """A crash or a hang fails this case only, so that the other cases still run."""
    folder.mkdir()
    try:
        return case.attempt(with_cache_folder(server, folder / ".cache"), folder)
    except ServerError as error:
        return Outcome(f"**{error}**", TIMEOUT_SECONDS, None)


def is_named(case: Case, outcome: Outcome) -> bool:
    """Matches "1,000" as "1000" and "4 MiB" as "4.0MiB", but not "10" within "100"."""
    pattern = case.expected.replace(",", ",?").replace(" ", r"(\.0)? ?")
    return bool(re.search(rf"(?<![\w.]){pattern}(?!\d)", outcome.message))


def measure(servers: Servers, folder: Path) -> Result:
    server = capped(with_config_file(servers.ours))
    cases = [*callers.CASES, *content.CASES, *stores.CASES, *upstream.CASES]
    tried = [(case, attempt(case, server, folder / str(n))) for n, case in enumerate(cases)]

    unnamed = [case.limit for case, outcome in tried if not is_named(case, outcome)]
    delays = [
        Target(
            f"Seconds to answer past: {case.limit}", outcome.seconds - case.wait, MAX_ANSWER_SECONDS
        )
        for case, outcome in tried
    ]
    label = f"Limits not named, of {len(cases)}" + "".join(f"; {limit}" for limit in unnamed)
    return Result(
        title="Just past each limit",
        method=(
            f"A fresh process for each, with {mebibytes(MEMORY_CAP)} of memory and "
            f"{TIMEOUT_SECONDS} s. Other services are mocks on loopback. Where the limit is "
            f"a time, the target counts only the seconds beyond it. Not tried: {NOT_TRIED}."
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
