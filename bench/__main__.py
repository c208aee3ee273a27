"""The command line: runs the chosen measures and prints their report as Markdown."""

import argparse
import sys
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from bench import report
from bench.measures import MEASURES
from bench.process import ServerError
from bench.servers import ROOT, Servers, locate_servers


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Compare Resourcery with other MCP servers. Exits with 1 on a missed target.",
        allow_abbrev=False,  # scripts/bench looks for `--binary` in full
    )
    known = ", ".join(MEASURES)
    parser.add_argument("names", nargs="*", metavar="MEASURE", help=f"{known} (default: all)")
    parser.add_argument(
        "--binary",
        type=Path,
        default=ROOT / "target/release/resourcery",
        help="the binary to measure (default: build target/release/resourcery)",
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in MEASURES:
            parser.error(f"no measure is named {name!r}; choose from {known}")
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} is not a file; name a build with --binary")
    if sys.platform != "linux":
        parser.error("the benchmark needs Linux, since it reads memory use from /proc")
    return arguments


def run(names: list[str], servers: Servers) -> list[str]:
    """Prints the report, and returns one line for each missed target."""
    print(report.setup([*servers.all, servers.dbhub, servers.git, servers.markitdown]), flush=True)
    targets: dict[str, list[report.Target]] = {}
    for name in names:
        started = perf_counter()
        with TemporaryDirectory(prefix="resourcery-bench-") as folder:
            result = MEASURES[name](servers, Path(folder).resolve())
        print(report.figures(result), flush=True)
        print(f"{name} took {perf_counter() - started:.0f} s\n", file=sys.stderr)
        targets.setdefault(name, []).extend(result.targets)
    print(report.verdicts(list(chain.from_iterable(targets.values()))), end="", flush=True)
    return report.misses(targets)


def main() -> None:
    arguments = parse_arguments()
    try:
        misses = run(arguments.names or list(MEASURES), locate_servers(arguments.binary.resolve()))
    except ServerError as error:
        sys.exit(f"error: {error}\n{error.log}".strip())
    if misses:
        sys.exit("\n  ".join(["error: these targets were missed:", *misses]))


if __name__ == "__main__":
    main()
