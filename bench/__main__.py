"""The command line: runs the chosen measures and prints their report as Markdown."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import report
from bench.measures import MEASURES
from bench.process import ServerError
from bench.servers import ROOT, Lineup, lineup


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measure Resourcery beside other MCP servers."
    )
    known = ", ".join(MEASURES)
    parser.add_argument("names", nargs="*", metavar="MEASURE", help=f"{known} (default: all)")
    parser.add_argument(
        "--binary",
        type=Path,
        default=ROOT / "target/release/resourcery",
        help="the build to measure (default: target/release/resourcery)",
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


def run(names: list[str], servers: Lineup) -> None:
    print(report.setup([*servers.all, servers.dbhub]), flush=True)
    targets: list[report.Target] = []
    for name in names:
        with TemporaryDirectory(prefix="resourcery-bench-") as folder:
            result = MEASURES[name](servers, Path(folder).resolve())
        print(report.figures(result), flush=True)
        targets += result.targets
    print(report.verdicts(targets), end="")


def main() -> None:
    arguments = parse_arguments()
    try:
        run(arguments.names or list(MEASURES), lineup(arguments.binary.resolve()))
    except ServerError as error:
        sys.exit(f"error: {error}\n{error.log}".strip())


if __name__ == "__main__":
    main()
