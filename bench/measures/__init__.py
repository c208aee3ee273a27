"""Each measure is a module with a `measure` function, which gets the servers and an empty folder.

To add a measure, write its module and list it below. The runner checks the targets it returns.
"""

from collections.abc import Callable
from pathlib import Path

from bench.measures import (
    bucket,
    cancel,
    commits,
    convert,
    exact,
    fair,
    fanout,
    grep,
    growth,
    idle,
    limits,
    masks,
    notify,
    overview,
    parts,
    ranked,
    ranking,
    read,
    resubscribe,
    row,
    rows,
    soak,
    stampede,
    start,
    sums,
    table,
    tail,
    throughput,
    tools,
    unreachable,
    whole,
    window,
)
from bench.report import Result
from bench.servers import Servers

MEASURES: dict[str, Callable[[Servers, Path], Result]] = {
    "start": start.measure,
    "read": read.measure,
    "tail": tail.measure,
    "parts": parts.measure,
    "tools": tools.measure,
    "notify": notify.measure,
    "idle": idle.measure,
    "fanout": fanout.measure,
    "resubscribe": resubscribe.measure,
    "row": row.measure,
    "table": table.measure,
    "overview": overview.measure,
    "unreachable": unreachable.measure,
    "window": window.measure,
    "grep": grep.measure,
    "commits": commits.measure,
    "masks": masks.measure,
    "convert": convert.measure,
    "rows": rows.measure,
    "sums": sums.measure,
    "stampede": stampede.measure,
    "exact": exact.measure,
    "ranked": ranked.measure,
    "ranking": ranking.measure,
    "throughput": throughput.measure,
    "fair": fair.measure,
    "whole": whole.measure,
    "cancel": cancel.measure,
    "bucket": bucket.measure,
    "growth": growth.measure,
    "limits": limits.measure,
    "soak": soak.measure,
}
