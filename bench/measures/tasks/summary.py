"""Turns the outcomes into a table, in which one large file cannot hide the other tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from bench.measures.tasks.conversation import Outcome
from bench.measures.tasks.task import Task
from bench.report import Target, milliseconds
from bench.servers import Server

COLUMNS = [
    "Task",
    "Peer",
    "Calls",
    "Our bytes",
    "Peer's bytes",
    "Ratio",
    "Our time",
    "Peer's time",
    "We lose in",
]
LARGEST = 3


@dataclass(frozen=True)
class Comparison:
    task: Task
    ours: Outcome
    peer: Outcome


def summarize(
    comparisons: Sequence[Comparison], our_definitions: int, definitions: Mapping[Server, int]
) -> tuple[list[list[str]], list[Target]]:
    def total(some: Sequence[Comparison]) -> tuple[Outcome, Outcome]:
        return (
            _sum([each.ours for each in some], our_definitions),
            _sum([each.peer for each in some], sum(definitions.values())),
        )

    ours, peers = total(comparisons)
    smaller = sorted(comparisons, key=lambda each: each.peer.bytes)[:-LARGEST]
    typical = median(each.ours.bytes / each.peer.bytes for each in comparisons)
    rows = [
        *(
            _row(each.task.name, each.task.peer.server.name, each.ours, each.peer)
            for each in comparisons
        ),
        _row("Tool definitions", f"all {len(definitions)}", *total([])),
        _row("**Total**", "", ours, peers),
        _row(f"Without the peers' {LARGEST} largest", "", *total(smaller)),
        ["Median task", "", "", "", "", f"{typical:.3f}", "", "", ""],
    ]
    wrong = sum(not each.ours.is_right for each in comparisons)
    return rows, [
        Target("Tasks answered wrongly", wrong, 0, "{:.0f}"),
        Target("Bytes for all tasks, against the peers", ours.bytes / peers.bytes, 0.1),
    ]


def _sum(outcomes: Sequence[Outcome], definitions: int) -> Outcome:
    return Outcome(
        calls=sum(each.calls for each in outcomes),
        bytes=sum(each.bytes for each in outcomes) + definitions,
        seconds=sum(each.seconds for each in outcomes),
        is_right=all(each.is_right for each in outcomes),
    )


def _row(name: str, peer_name: str, ours: Outcome, peer: Outcome) -> list[str]:
    lost = {
        "**the answer**": not ours.is_right,
        "calls": ours.calls > peer.calls,
        "bytes": ours.bytes > peer.bytes,
        "time": ours.seconds > peer.seconds,
    }
    return [
        name,
        peer_name,
        f"{ours.calls} : {peer.calls}" if ours.calls else "",
        f"{ours.bytes:,}",
        f"{peer.bytes:,}",
        f"{ours.bytes / peer.bytes:.3f}",
        *(milliseconds(side.seconds) if side.calls else "" for side in (ours, peer)),
        ", ".join(what for what, is_lost in lost.items() if is_lost),
    ]
