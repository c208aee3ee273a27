"""The server's memory, descriptors, threads and children over time, and whether they level off."""

from pathlib import Path

from bench.fixtures import MIB
from bench.report import Target
from bench.usage import children, private_memory

MEMORY, DESCRIPTORS, THREADS, CHILDREN = "MiB of memory", "Descriptors", "Threads", "Children"
# A leak proportional to the work would add 40% from the third quarter to the last.
MAX_GROWTH = 1.15
# Four for documents and four for the site, under the old config and the new.
MAX_CHILDREN = 16

Sample = dict[str, float]


def sample(pid: int) -> Sample:
    return {
        MEMORY: private_memory(pid) / MIB,
        DESCRIPTORS: len(list(Path(f"/proc/{pid}/fd").iterdir())),
        THREADS: len(list(Path(f"/proc/{pid}/task").iterdir())),
        CHILDREN: len(children(pid)),
    }


def summarize(samples: list[Sample], at_rest: Sample) -> tuple[list[list[str]], list[Target]]:
    """Compares each quarter's minimum, which a leak raises and a burst of work does not."""
    rows, targets, size = [], [], len(samples) // 4
    for use, resting in at_rest.items():
        values = [each[use] for each in samples]
        quarters = [min(values[n * size : (n + 1) * size]) for n in range(4)]
        rows.append([use, *(f"{value:,.0f}" for value in [*quarters, max(values), resting])])
        if use == CHILDREN:
            targets += [
                Target("Children at once in the soak", max(values), MAX_CHILDREN, "{:.0f}"),
                Target("Children at rest after it", resting, 0, "{:.0f}"),
            ]
        else:
            label = f"{use} in the soak's last quarter, against its third"
            targets.append(Target(label, quarters[3] / quarters[2], MAX_GROWTH))
    return rows, targets
