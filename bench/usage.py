"""The memory, CPU time and children of a running process, as Linux reports them."""

import time
from contextlib import suppress
from pathlib import Path

MAX_MEMORY_RATIO = 1.1  # two processes never peak at quite the same size


def proc_field(file: str, name: str) -> str | None:
    """The value of the first `name: value` line of a file in /proc."""
    for line in Path("/proc", file).read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == name:
            return value.strip()
    return None


def proc_bytes(file: str, name: str) -> int:
    value = proc_field(file, name)
    if value is None:
        raise LookupError(f"/proc/{file} has no {name}")
    return int(value.removesuffix(" kB")) * 1024


def peak_memory(pid: int) -> int:
    """Peak resident bytes. `ru_maxrss` would include the benchmark's own, from before the exec."""
    return proc_bytes(f"{pid}/status", "VmHWM")


def private_memory(pid: int) -> int:
    """Resident heap and stacks, counted page by page: /proc/PID/status only estimates them."""
    return proc_bytes(f"{pid}/smaps_rollup", "Anonymous")


def cpu_seconds(pid: int) -> float:
    """User and system time of all threads. /proc has this only in ticks of 10 ms."""
    clock = (~pid << 3) | 2  # what clock_getcpuclockid(3) gives; Python does not wrap it
    return time.clock_gettime(clock)


def children(pid: int) -> set[int]:
    """The child processes of every thread of `pid`, including zombies."""
    found: set[int] = set()  # a child is listed twice if its parent thread ends meanwhile
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # the thread has just ended
            found.update(map(int, (thread / "children").read_text().split()))
    return found


def peak_memory_with_children(pid: int) -> int:
    total = peak_memory(pid)
    for child in children(pid):
        with suppress(LookupError, FileNotFoundError, ProcessLookupError):  # it has ended
            total += peak_memory(child)
    return total
