"""The result of a measure, its targets, and how both are printed as Markdown."""

import os
import platform
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.fixtures import GIB, MIB
from bench.servers import Server
from bench.usage import proc_bytes, proc_field


@dataclass(frozen=True)
class Target:
    """A figure and its upper limit. Most are ratios within one run, to suit any machine."""

    label: str
    value: float
    limit: float
    format: str = "{:.3f}"

    @property
    def is_met(self) -> bool:
        return self.value <= self.limit


@dataclass(frozen=True)
class Result:
    title: str
    method: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    targets: Sequence[Target]


def missed_or_closest(targets: Sequence[Target]) -> list[Target]:
    """Shortens a long list to its misses, or else to the one target that is nearest its limit."""
    missed = [target for target in targets if not target.is_met]
    return missed or [max(targets, key=lambda target: target.value / target.limit)]


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms"


def mebibytes(size: float) -> str:
    return f"{size / MIB:,.1f} MiB"


def setup(servers: Sequence[Server]) -> str:
    processor = proc_field("cpuinfo", "model name") or platform.machine()
    hardware = (
        f"{processor}, {len(os.sched_getaffinity(0))} logical cores, "
        f"{proc_bytes('meminfo', 'MemTotal') / GIB:.0f} GiB of memory, Linux {platform.release()}. "
        f"The client runs on Python {platform.python_version()}, with stdio over socket pairs."
    )
    versions = [[server.name, _version(server)] for server in servers if _is_installed(server)]
    return _section("Set-up", hardware, _table(["Server", "Version"], versions))


def figures(result: Result) -> str:
    return _section(result.title, result.method, _table(result.columns, result.rows))


def verdicts(targets: Sequence[Target]) -> str:
    rows = [
        [
            target.label,
            target.format.format(target.value),
            f"at most {target.format.format(target.limit)}",
            "met" if target.is_met else "**missed**",
        ]
        for target in targets
    ]
    return _section("Targets", _table(["Measure", "Measured", "Target", "Verdict"], rows))


def misses(targets: Mapping[str, Sequence[Target]]) -> list[str]:
    """One line for each missed target, given the targets of each measure by name."""
    return [
        f"{measure}: {target.label}: {target.format.format(target.value)}, "
        f"over the limit of {target.format.format(target.limit)}"
        for measure, own_targets in targets.items()
        for target in own_targets
        if not target.is_met
    ]


def _is_installed(server: Server) -> bool:
    """scripts/bench installs only the servers that the chosen measures need."""
    return shutil.which(server.version_command[0]) is not None


def _version(server: Server) -> str:
    printed = subprocess.check_output(server.version_command, text=True)
    return printed.removeprefix(server.name).strip()


def _section(title: str, *paragraphs: str) -> str:
    return "\n\n".join([f"## {title}", *paragraphs]) + "\n"


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells are padded, so that the table is also readable in a terminal."""
    widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        f"| {' | '.join(map(str.ljust, row, widths))} |" for row in [columns, rule, *rows]
    )
