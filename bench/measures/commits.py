"""Reading and searching a long history, compared with the git program."""

import json
import subprocess
from pathlib import Path
from time import perf_counter

from bench.client import connect
from bench.fixtures import write_config
from bench.process import ServerError
from bench.report import Result, Target, microseconds
from bench.sampling import interleave, medians
from bench.servers import Servers, with_config_file

COMMITS = 50_000
ROUNDS = 200
SEARCH_ROUNDS = 5
# Each search matches a few commits, the oldest of them near the start of history.
SEARCHES = {
    "message=change 12.$": ["-i", "--grep=change 12.$"],
    "author=author.7@": ["-i", "--author=author.7@"],
    "changed=^retries = 12.$": ["-G^retries = 12.$"],
}
COMMIT = """commit refs/heads/main
author Author {author} <author.{author}@example.com> {time} +0000
committer Bench <bench@example.com> {time} +0000
data <<END
Change {number}
END
M 644 inline file{file}.txt
data <<END
{settings}retries = {number}
END
"""
SETTINGS = "".join(f"setting_{line} = {line}\n" for line in range(40))


def measure(servers: Servers, folder: Path) -> Result:
    def git(*arguments: str, stdin: str = "") -> str:
        return subprocess.check_output(["git", *arguments], cwd=folder, input=stdin, text=True)

    git("init", "--quiet", "--initial-branch=main")
    history = (
        COMMIT.format(time=10**9 + n, number=n, file=n % 100, author=n % 5000, settings=SETTINGS)
        for n in range(COMMITS)
    )
    git("fast-import", "--quiet", stdin="".join(history))
    write_config(folder, "git", "path = '.'")

    with connect(with_config_file(servers.ours), folder) as client:

        def compare(uri: str, arguments: list[str], rounds: int) -> tuple[float, float]:
            """Our median time, and git's."""
            expected = git("log", "--format=%H", *arguments).split()

            def read(who: str) -> float:
                if who == "git":
                    started = perf_counter()
                    git("log", *arguments)
                    return perf_counter() - started
                reply = client.request("resources/read", {"uri": uri})
                hashes = [row["hash"] for row in json.loads(reply.result["contents"][0]["text"])]
                if not hashes or hashes != expected:
                    raise ServerError(client.name, f"gave other commits than git for {uri}")
                return reply.seconds

            seconds = medians(interleave(["resourcery", "git"], read, rounds=rounds))
            return seconds["resourcery"], seconds["git"]

        last_ten = compare("git:///commits", ["-10"], ROUNDS)
        searches = {
            query.partition("=")[0]: compare(
                f"git:///commits?limit=100&{query}", arguments, SEARCH_ROUNDS
            )
            for query, arguments in SEARCHES.items()
        }

    times = {"The last ten": last_ten} | {f"`{name}`": pair for name, pair in searches.items()}
    return Result(
        title=f"Reading and searching {COMMITS:,} commits",
        method=(
            f"The median of {ROUNDS} reads or {SEARCH_ROUNDS} searches, in turns, with masking on."
            " Git's time includes starting it."
        ),
        columns=["Read", "resourcery", "git log"],
        rows=[[name, *map(microseconds, pair)] for name, pair in times.items()],
        targets=[
            Target("The last ten commits, against `git log -10`", last_ten[0] / last_ten[1], 1),
            *(
                Target(f"Commits by `{name}`, against `git log`", ours / theirs, 1.5)
                for name, (ours, theirs) in searches.items()
            ),
        ],
    )
