"""The latency, CPU time and memory of the most common request: reading one small file."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench.client import connect
from bench.fixtures import write_sample
from bench.report import Result, Target, mebibytes, microseconds
from bench.sampling import interleave, medians
from bench.servers import Server, Servers
from bench.usage import cpu_seconds, peak_memory

WARM_UP = 2000  # lets Node's JIT compiler warm up
ROUNDS = 50
PER_ROUND = 100
READS = ROUNDS * PER_ROUND


def measure(servers: Servers, folder: Path) -> Result:
    sample = write_sample(folder)
    text = sample.read_text()
    ours, floor = servers.ours, servers.floor
    over_pipes = replace(ours, name=f"{ours.name}, over pipes", pipes=True)
    candidates = [ours, over_pipes, floor, *servers.peers]

    with ExitStack() as stack:
        clients = {server: stack.enter_context(connect(server, folder)) for server in candidates}

        def read(server: Server) -> float:
            return clients[server].time_read(server.read(sample), text)

        interleave(candidates, read, rounds=1, per_round=WARM_UP)
        before = {server: cpu_seconds(client.pid) for server, client in clients.items()}
        latency = medians(interleave(candidates, read, rounds=ROUNDS, per_round=PER_ROUND))
        cpu = {server: cpu_seconds(clients[server].pid) - before[server] for server in candidates}
        memory = {server: peak_memory(client.pid) for server, client in clients.items()}

    fastest = min(servers.peers, key=lambda peer: latency[peer])
    return Result(
        title="Reading a 4 KiB file",
        method=(
            f"{READS:,} reads, one at a time, after {WARM_UP:,} to warm up. The servers take turns "
            f"of {PER_ROUND}. Those without resources are asked through `read_text_file`. "
            "The floor is a loop that only takes a line, reads the file, escapes it and replies."
        ),
        columns=["Server", "Median", "CPU time per read", "Peak memory"],
        rows=[
            [
                server.name,
                microseconds(latency[server]),
                microseconds(cpu[server] / READS),
                mebibytes(memory[server]),
            ]
            for server in candidates
        ],
        targets=[
            Target(
                f"Median read, against the fastest peer: {fastest.name}",
                latency[ours] / latency[fastest],
                limit=0.6,
            ),
            Target("Median read, against the floor", latency[ours] / latency[floor], limit=1.3),
            Target("CPU time per read, against the floor", cpu[ours] / cpu[floor], limit=2),
            Target(
                "Peak memory, against the reference server",
                memory[ours] / memory[servers.reference],
                limit=1 / 5,
            ),
        ],
    )
